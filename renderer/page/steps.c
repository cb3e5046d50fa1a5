#include "renderer/page/steps.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "renderer/page/cookies.h"
#include "renderer/page/visit_state.h"

enum {
    PAUSE_BUDGET_MS = 100,
    PAUSE_MS = 40, /* of real time, for workers and storage */
    MOST_PAUSES = 8,
    MOST_ACTIONS = 2000
};

void steps_settle(struct visit *visit, int budget_ms)
{
    struct buf params = visit_params_with("policy", STR("\"pauseIfNetworkFetchesPending\""));
    json_text_put_int(&params, "budget", budget_ms);
    json_text_put_int(&params, "maxVirtualTimeTaskStarvationCount", 100);
    visit->now.is_settling = true;
    visit_call(visit, "Emulation.setVirtualTimePolicy", &params, NULL);
}

static void on_paused(uv_timer_t *timer)
{
    steps_settle(timer->data, PAUSE_BUDGET_MS);
}

static void on_pause_frame(void *context, struct str result)
{
    struct visit *visit = context;
    bool is_busy = str_is(json_text_get(json_text_get(result, "result"), "value"), "true");
    uv_timer_start(&visit->pause, on_paused, is_busy ? PAUSE_MS : 0, 0);
}

static void on_scroll_frame(void *context, struct str result)
{
    (void)result;
    steps_settle(context, ACTION_BUDGET_MS);
}

/* Scroll events and observers' reports come with a frame, and frames come in real time. The page's
 * clock stands still until it has had one, however long a loaded machine takes. */
static void await_frame(struct visit *visit, browser_reply_fn *on_frame)
{
    tab_call(visit->now.tab, "Runtime.evaluate",
             STR("{\"expression\":\"__trawlFrame()\",\"awaitPromise\":true}"), on_frame);
}

static void on_cookies(void *context, struct str result)
{
    struct visit *visit = context;
    cookies_from_browser(json_text_get(result, "cookies"), str_of(visit->now.cookie_names),
                         url_host(&visit->plan.stage_job->job.url), &visit->result.cookies);
    visit_finish(visit, TAB_SOUND);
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
        visit_fail(visit, TAB_SPOILT, "the browser gave no DOM for it");
        return;
    }
    *rendering = (struct stage_job_rendering){
        .dom_bytes = (int64_t)(capture->len - visit->plan.capture.len),
        .doubt = *now->requests.doubt.text ? mem_strdup(now->requests.doubt.text)
                                           : json_text_dup(json_text_get(step, "doubt")),
        .absent_status = now->requests.has_subject ? 0 : now->requests.absent_status,
        .has_data = now->requests.has_data,
        .location = now->location ? mem_strdup(now->location)
                                  : json_text_dup(json_text_get(step, "location")),
        .is_partial = now->is_partial || str_is(json_text_get(step, "is_partial"), "true") ||
                      (now->actions && now->requests.withheld > now->withheld_before_actions),
        .lacks_data = now->requests.withheld > 0,
        .is_denied = now->requests.is_denied,
    };
    struct str names = json_text_get(step, "cookies");
    if (names.len > 2 && visit->host_settings->cookies) {
        struct buf params = visit_params_with("browserContextId", tab_context_id(now->tab));
        now->cookie_names = str_dup(names);
        visit_call(visit, "Storage.getCookies", &params, on_cookies);
    } else {
        visit_finish(visit, TAB_SOUND);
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
        visit_fail(visit, TAB_SOUND, failure);
    } else if (now->has_paused) {
        now->made_before_pause = now->requests.made;
        await_frame(visit, on_pause_frame);
    } else if (str_is(next, "\"scroll\"")) {
        now->actions++;
        await_frame(visit, on_scroll_frame);
    } else if (str_is(next, "\"click\"")) {
        now->actions++;
        steps_settle(visit, ACTION_BUDGET_MS);
    } else if (str_is(next, "\"react\"")) {
        steps_settle(visit, ACTION_BUDGET_MS);
    } else if (next.ptr) {
        steps_settle(visit, LOAD_BUDGET_MS);
    } else {
        take_dom(visit, step);
    }
    free(failure);
}

void steps_take(struct visit *visit)
{
    struct visit_try *now = &visit->now;
    const struct settings *settings = visit->host_settings;
    struct buf script = {0};
    visit_watch_time(visit);
    if (!now->actions) {
        now->withheld_before_actions = now->requests.withheld;
    }
    buf_add_text(&script, "__trawl({");
    json_text_put_string(&script, "wait", str_of(settings->render_wait));
    json_text_put_string(&script, "click", str_of(settings->render_click));
    json_text_put_int(&script, "most_chars", settings->max_body + 1);
    json_text_put_if_true(&script, "scroll", settings->render_scroll);
    json_text_put_if_true(&script, "has_paused",
                          now->has_paused && (now->requests.made == now->made_before_pause ||
                                              now->pauses >= MOST_PAUSES));
    json_text_put_if_true(&script, "is_last",
                          now->polls || now->actions >= MOST_ACTIONS ||
                              visit_time_left_ms(visit) < visit_timeout_ms(visit) / 4 ||
                              requests_are_nearly_spent(&now->requests));
    buf_add_text(&script, "})");
    if (settings->render_click && !now->polls) {
        requests_forget_answers(&now->requests);
    }
    struct buf params = visit_params_with("returnByValue", STR("true"));
    json_text_put_string(&params, "expression", buf_str(&script));
    visit_call(visit, "Runtime.evaluate", &params, on_step);
    buf_clear(&script);
}
