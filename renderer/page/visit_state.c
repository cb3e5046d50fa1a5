#include "renderer/page/visit_state.h"

#include <sys/param.h>

#include "common/core/base/json_text.h"
#include "common/core/base/units.h"
#include "common/io/service.h"

enum {
    LEAST_HOLD_MS = 30000
};

void visit_end_try(struct visit *visit, enum tab_state state)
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

void visit_close(struct visit *visit, enum tab_state state)
{
    visit_end_try(visit, state);
    uv_close((uv_handle_t *)&visit->limit, on_timer_closed);
    uv_close((uv_handle_t *)&visit->pause, on_timer_closed);
}

void visit_finish(struct visit *visit, enum tab_state state)
{
    visit_close(visit, state);
    visit->on_end(visit->context, &visit->result);
}

void visit_fail(struct visit *visit, enum tab_state state, const char *failure)
{
    stage_job_fail_rendering(visit->plan.stage_job, failure);
    buf_truncate(&visit->result.capture, 0);
    buf_add(&visit->result.capture, visit->plan.capture);
    visit_finish(visit, state);
}

int64_t visit_timeout_ms(const struct visit *visit)
{
    int64_t own = visit->plan.stage_job->job.spec.timeout_ms;
    return own == SPEC_UNSET ? visit->host_settings->timeout_ms : own;
}

static void on_timeout(uv_timer_t *timer)
{
    struct visit *visit = timer->data;
    struct error failure;
    error_set(&failure, "it was not done within the timeout of %s",
              units_duration(visit_timeout_ms(visit)).text);
    visit_fail(visit, TAB_STUCK, failure.text);
}

void visit_fail_unanswered(struct visit *visit)
{
    visit->result.may_pass = true;
    visit_fail(visit, TAB_SPOILT, "its requests were not answered");
}

static void on_held_up(uv_timer_t *timer)
{
    visit_fail_unanswered(timer->data);
}

/* Long enough for a request to wait for its turn and to use up its attempts. */
static int64_t hold_ms(const struct visit *visit)
{
    const struct settings *settings = visit->host_settings;
    int64_t gap_ms = MAX(MAX(settings->delay_ms, settings->interval_us / 1000),
                         visit->plan.stage_job->crawl_delay_ms);
    return LEAST_HOLD_MS + (settings->retries + 1) * (visit_timeout_ms(visit) + 4 * gap_ms);
}

int64_t visit_time_left_ms(const struct visit *visit)
{
    return MAX(visit_timeout_ms(visit) - visit->now.spent_ms - visit->now.requests.data_ms, 0);
}

void visit_watch_time(struct visit *visit)
{
    struct visit_try *now = &visit->now;
    int64_t now_ms = service_now_ms();
    now->spent_ms += now->since_ms ? now_ms - now->since_ms : 0;
    now->since_ms = now->requests.open ? 0 : now_ms;
    if (now->requests.open && visit_time_left_ms(visit)) {
        uv_timer_start(&visit->limit, on_held_up, (uint64_t)hold_ms(visit), 0);
    } else {
        uv_timer_start(&visit->limit, on_timeout, (uint64_t)visit_time_left_ms(visit), 0);
    }
}

void visit_call(struct visit *visit, const char *method, struct buf *params,
                browser_reply_fn *on_reply)
{
    buf_add_char(params, '}');
    (str_starts(str_of(method), "Fetch.") || str_ends(str_of(method), "Cookies")
         ? tab_call_browser
         : tab_call)(visit->now.tab, method, buf_str(params), on_reply);
    buf_clear(params);
}

struct buf visit_params_with(const char *key, struct str json)
{
    struct buf params = {0};
    buf_add_char(&params, '{');
    json_text_put(&params, key, json);
    return params;
}
