#include "cli/report/why.h"

#include "cli/report/why_answer.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/io/service.h"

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
    return json_pack("{so ss ss ss* sO}", "subject", subject, "time",
                     units_time(service_wall_ms()).text, "verdict", answer->verdict, "rule",
                     answer->rule, "lines", answer->lines);
}

static json_t *ask(struct control *control, struct store *store, const char *url_or_host,
                   bool *is_unknown, struct error *err)
{
    struct why_answer answer = {
        .control = control, .store = store, .roots = json_array(), .lines = json_array()};
    struct settings *settings = NULL;
    int64_t version;
    if (url_parse_seed(&answer.url, str_of(url_or_host), err) &&
        control_count_shards(control, err)) {
        answer.settings = settings = control_settings(control, &version, err);
    }
    if (settings && settings_for_url(settings, &answer.url)->render != RENDER_OFF) {
        url_add_route(&answer.url, str_of(url_or_host));
    }
    json_t *json = settings ? compose(&answer, strchr(url_or_host, '/') != NULL, err) : NULL;
    *is_unknown = answer.is_unknown;
    settings_release(settings);
    url_clear(&answer.url);
    json_decref(answer.roots);
    json_decref(answer.lines);
    return json;
}

/* A URL that is typed without its scheme is https, unless the crawl knows it only as http. */
json_t *why_read(struct control *control, struct store *store, const char *url_or_host,
                 struct error *err)
{
    struct str typed = str_trim(str_of(url_or_host));
    bool is_unknown;
    json_t *as_typed = ask(control, store, url_or_host, &is_unknown, err);
    if (!as_typed || !is_unknown || str_starts_nocase(typed, "http:") ||
        str_starts_nocase(typed, "https:")) {
        return as_typed;
    }
    char *plain = mem_printf("http://%.*s", STR_ARG(typed));
    json_t *as_plain = ask(control, store, plain, &is_unknown, err);
    bool keeps_typed = as_plain && is_unknown;
    free(plain);
    json_decref(keeps_typed ? as_plain : as_typed);
    return keeps_typed ? as_typed : as_plain;
}
