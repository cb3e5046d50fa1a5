#include "renderer/page/visit.h"

#include <inttypes.h>
#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/http/body.h"
#include "common/core/job/identity.h"
#include "renderer/page/cookies.h"
#include "renderer/page/steps.h"
#include "renderer/page/visit_state.h"

enum {
    MOST_CRASHES = 2,
    OPENING_MS = 30000
};

static void begin(struct visit *visit);

/* A worker's request does not stop the clock, so its answer may come after the budget's end. */
static void go_on(struct visit *visit)
{
    struct visit_try *now = &visit->now;
    if (now->requests.is_lost) {
        visit_fail_unanswered(visit);
    } else if (*now->requests.failure.text) {
        struct error failure = now->requests.failure;
        visit->result.may_pass = now->requests.may_pass && !now->requests.has_unsafe &&
                                 visit->plan.stage_job->job.attempts == 1;
        visit_fail(visit, TAB_SPOILT, failure.text);
    } else if (now->is_settling && !now->requests.open &&
               (now->is_partial || requests_go_round(&now->requests))) {
        now->is_settling = false;
        now->polls = true;
        steps_take(visit);
    } else if (now->awaits_answers && !now->requests.open) {
        now->awaits_answers = now->has_paused = false;
        visit_watch_time(visit);
        steps_settle(visit, ACTION_BUDGET_MS);
    } else {
        visit_watch_time(visit);
    }
}

static void on_answer(struct requests *requests)
{
    go_on(CONTAINER_OF(requests, struct visit, now.requests));
}

static void serve_document(struct visit *visit, struct str id)
{
    struct capture capture = stage_job_capture(visit->plan.stage_job, visit->plan.capture);
    struct buf params = visit_params_with("requestId", id);
    struct body body = {0};
    body_open(&body, &capture, visit->host_settings->max_body);
    resource_write_document(capture.head, body_text(&body), &params);
    visit_call(visit, "Fetch.fulfillRequest", &params, NULL);
    body_clear(&body);
    visit->now.is_served = true;
}

/* The page stays, and where it wanted to go becomes a job of its own. A link that render-click has
 * followed is in the DOM anyway. */
static void note_navigation(struct visit *visit, struct str request)
{
    struct visit_try *now = &visit->now;
    if (!now->location && !now->actions && str_is(json_text_get(request, "method"), "\"GET\"")) {
        struct buf location = {0};
        json_text_unquote(&location, json_text_get(request, "url"));
        json_text_unquote(&location, json_text_get(request, "urlFragment"));
        now->location = buf_take(&location);
    }
}

static void on_request(struct visit *visit, struct str params)
{
    struct visit_try *now = &visit->now;
    struct str id = json_text_get(params, "requestId");
    bool is_document = resource_kind_of(params) == RESOURCE_DOCUMENT;
    if (is_document && !now->is_served) {
        serve_document(visit, id);
    } else if (is_document) {
        note_navigation(visit, json_text_get(params, "request"));
        tab_refuse(now->tab, id);
    } else if (!now->is_served) {
        tab_refuse(now->tab, id);
    } else if (now->polls) {
        return;
    } else if (requests_poll_slowly(&now->requests, params, visit_timeout_ms(visit) / 3)) {
        now->is_partial = true; /* The request is left open, or the page would show an error. */
        go_on(visit);
    } else {
        requests_take(&now->requests, params);
        go_on(visit);
    }
}

static void on_event(void *context, const struct browser_event *event)
{
    struct visit *visit = context;
    struct visit_try *now = &visit->now;
    if (str_is(event->method, "Fetch.requestPaused")) {
        on_request(visit, event->params);
    } else if (str_is(event->method, "Emulation.virtualTimeBudgetExpired") && now->is_settling) {
        now->is_settling = false;
        now->awaits_answers = now->requests.open > 0;
        if (!now->awaits_answers) {
            steps_take(visit);
        }
    }
}

static void on_navigated(void *context, struct str result)
{
    struct visit *visit = context;
    if (!json_text_get(result, "loaderId").ptr || json_text_get(result, "errorText").ptr) {
        struct error failure;
        error_set(&failure, "the browser cannot open it: %.*s",
                  STR_ARG(json_text_get(result, "errorText")));
        visit_fail(visit, TAB_SPOILT, failure.text);
    } else {
        /* clock.js ends animations by the page's clock, so frames must not advance them. */
        tab_call(visit->now.tab, "Animation.setPlaybackRate", STR("{\"playbackRate\":0}"), NULL);
        steps_settle(visit, LOAD_BUDGET_MS);
    }
}

static void navigate(void *context, struct str result)
{
    struct visit *visit = context;
    struct buf params = visit_params_with("", STR_NONE);
    (void)result;
    json_text_put_string(&params, "url", url_href(&visit->plan.stage_job->job.url));
    visit_call(visit, "Page.navigate", &params, on_navigated);
}

/* A tab does not load a URL that differs from its own only in the fragment. So the earlier page is
 * given another URL first, which costs less than loading an empty one. */
static void on_cookies_set(void *context, struct str result)
{
    struct visit *visit = context;
    if (visit->plan.stage_job->job.url.route_len) {
        tab_call(visit->now.tab, "Runtime.evaluate",
                 STR("{\"expression\":\"History.prototype.replaceState.call(history, null, '', "
                     "'?trawl-has-left')\"}"),
                 navigate);
    } else {
        navigate(visit, result);
    }
}

static void on_cleared(void *context, struct str result)
{
    struct visit *visit = context;
    struct buf lines = {0};
    buf_add(&lines, visit->plan.cookies);
    buf_add_text(&lines, visit->plan.stage_job->job.cookies);
    if (lines.len && visit->host_settings->cookies) {
        struct buf params = visit_params_with("browserContextId", tab_context_id(visit->now.tab));
        json_text_key(&params, "cookies");
        cookies_to_browser(buf_str(&lines), &params);
        visit_call(visit, "Storage.setCookies", &params, on_cookies_set);
    } else {
        on_cookies_set(visit, result);
    }
    buf_clear(&lines);
}

/* What an earlier page has stored would make this one depend on the order of the crawl. */
static void on_ready(void *context)
{
    struct visit *visit = context;
    struct buf params = visit_params_with("storageTypes", STR("\"cookies,local_storage,indexeddb,"
                                                              "cache_storage,file_systems\""));
    json_text_put_string(&params, "origin", url_origin(&visit->plan.stage_job->job.url));
    visit_watch_time(visit);
    visit_call(visit, "Storage.clearDataForOrigin", &params, on_cleared);
}

static void on_crash(void *context)
{
    struct visit *visit = context;
    visit->now.tab = NULL;
    if (++visit->crashes == MOST_CRASHES) {
        visit_fail(visit, TAB_SPOILT,
                   "the browser died of it twice, as when a page takes all memory");
        return;
    }
    visit_end_try(visit, TAB_SPOILT);
    begin(visit);
}

static void on_not_opened(uv_timer_t *timer)
{
    struct visit *visit = timer->data;
    visit->result.may_pass = true;
    visit_fail(visit, TAB_STUCK, "the browser did not answer");
}

/* A tab serves one origin as one identity, and keeps its scripts for one round. */
static void begin(struct visit *visit)
{
    const struct job *job = &visit->plan.stage_job->job;
    const char *agent = visit->host_settings->agent;
    char *key = mem_printf("%.*s %" PRIx64 " %" PRId64 " %s", STR_ARG(url_origin(&job->url)),
                           identity_digest(job), visit->plan.settings->round, agent);
    struct tab_hooks hooks = {on_ready, on_event, on_crash, visit};
    stage_job_rendering_clear(&visit->plan.stage_job->rendering);
    visit->now.tab = tabs_take(visit->tabs, str_of(key), agent, hooks);
    struct str when = record_get(&visit->plan.stage_job->record, RECORD_FETCHED_AT);
    uint64_t occasion =
        XXH3_64bits_withSeed(job->url.text.ptr, job->url.text.len,
                             XXH3_64bits(when.ptr, when.len) + (uint64_t)job->push_id);
    visit->now.requests = (struct requests){.tab = visit->now.tab,
                                            .page = job,
                                            .occasion = occasion,
                                            .settings = visit->plan.settings,
                                            .source = visit->plan.source,
                                            .on_answer = on_answer};
    uv_timer_start(&visit->limit, on_not_opened, OPENING_MS, 0);
    free(key);
}

struct visit *visit_start(uv_loop_t *loop, struct tabs *tabs, const struct visit_plan *plan,
                          visit_end_fn *on_end, void *context)
{
    struct visit *visit = mem_new(sizeof *visit);
    *visit = (struct visit){
        .plan = *plan,
        .host_settings = settings_for_url(plan->settings, &plan->stage_job->job.url),
        .on_end = on_end,
        .context = context,
        .tabs = tabs,
        .open_timers = 2,
    };
    uv_timer_init(loop, &visit->limit);
    uv_timer_init(loop, &visit->pause);
    visit->limit.data = visit->pause.data = visit;
    begin(visit);
    return visit;
}

void visit_cancel(struct visit *visit)
{
    visit_close(visit, TAB_SPOILT);
}
