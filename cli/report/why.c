#include "cli/report/why.h"

#include "cli/report/why_answer.h"

static json_t *compose(struct why_answer *answer, bool is_url, struct error *err)
{
    url_drop_userinfo(&answer->url);
    json_t *subject =
        json_sprintf("%.*s", STR_ARG(is_url ? url_href(&answer->url) : url_host(&answer->url)));
    if (!why_reply_read_roots(answer->roots, answer->control, err) ||
        !(is_url ? why_url : why_host)(answer, err)) {
        json_decref(subject);
        return NULL;
    }
    return json_pack("{so ss ss* sO}", "subject", subject, "verdict", answer->verdict, "rule",
                     answer->rule, "lines", answer->lines);
}

json_t *why_read(struct control *control, struct store *store, const char *url_or_host,
                 struct error *err)
{
    struct why_answer answer = {
        .control = control, .store = store, .roots = json_array(), .lines = json_array()};
    struct settings *settings = NULL;
    int64_t version;
    if (url_parse_seed(&answer.url, str_of(url_or_host), err)) {
        answer.settings = settings = control_settings(control, &version, err);
    }
    if (settings && settings_for_url(settings, &answer.url)->render != RENDER_OFF) {
        url_add_route(&answer.url, str_of(url_or_host));
    }
    json_t *json = settings ? compose(&answer, strchr(url_or_host, '/') != NULL, err) : NULL;
    settings_release(settings);
    url_clear(&answer.url);
    json_decref(answer.roots);
    json_decref(answer.lines);
    return json;
}
