#include "common/queue/stage/round_runner.h"

#include <math.h>

#include "common/core/base/mem.h"
#include "common/io/log.h"
#include "common/queue/control/round_forecast.h"

enum {
    BUSY_WAIT_MS = 1000
};

static const char *const PHASES[] = {"",        "beginning", "surveying", "feeding",
                                     "running", "closing",   "saving",    "seen",
                                     "links",   "overflow",  "pages"};

static void on_answer(void *context, redisReply **reply);

static void call(struct round_runner *runner, enum worker_client client, struct call call,
                 call_reply_fn *on_reply)
{
    call.on_reply = on_reply;
    call.context = runner;
    runner->is_calling = true;
    worker_call(runner->worker, client, call);
}

static struct call begin_call(const struct round_runner *runner)
{
    struct call call = {.script = &SCRIPT_ROUND_TURN};
    ARGS_ADD(&call.args, round_turn, .worker = str_of(runner->worker->id));
    return call;
}

static void on_woken(void *context, redisReply **reply)
{
    (void)reply;
    call(context, WORKER_INBOX, begin_call(context), on_answer);
}

/* Redis signals a round's start and its last job. It does not signal that the frontier has run low
 * or that `every` has passed, so the wait is short when either is expected. */
static void await_event(struct round_runner *runner, struct str last_event, bool is_expecting)
{
    int64_t wait_ms = is_expecting ? BUSY_WAIT_MS : WORKER_BLOCK_S * 1000;
    call(runner, WORKER_INBOX,
         status_event_call(worker_key(runner->worker, KEY_EVENTS), last_event, wait_ms), on_woken);
}

static void report(struct round_runner *runner)
{
    struct round_work *work = &runner->current;
    struct call reporting = begin_call(runner);
    struct round_turn_reply given = round_turn_reply_read(runner->reply);
    ARGS_ADD(&reporting.args, round_work, .phase = given.phase, .filter = given.filter,
             .version = given.version, .began = given.began, .cursor = given.cursor,
             .next_cursor = work->cursor, .is_complete = work->is_complete);
    command_append(&reporting.args, &work->steps);
    call(runner, WORKER_INBOX, reporting, on_answer);
}

static void in_thread(uv_work_t *request)
{
    struct round_runner *runner = request->data;
    runner->worked = runner->work(runner->context, &runner->current, &runner->fault);
}

static void on_worked(uv_work_t *request, int status)
{
    struct round_runner *runner = request->data;
    (void)status;
    /* An updater that is storing pages meets the same fault, and reports it too. */
    if (!runner->worked && !runner->has_complained && runner->current.phase != ROUND_SAVING) {
        log_warn("%s; waiting and trying again", runner->fault.text);
    }
    runner->has_complained = !runner->worked;
    if (runner->worked && !runner->is_void) {
        report(runner);
    }
    runner->is_working = runner->is_void = false;
    command_clear(&runner->current.steps);
    free(runner->current.listed);
    settings_release(runner->settings);
    freeReplyObject(runner->reply);
}

static void begin_work(struct round_runner *runner, enum round_phase phase, redisReply *answer)
{
    struct round_turn_reply turn = round_turn_reply_read(answer);
    const redisReply *listed = turn.listed;
    runner->reply = answer;
    runner->settings = settings_retain(runner->worker->settings);
    runner->current = (struct round_work){
        .settings = runner->settings,
        .phase = phase,
        .number = turn.number,
        .began_ms = turn.began,
        .filter = turn.filter,
        .is_listed = turn.is_listed,
        .listed = mem_resize(NULL, reply_count(listed) + 1, sizeof(struct str)),
        .listed_count = reply_count(listed),
        .most = turn.most,
        .version = turn.version,
        .created_ms = turn.created,
        .is_saved = turn.is_saved,
        .cursor = turn.cursor,
    };
    for (size_t i = 0; i < reply_count(listed); i++) {
        runner->current.listed[i] = reply_str(reply_at(listed, i));
    }
    runner->is_working = true;
    runner->request.data = runner;
    uv_queue_work(&runner->worker->service->loop, &runner->request, in_thread, on_worked);
}

static void on_forecast(void *context, redisReply **reply)
{
    const struct round_runner *runner = context;
    struct round_forecast round_forecast;
    round_forecast_from_reply(&round_forecast, runner->worker->settings, *reply);
    if (forecast_is_late(&round_forecast.forecast)) {
        char *warning = forecast_warning(&round_forecast.forecast);
        log_warn("%s", warning);
        free(warning);
    }
}

static void mark_end_of_phase(struct round_runner *runner, int64_t number)
{
    const struct round_work *work = &runner->current;
    if (work->phase == ROUND_BEGINNING) {
        log_info("round %d has begun", (int)number);
    } else if (work->phase == ROUND_SURVEYING) {
        call(runner, WORKER_MAIN, (struct call){.script = &SCRIPT_FORECAST}, on_forecast);
    } else if (work->phase == ROUND_CLOSING) {
        log_info("round %d has ended", (int)work->number);
    } else if (work->phase == WALK_SEEN) {
        log_warn("Redis had lost this crawl, so its settings and what is done have come back from "
                 "the store");
    }
}

static void on_answer(void *context, redisReply **reply)
{
    struct round_runner *runner = context;
    struct worker *worker = runner->worker;
    enum round_phase phase = WALK_PAGES;
    struct round_turn_reply turn = round_turn_reply_read(*reply);
    while (phase > ROUND_NONE && !str_is(turn.phase, PHASES[phase])) {
        phase--;
    }
    if (runner->current.is_complete && turn.was_taken) {
        mark_end_of_phase(runner, turn.number);
    }
    runner->is_calling = false;
    worker_note_version(worker, turn.version);
    if (worker->loading || worker->service->draining) {
        return;
    }
    if (phase == ROUND_BEGINNING || phase == ROUND_CLOSING || phase == ROUND_SAVING || turn.most) {
        begin_work(runner, phase, *reply);
        *reply = NULL;
    } else {
        await_event(runner, turn.last_event,
                    phase != ROUND_NONE || worker->settings->every_ms != SETTING_NONE);
    }
}

void round_runner_on_tick(struct round_runner *runner)
{
    if (runner->work && !runner->is_calling && !runner->is_working &&
        !runner->worker->service->draining) {
        on_woken(runner, NULL);
    }
}

void round_runner_on_lost(struct round_runner *runner)
{
    runner->is_calling = false;
    runner->is_void = runner->is_working;
}

void round_work_renumber(struct round_work *work, int64_t number)
{
    ARGS_ADD(&work->steps, renumber, .number = number);
}

void round_work_count(struct round_work *work, const struct forecast_site *site)
{
    ARGS_ADD(&work->steps, surveyed, .site = site->name, .address = site->address,
             .pages = site->pages, .response_us = llround(site->response_ms * 1000),
             .crawl_delay = site->crawl_delay_ms);
}

void round_work_admit(struct round_work *work, const struct job *job, enum admission_source source,
                      const struct admission_past *past)
{
    ARGS_ADD(&work->steps, fed, 0);
    admission_add_again(&work->steps, work->settings, job, source, past);
}

void round_work_recall(struct round_work *work, const struct url *url, const struct record *row,
                       struct str tallies, bool is_missed)
{
    ARGS_ADD(&work->steps, known, .site = settings_site(work->settings, url_host(url)),
             .fingerprint = (int64_t)url_fingerprint(url), .tallies = tallies,
             .is_missed = is_missed,
             .detail = is_missed ? record_get(row, RECORD_ERROR_DETAIL) : STR_NONE,
             .is_seed = !record_get(row, RECORD_PARENT).ptr,
             .is_of_round = record_get_int(row, RECORD_ROUND) == work->number);
}
