#include "parser/login/steps.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/job/login.h"
#include "common/core/url/domain.h"
#include "parser/dom/dom.h"
#include "parser/login/form.h"

enum {
    KEEPS_METHOD = 307
};

struct step {
    struct page *page;
    const struct job *job;
    json_t *login;
    xmlDocPtr dom;
    struct error err;
};

static struct fields *compile_expect(const char *selector, struct error *err)
{
    json_t *rules =
        json_pack("[{s{s{ss sb}}}]", "fields", "expect", "select", selector, "all", true);
    char *text = mem_check(json_dumps(rules, JSON_COMPACT));
    struct fields *fields = fields_new(NULL, 0, str_of(text), err);
    free(text);
    json_decref(rules);
    return fields;
}

bool login_steps_check(const struct settings *settings, struct error *err)
{
    struct str setting = str_of(settings->login);
    char *expect = login_is_form(setting) ? json_text_dup(json_text_get(setting, "expect")) : NULL;
    struct fields *fields = expect ? compile_expect(expect, err) : NULL;
    bool ok = !expect || fields || error_wrap(err, "login");
    fields_free(fields);
    free(expect);
    return ok;
}

static bool has_expected(const struct step *step, const char *selector)
{
    struct fields *fields = compile_expect(selector, &(struct error){""});
    struct fields_result result = {0};
    bool is_json = step->page->body.kind == MEDIA_JSON;
    if (fields) {
        fields_extract(
            fields,
            &(struct fields_page){.url = &step->job->url,
                                  .dom = is_json ? NULL : step->dom,
                                  .json = is_json ? body_text(&step->page->body) : STR_NONE},
            &result);
    }
    struct str found = json_text_get(buf_str(&result.fields), "expect");
    bool has_it = found.len > strlen("[]");
    fields_result_clear(&result);
    fields_free(fields);
    return has_it;
}

bool login_steps_miss_expected(struct page *page, const struct job *job)
{
    char *expect = json_text_dup(json_text_get(str_of(page->settings->login), "expect"));
    struct step step = {.page = page, .job = job};
    step.dom = expect && page->body.kind == MEDIA_HTML ? dom_parse(page->scanner.html) : NULL;
    bool misses = step.dom && !has_expected(&step, expect);
    dom_free(step.dom);
    free(expect);
    return misses;
}

/* The password goes only to the site that the operator has named, and never from https to http. */
static bool check_action(struct step *step, const struct url *action)
{
    struct url named = {0};
    job_first_url(step->job, &named);
    bool is_safe =
        str_equal(domain_registered(url_host(&named)), domain_registered(url_host(action))) &&
        (action->https || !named.https);
    url_clear(&named);
    return is_safe ||
           error_set(&step->err,
                     "its form would send the password to %.*s; if that is right, give a "
                     "page there as the login's page, or write the login as a job",
                     STR_ARG(str_head(url_origin(action), 200)));
}

static void make_hop(const struct step *step, const struct form_request *request,
                     const struct url *action, struct job *hop)
{
    const struct url *url = &step->job->url;
    bool is_multipart = str_is_nocase(request->enctype, "multipart/form-data");
    json_t *given = mem_check(json_pack("{ss ss s[[ss%][ss]] sO}", "url", action->text.ptr,
                                        "method", "POST", "headers", "Origin", url_origin(url).ptr,
                                        url_origin(url).len, "Referer", url->text.ptr,
                                        is_multipart ? "multipart" : "form", request->pairs));
    job_redirect(hop, step->job, action, KEEPS_METHOD);
    job_set_given(hop, mem_check(json_dumps(given, JSON_COMPACT)), &(struct error){""});
    hop->flags = JOB_LOGIN;
    job_take_root(hop);
    json_decref(given);
}

static bool send_form(struct step *step, const xmlNode *form, struct job *hop)
{
    struct form_request request = form_fill(step->dom, form, json_object_get(step->login, "fill"));
    struct url action = {0};
    bool ok =
        (str_is_nocase(request.method, "post") ||
         error_set(&step->err, "its form is not sent by POST, so a script sends it; write the "
                               "login as a job with that script's request")) &&
        (url_parse(&action, request.action.len ? request.action : url_href(&step->job->url),
                   step->page->base.text.len && step->page->scanner.base.ptr ? &step->page->base
                                                                             : &step->job->url) ||
         error_set(&step->err, "its form's action is no http or https URL")) &&
        check_action(step, &action);
    if (ok) {
        url_drop_userinfo(&action);
        make_hop(step, &request, &action, hop);
    }
    url_clear(&action);
    json_decref(request.pairs);
    return ok;
}

/* A site may send someone who is logged in already away from its form. */
static bool read_form_page(struct step *step, struct job *hop, bool *has_hop)
{
    const xmlNode *form = form_find(step->dom, json_object_get(step->login, "fill"), &step->err);
    const char *expect = json_string_value(json_object_get(step->login, "expect"));
    if (!form) {
        return expect ? has_expected(step, expect)
                      : step->job->chain && !login_is_asked_for_by(&step->job->url) &&
                            !strstr(step->err.text, "password");
    }
    *has_hop = send_form(step, form, hop);
    return *has_hop;
}

static bool read_page_after(struct step *step)
{
    const char *expect = json_string_value(json_object_get(step->login, "expect"));
    if (expect && has_expected(step, expect)) {
        return true;
    }
    if (form_find(step->dom, json_object_get(step->login, "fill"), &step->err)) {
        return error_set(&step->err,
                         "the form came back, so the site did not accept what fill has");
    }
    return !expect ||
           error_set(&step->err, "the page after it, %.*s, lacks %.100s, which expect names",
                     STR_ARG(str_head(url_path(&step->job->url), 200)), expect);
}

bool login_steps_take(struct page *page, struct stage_job *stage_job, struct job *hop)
{
    const char *setting = page->settings->login;
    if (!login_is_form(str_of(setting)) || record_get(&stage_job->record, RECORD_ERROR).ptr ||
        record_get_int(&stage_job->record, RECORD_STATUS) / 100 != 2) {
        return false;
    }
    struct step step = {page,
                        &stage_job->job,
                        json_loads(setting, 0, NULL),
                        dom_parse(page->body.kind == MEDIA_HTML ? page->scanner.html : STR("")),
                        {""}};
    bool has_hop = false;
    if (!(stage_job->job.flags & JOB_LOGIN_PAGE ? read_form_page(&step, hop, &has_hop)
                                                : read_page_after(&step))) {
        stage_job_fail(stage_job, "failed", "login", step.err.text);
    }
    dom_free(step.dom);
    json_decref(step.login);
    return has_hop;
}
