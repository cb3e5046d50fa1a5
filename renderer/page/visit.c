#include "renderer/page/visit.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/core/http/body.h"
#include "common/core/job/identity.h"
#include "common/io/service.h"
#include "renderer/page/cookies.h"

/* A page's clock is virtual. It runs as fast as the page's work allows, and stands still while a
 * request waits for its turn, so a page's own timeouts survive politeness. */
enum {
    LOAD_BUDGET_MS = 5000,
    ACTION_BUDGET_MS = 2000,
    PAUSE_BUDGET_MS = 100,
    PAUSE_MS = 40, /* of real time after a frame, for workers */
    MOST_PAUSES = 8,
    MOST_ACTIONS = 2000,
    MOST_CRASHES = 2,
    LEAST_HOLD_MS = 30000,
    OPENING_MS = 30000
};

struct visit {
    struct visit_plan plan;
    const struct settings *host_settings;
    visit_end_fn *on_end;
    void *context;
    struct tabs *tabs;
    uv_timer_t limit, pause;
    int open_timers, crashes;
    struct visit_result result;

    /* Of the present try. */
    struct visit_try {
        struct tab *tab;
        struct requests requests;
        int64_t spent_ms, since_ms; /* real time while no request was open; 0 while one is */
        bool is_served, is_settling, awaits_answers, has_paused;
        bool polls;      /* it is read as it is, since it would never settle */
        bool is_partial; /* one of its requests was refused for that */
        size_t made_before_pause, withheld_before_actions;
        int pauses, actions;
        char *location, *cookie_names;
    } now;
};

static void begin(struct visit *visit);

static void end_try(struct visit *visit, enum tab_state state)
{
    struct visit_try *now = &visit->now;
    uv_timer_stop(&visit->limit);
    uv_timer_stop(&visit->pause);
    bool is_sound = state == TAB_SOUND && !now->polls && !now->is_partial && !now->requests.open;
    requests_clear(&now->requests);
    if (now->tab) {
        tab_give_back(now->tab, state == TAB_SOUND && !is_sound ? TAB_SPOILT : state);
    }
    free(now->location);
    free(now->cookie_names);
    *now = (struct visit_try){0};
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct visit *visit = timer->data;
    if (--visit->open_timers == 0) {
        buf_clear(&visit->result.capture);
        buf_clear(&visit->result.cookies);
        free(visit);
    }
}

static void close_visit(struct visit *visit, enum tab_state state)
{
    end_try(visit, state);
    uv_close((uv_handle_t *)&visit->limit, on_timer_closed);
    uv_close((uv_handle_t *)&visit->pause, on_timer_closed);
}

void visit_cancel(struct visit *visit)
{
    close_visit(visit, TAB_SPOILT);
}

static void finish(struct visit *visit, enum tab_state state)
{
    close_visit(visit, state);
    visit->on_end(visit->context, &visit->result);
}

static void fail(struct visit *visit, enum tab_state state, const char *failure)
{
    stage_job_fail_rendering(visit->plan.stage_job, failure);
    buf_truncate(&visit->result.capture, 0);
    buf_add(&visit->result.capture, visit->plan.capture);
    finish(visit, state);
}

static int64_t timeout_ms(const struct visit *visit)
{
    int64_t own = visit->plan.stage_job->job.spec.timeout_ms;
    return own == SPEC_UNSET ? visit->host_settings->timeout_ms : own;
}

static void on_timeout(uv_timer_t *timer)
{
    struct visit *visit = timer->data;
    struct error failure;
    error_set(&failure, "it was not done within the timeout of %s",
              units_duration(timeout_ms(visit)).text);
    fail(visit, TAB_STUCK, failure.text);
}

static void on_held_up(uv_timer_t *timer)
{
    struct visit *visit = timer->data;
    visit->result.may_pass = true;
    fail(visit, TAB_SPOILT, "its requests were not answered");
}

/* Long enough for a request to wait for its turn and to use up its attempts. */
static int64_t hold_ms(const struct visit *visit)
{
    const struct settings *settings = visit->host_settings;
    int64_t gap_ms = MAX(MAX(settings->delay_ms, settings->interval_us / 1000),
                         visit->plan.stage_job->crawl_delay_ms);
    return LEAST_HOLD_MS + (settings->retries + 1) * (timeout_ms(visit) + 4 * gap_ms);
}

/* The timeout counts the page's own work and its servers', and not the wait for a turn. */
static int64_t time_left_ms(const struct visit *visit)
{
    return MAX(timeout_ms(visit) - visit->now.spent_ms - visit->now.requests.data_ms, 0);
}

static void watch_time(struct visit *visit)
{
    struct visit_try *now = &visit->now;
    int64_t now_ms = service_now_ms();
    now->spent_ms += now->since_ms ? now_ms - now->since_ms : 0;
    now->since_ms = now->requests.open ? 0 : now_ms;
    if (now->requests.open && time_left_ms(visit)) {
        uv_timer_start(&visit->limit, on_held_up, (uint64_t)hold_ms(visit), 0);
    } else {
        uv_timer_start(&visit->limit, on_timeout, (uint64_t)time_left_ms(visit), 0);
    }
}

static void call(struct visit *visit, const char *method, struct buf *params,
                 browser_reply_fn *on_reply)
{
    buf_add_char(params, '}');
    (str_starts(str_of(method), "Fetch.") || str_ends(str_of(method), "Cookies")
         ? tab_call_browser
         : tab_call)(visit->now.tab, method, buf_str(params), on_reply);
    buf_clear(params);
}

static struct buf params_with(const char *key, struct str json)
{
    struct buf params = {0};
    buf_add_char(&params, '{');
    json_text_put(&params, key, json);
    return params;
}

static void settle(struct visit *visit, int budget_ms)
{
    struct buf params = params_with("policy", STR("\"pauseIfNetworkFetchesPending\""));
    json_text_put_int(&params, "budget", budget_ms);
    json_text_put_int(&params, "maxVirtualTimeTaskStarvationCount", 100);
    visit->now.is_settling = true;
    call(visit, "Emulation.setVirtualTimePolicy", &params, NULL);
}

static void on_paused(uv_timer_t *timer)
{
    settle(timer->data, PAUSE_BUDGET_MS);
}

static void on_frame(void *context, struct str result)
{
    struct visit *visit = context;
    (void)result;
    uv_timer_start(&visit->pause, on_paused, PAUSE_MS, 0);
}

static void on_cookies(void *context, struct str result)
{
    struct visit *visit = context;
    cookies_from_browser(json_text_get(result, "cookies"), str_of(visit->now.cookie_names),
                         url_host(&visit->plan.stage_job->job.url), &visit->result.cookies);
    finish(visit, TAB_SOUND);
}

static void take_dom(struct visit *visit, struct str step)
{
    struct visit_try *now = &visit->now;
    struct buf *capture = &visit->result.capture;
    struct stage_job_rendering *rendering = &visit->plan.stage_job->rendering;
    buf_truncate(capture, 0);
    buf_add(capture, visit->plan.capture);
    json_text_unquote(capture, json_text_get(step, "html"));
    if (capture->len == visit->plan.capture.len) {
        fail(visit, TAB_SPOILT, "the browser gave no DOM for it");
        return;
    }
    *rendering = (struct stage_job_rendering){
        .dom_bytes = (int64_t)(capture->len - visit->plan.capture.len),
        .doubt = *now->requests.doubt.text ? mem_strdup(now->requests.doubt.text) : NULL,
        .location = now->location ? mem_strdup(now->location)
                                  : json_text_dup(json_text_get(step, "location")),
        .is_partial = now->is_partial || str_is(json_text_get(step, "is_partial"), "true") ||
                      (now->actions && now->requests.withheld > now->withheld_before_actions),
        .lacks_data = now->requests.withheld > 0,
        .is_denied = now->requests.is_denied,
    };
    struct str names = json_text_get(step, "cookies");
    if (names.len > 2 && visit->host_settings->cookies) {
        struct buf params = params_with("browserContextId", tab_context_id(now->tab));
        now->cookie_names = str_dup(names);
        call(visit, "Storage.getCookies", &params, on_cookies);
    } else {
        finish(visit, TAB_SOUND);
    }
}

static void on_step(void *context, struct str result)
{
    struct visit *visit = context;
    struct visit_try *now = &visit->now;
    struct str step = json_text_get(json_text_get(result, "result"), "value");
    struct str next = json_text_get(step, "next");
    char *failure = json_text_dup(json_text_get(step, "failure"));
    now->has_paused = str_is(next, "\"pause\"");
    now->pauses = now->has_paused ? now->pauses + 1 : 0;
    if (failure) {
        fail(visit, TAB_SOUND, failure);
    } else if (now->has_paused) {
        now->made_before_pause = now->requests.made;
        tab_call(now->tab, "HeadlessExperimental.beginFrame", STR("{\"noDisplayUpdates\":true}"),
                 on_frame);
    } else if (str_is(next, "\"act\"")) {
        now->actions++;
        settle(visit, ACTION_BUDGET_MS);
    } else if (next.ptr) {
        settle(visit, LOAD_BUDGET_MS);
    } else {
        take_dom(visit, step);
    }
    free(failure);
}

static void put_bool(struct buf *out, const char *key, bool value)
{
    json_text_put(out, key, value ? STR("true") : STR_NONE);
}

/* Has page.js do the next thing that the settings ask for, or else give the DOM. */
static void take_step(struct visit *visit)
{
    struct visit_try *now = &visit->now;
    const struct settings *settings = visit->host_settings;
    struct buf script = {0};
    watch_time(visit);
    if (!now->actions) {
        now->withheld_before_actions = now->requests.withheld;
    }
    buf_add_text(&script, "__trawl({");
    json_text_put_string(&script, "wait", str_of(settings->render_wait));
    json_text_put_string(&script, "click", str_of(settings->render_click));
    json_text_put_int(&script, "most_chars", settings->max_body + 1);
    put_bool(&script, "scroll", settings->render_scroll);
    put_bool(&script, "has_paused",
             now->has_paused &&
                 (now->requests.made == now->made_before_pause || now->pauses >= MOST_PAUSES));
    put_bool(&script, "is_last",
             now->polls || now->actions >= MOST_ACTIONS ||
                 time_left_ms(visit) < timeout_ms(visit) / 4 ||
                 requests_are_nearly_spent(&now->requests));
    buf_add_text(&script, "})");
    if (settings->render_click && !now->polls) {
        requests_forget_answers(&now->requests);
    }
    struct buf params = params_with("returnByValue", STR("true"));
    json_text_put_string(&params, "expression", buf_str(&script));
    call(visit, "Runtime.evaluate", &params, on_step);
    buf_clear(&script);
}

/* A worker's request does not stop the clock, so its answer may come after the budget's end. */
static void go_on(struct visit *visit)
{
    struct visit_try *now = &visit->now;
    if (now->requests.is_lost) {
        on_held_up(&visit->limit);
    } else if (*now->requests.failure.text) {
        struct error failure = now->requests.failure;
        visit->result.may_pass = now->requests.may_pass && !now->requests.has_unsafe &&
                                 visit->plan.stage_job->job.attempts == 1;
        fail(visit, TAB_SPOILT, failure.text);
    } else if (now->is_settling && !now->requests.open &&
               (now->is_partial || requests_go_round(&now->requests))) {
        now->is_settling = false;
        now->polls = true;
        take_step(visit);
    } else if (now->awaits_answers && !now->requests.open) {
        now->awaits_answers = now->has_paused = false;
        watch_time(visit);
        settle(visit, ACTION_BUDGET_MS);
    } else {
        watch_time(visit);
    }
}

static void on_answer(struct requests *requests)
{
    go_on(CONTAINER_OF(requests, struct visit, now.requests));
}

static void serve_document(struct visit *visit, struct str id)
{
    struct capture capture = stage_job_capture(visit->plan.stage_job, visit->plan.capture);
    struct buf params = params_with("requestId", id);
    struct body body = {0};
    body_open(&body, &capture, visit->host_settings->max_body);
    resource_write_document(capture.head, body_text(&body), &params);
    call(visit, "Fetch.fulfillRequest", &params, NULL);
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
    } else if (requests_poll_slowly(&now->requests, params, timeout_ms(visit) / 3)) {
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
            take_step(visit);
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
        fail(visit, TAB_SPOILT, failure.text);
    } else {
        settle(visit, LOAD_BUDGET_MS);
    }
}

static void navigate(void *context, struct str result)
{
    struct visit *visit = context;
    struct buf params = params_with("", STR_NONE);
    (void)result;
    json_text_put_string(&params, "url", url_href(&visit->plan.stage_job->job.url));
    call(visit, "Page.navigate", &params, on_navigated);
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
        struct buf params = params_with("browserContextId", tab_context_id(visit->now.tab));
        json_text_key(&params, "cookies");
        cookies_to_browser(buf_str(&lines), &params);
        call(visit, "Storage.setCookies", &params, on_cookies_set);
    } else {
        on_cookies_set(visit, result);
    }
    buf_clear(&lines);
}

/* What an earlier page has stored would make this one depend on the order of the crawl. */
static void on_ready(void *context)
{
    struct visit *visit = context;
    struct buf params = params_with("storageTypes", STR("\"cookies,local_storage,indexeddb,"
                                                        "cache_storage,file_systems\""));
    json_text_put_string(&params, "origin", url_origin(&visit->plan.stage_job->job.url));
    watch_time(visit);
    call(visit, "Storage.clearDataForOrigin", &params, on_cleared);
}

static void on_crash(void *context)
{
    struct visit *visit = context;
    visit->now.tab = NULL;
    if (++visit->crashes == MOST_CRASHES) {
        fail(visit, TAB_SPOILT, "the browser died of it twice, as when a page takes all memory");
        return;
    }
    end_try(visit, TAB_SPOILT);
    begin(visit);
}

static void on_not_opened(uv_timer_t *timer)
{
    struct visit *visit = timer->data;
    visit->result.may_pass = true;
    fail(visit, TAB_STUCK, "the browser did not answer");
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
    visit->now.requests = (struct requests){.tab = visit->now.tab,
                                            .page = job,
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
