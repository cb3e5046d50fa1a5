#include "common/queue/stage/claimer.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/io/log.h"
#include "common/queue/stage/claim.h"
#include "common/queue/stage/exchange_call.h"

enum {
    FIRST_WAIT_MS = 10,
    LONGEST_WAIT_MS = 1000
};

static const struct {
    const char *daemon;
    enum key_name list;
} STAGES[] = {
    [STAGE_PARSE] = {"parser", KEY_PARSE},
    [STAGE_UPDATE] = {"updater", KEY_UPDATE},
};

static const struct {
    const char *topic;
    void (*log)(const char *format, ...);
} NOTICES[] = {
    [STAGE_SCOPE_MOVED] = {"scopes that moved", log_info},
    [STAGE_SCOPE_LEFT] = {"seeds that lead out of their prefix", log_warn},
};

enum phase {
    PHASE_OFF,     /* not joined */
    PHASE_IDLE,    /* in BLPOP, or waiting for room downstream */
    PHASE_CALLING, /* claiming, finishing, or getting jobs and captures */
    PHASE_READY,   /* it has jobs, and waits for the thread, new settings or another try */
    PHASE_WORKING,
};

struct claimer {
    struct stage *stage;
    struct worker *worker;
    uv_timer_t timer;
    enum phase phase;
    int64_t wait_ms;
    uint64_t loads; /* how many of its worker's loads of settings the stage has counted */

    struct claim claim;
    redisReply *offer; /* a reply `stage_turn` whose exchange has yet to be made */
    size_t shards_due; /* shards that have yet to admit the batch's links */

    struct stage_batch batch;
    struct settings *settings; /* the batch's */
    struct error fault;
    bool worked;
    bool is_void; /* the worker was lost during the work */
};

static void take_turn(struct claimer *claimer, struct str first);
static void pass_thread_on(struct stage *stage);

static void call(struct claimer *claimer, enum worker_client client, struct call call,
                 call_reply_fn *on_reply)
{
    call.on_reply = on_reply;
    call.context = claimer;
    worker_call(claimer->worker, client, call);
}

static void release_thread(struct claimer *claimer)
{
    struct stage *stage = claimer->stage;
    if (stage->working == claimer) {
        stage->working = NULL;
        gauge_set_busy(&stage->group.shared.gauge, *stage->group.shared.stall.text);
    }
}

static void reset(struct claimer *claimer)
{
    claim_drop_jobs(&claimer->claim);
    freeReplyObject(claimer->offer);
    claimer->offer = NULL;
    command_clear(&claimer->claim.abandoned);
    command_clear(&claimer->batch.steps);
    command_clear(&claimer->batch.pages.words);
    claimer->batch.pages = (struct stage_pages){0};
    buf_clear(&claimer->batch.made);
    buf_clear(&claimer->batch.render_kinds);
    for (size_t i = 0; i < COUNT_OF(claimer->batch.links_away); i++) {
        command_clear(&claimer->batch.links_away[i]);
    }
    uv_timer_stop(&claimer->timer);
    claimer->stage->cache_epoch++;
    claimer->phase = PHASE_OFF;
    claimer->shards_due = 0;
    claimer->is_void = false;
    release_thread(claimer);
}

static void on_wait_over(uv_timer_t *timer)
{
    struct claimer *claimer = timer->data;
    if (claimer->phase == PHASE_READY) {
        pass_thread_on(claimer->stage);
    } else {
        take_turn(claimer, STR_NONE);
    }
}

static void wait_longer(struct claimer *claimer, enum phase phase)
{
    claimer->phase = phase;
    claimer->wait_ms = MIN(MAX(claimer->wait_ms * 2, FIRST_WAIT_MS), LONGEST_WAIT_MS);
    uv_timer_start(&claimer->timer, on_wait_over, (uint64_t)claimer->wait_ms, 0);
}

static void get_ready(struct claimer *claimer)
{
    claimer->phase = PHASE_READY;
    pass_thread_on(claimer->stage);
}

static void log_notices(struct claimer *claimer)
{
    for (size_t kind = 0; kind < STAGE_NOTICE_COUNT; kind++) {
        struct log_quota *quota = &claimer->stage->notice_quotas[kind];
        log_quota_renew(quota, NOTICES[kind].topic);
        for (struct str rest = buf_str(&claimer->batch.notices[kind]); rest.len;) {
            struct str line = str_cut(&rest, '\0');
            if (log_quota_take(quota)) {
                NOTICES[kind].log("%.*s", STR_ARG(line));
            }
        }
        buf_clear(&claimer->batch.notices[kind]);
    }
}

static void on_tick(void *context)
{
    struct claimer *claimer = context;
    claimer->stage->cache_epoch += claimer->worker->loads - claimer->loads;
    claimer->loads = claimer->worker->loads;
    if (claimer->worker->shard == SHARD_HUB) {
        round_runner_on_tick(&claimer->stage->runner);
    }
    for (size_t kind = 0; kind < STAGE_NOTICE_COUNT; kind++) {
        log_quota_renew(&claimer->stage->notice_quotas[kind], NOTICES[kind].topic);
    }
    if (claimer->phase == PHASE_OFF) {
        take_turn(claimer, STR_NONE);
    }
    pass_thread_on(claimer->stage);
}

static void note_outcome(struct claimer *claimer)
{
    struct error *stall = &claimer->stage->group.shared.stall;
    if (!claimer->worked && !*stall->text) {
        log_warn("%s; waiting and trying again", claimer->fault.text);
    } else if (claimer->worked && *stall->text) {
        log_info("writing again");
    }
    *stall = claimer->worked ? (struct error){""} : claimer->fault;
    for (struct str rest = buf_str(&claimer->batch.log); rest.len;) {
        struct str line = str_cut(&rest, '\0');
        log_info("%.*s", STR_ARG(line));
    }
    buf_clear(&claimer->batch.log);
}

static void note_full_sites(struct stage *stage, const redisReply *reply)
{
    struct links_reply links = links_reply_read(reply);
    for (size_t i = 0; i < reply_count(links.full_sites); i++) {
        buf_add(&stage->full_sites, reply_str(reply_at(links.full_sites, i)));
        buf_add_char(&stage->full_sites, '\n');
    }
}

static void on_links_admitted(void *context, redisReply **reply)
{
    struct claimer *claimer = context;
    note_full_sites(claimer->stage, *reply);
    if (--claimer->shards_due == 0) {
        take_turn(claimer, STR_NONE);
    }
}

/* A page is finished only when other shards, and their replicas, have its links. */
static void finish(struct claimer *claimer)
{
    const struct worker_shared *shared = claimer->worker->shared;
    for (size_t shard = 1; shard <= shared->shards; shard++) {
        struct command *links = &claimer->batch.links_away[shard];
        if (links->count) {
            struct shard_prefix prefix = shard_prefix(shared->endpoint, shard, shared->shards);
            struct call admitting = {.script = &SCRIPT_LINKS,
                                     .prefix = prefix.text,
                                     .replica_wait_ms = SHARD_REPLICA_WAIT_MS};
            command_append(&admitting.args, links);
            claimer->shards_due++;
            call(claimer, WORKER_INBOX, admitting, on_links_admitted);
        }
    }
    claimer->phase = PHASE_CALLING;
    if (claimer->shards_due == 0) {
        take_turn(claimer, STR_NONE);
    }
}

static bool make_exchange(struct claimer *claimer)
{
    const struct stage_hooks *hooks = &claimer->stage->hooks;
    struct exchange exchange;
    exchange_call_read(&exchange, stage_turn_reply_read(claimer->offer).exchange);
    bool ok = hooks->exchange(hooks->context, claimer->settings, &exchange, &claimer->fault);
    if (ok) {
        exchange_call_report(&exchange, &claimer->batch.steps);
        freeReplyObject(claimer->offer);
        claimer->offer = NULL;
    }
    exchange_clear(&exchange);
    return ok;
}

static void in_thread(void *context)
{
    struct claimer *claimer = context;
    const struct stage_hooks *hooks = &claimer->stage->hooks;
    claimer->worked =
        (!claimer->offer || make_exchange(claimer)) &&
        (!claimer->batch.count || hooks->work(hooks->context, &claimer->batch, &claimer->fault));
}

static void on_worked(void *context)
{
    struct claimer *claimer = context;
    settings_release(claimer->settings);
    buf_clear(&claimer->batch.full_sites);
    note_outcome(claimer);
    log_notices(claimer);
    release_thread(claimer);
    if (claimer->is_void) {
        reset(claimer);
        if (claimer->worker->joined) {
            on_tick(claimer);
        }
    } else if (claimer->worked) {
        claimer->claim.next += claimer->batch.finished;
        claimer->wait_ms = 0;
        finish(claimer);
    } else if (claimer->stage->service.draining) {
        claimer->phase = PHASE_IDLE;
        worker_leave(claimer->worker);
    } else {
        wait_longer(claimer, PHASE_READY);
    }
    pass_thread_on(claimer->stage);
}

static void begin_work(struct claimer *claimer)
{
    struct stage *stage = claimer->stage;
    struct stage_batch *batch = &claimer->batch;
    claimer->phase = PHASE_WORKING;
    claimer->settings = settings_retain(claimer->worker->settings);
    batch->settings = claimer->settings;
    batch->cache_epoch = stage->cache_epoch + claimer->worker->document_digest;
    batch->jobs = claimer->claim.jobs + claimer->claim.next;
    batch->count = claimer->claim.count - claimer->claim.next;
    batch->is_fatal = claimer->claim.is_fatal;
    batch->finished = batch->links = 0;
    memcpy(batch->worker_id, claimer->worker->id, sizeof batch->worker_id);
    batch->full_sites = stage->full_sites;
    stage->full_sites = (struct buf){0};
    gauge_set_busy(&stage->group.shared.gauge, true);
    work_thread_run(&stage->thread, in_thread, on_worked, claimer);
}

static void on_begun(void *context, redisReply **reply)
{
    (void)reply;
    begin_work(context);
}

static void take_thread(struct claimer *claimer)
{
    claimer->stage->working = claimer;
    if (!claimer->claim.is_again) {
        begin_work(claimer);
        return;
    }
    struct call beginning = {.script = &SCRIPT_BEGIN_AGAIN};
    ARGS_ADD(&beginning.args, begin_again, .worker = str_of(claimer->worker->id));
    claimer->phase = PHASE_CALLING;
    call(claimer, WORKER_MAIN, beginning, on_begun);
}

static void pass_thread_on(struct stage *stage)
{
    for (size_t i = 0; i < stage->count && !stage->working; i++) {
        struct claimer *claimer = stage->claimers[stage->next++ % stage->count];
        if (claimer->phase == PHASE_READY && !claimer->worker->loading &&
            !uv_is_active((uv_handle_t *)&claimer->timer)) {
            take_thread(claimer);
        }
    }
}

static void go_on_with_captures(struct claimer *claimer)
{
    if (claimer->stage->hooks.wants_capture || claimer->claim.may_be_overtaken) {
        claim_read_ring(&claimer->claim, claimer->batch.ring, claimer->worker->settings);
    }
    if (claimer->claim.count) {
        get_ready(claimer);
    } else {
        take_turn(claimer, STR_NONE);
    }
}

static void on_captures(void *context, redisReply **reply)
{
    struct claimer *claimer = context;
    claim_take_captures(&claimer->claim, &claimer->stage->hooks, *reply);
    *reply = NULL;
    go_on_with_captures(claimer);
}

static void on_jobs(void *context, redisReply **reply)
{
    struct claimer *claimer = context;
    claim_take_jobs(&claimer->claim, &claimer->stage->hooks, *reply);
    *reply = NULL;
    struct call getting = {.args = claim_ask_captures(&claimer->claim, &claimer->stage->hooks,
                                                      worker_key(claimer->worker, KEY_CAPTURE))};
    if (getting.args.count) {
        call(claimer, WORKER_MAIN, getting, on_captures);
    } else {
        go_on_with_captures(claimer);
    }
}

static void get_jobs(struct claimer *claimer)
{
    struct call getting = {.args = claim_ask_jobs(&claimer->claim, &claimer->stage->hooks,
                                                  worker_key(claimer->worker, KEY_JOB),
                                                  worker_key(claimer->worker, KEY_CAPTURE))};
    call(claimer, WORKER_MAIN, getting, on_jobs);
}

static void block(struct claimer *claimer);

static void on_popped(void *context, redisReply **reply)
{
    struct claimer *claimer = context;
    if (claimer->worker->leaving) {
        return; /* the audit of the ledger finds the job */
    }
    if (reply_count(*reply)) {
        bool is_job =
            !str_equal(reply_str(reply_at(*reply, 0)), worker_key(claimer->worker, KEY_STORE_WAKE));
        take_turn(claimer, is_job ? reply_str(reply_at(*reply, 1)) : STR_NONE);
    } else {
        block(claimer);
    }
}

/* Waits for the stage's key under `prefix`, for `list` unless that is absent, and for an exchange.
 */
static void wait_for(struct claimer *claimer, enum key_name prefix, struct str list, int64_t ms,
                     call_reply_fn *on_reply)
{
    const struct stage *stage = claimer->stage;
    struct call blocking = {.block_ms = ms};
    char seconds[24];
    command_add(&blocking.args, STR("BLPOP"));
    command_add_joined(&blocking.args, worker_key(claimer->worker, prefix),
                       str_of(stage->group.shared.role));
    if (list.ptr) {
        command_add(&blocking.args, list);
    }
    if (stage->hooks.exchange) {
        command_add(&blocking.args, worker_key(claimer->worker, KEY_STORE_WAKE));
    }
    snprintf(seconds, sizeof seconds, "%.3f", (double)ms / 1000);
    command_add(&blocking.args, str_of(seconds));
    claimer->phase = PHASE_IDLE;
    call(claimer, WORKER_WAIT, blocking, on_reply);
}

static void block(struct claimer *claimer)
{
    wait_for(claimer, KEY_AGAIN, worker_key(claimer->worker, STAGES[claimer->stage->name].list),
             (int64_t)WORKER_BLOCK_S * 1000, on_popped);
}

static void on_rested(void *context, redisReply **reply)
{
    struct claimer *claimer = context;
    (void)reply;
    if (!claimer->worker->leaving) {
        take_turn(claimer, STR_NONE);
    }
}

static void on_claimed(void *context, redisReply **reply)
{
    struct claimer *claimer = context;
    struct stage_turn_reply turn = stage_turn_reply_read(*reply);
    buf_clear(&claimer->batch.made);
    claimer->batch.is_watching = turn.is_watching;
    buf_add(&claimer->batch.render_kinds, turn.render_kinds);
    note_full_sites(claimer->stage, turn.links);
    worker_note_version(claimer->worker, turn.version);
    for (size_t i = 0; i < reply_count(turn.warnings); i++) {
        log_warn("%.*s", STR_ARG(reply_str(reply_at(turn.warnings, i))));
    }
    if (claimer->claim.next < claimer->claim.count) {
        get_ready(claimer);
        return;
    }
    claim_read(&claimer->claim, &turn);
    if (reply_count(turn.exchange)) {
        claimer->offer = *reply;
        *reply = NULL;
    }
    if (claimer->claim.count) {
        get_jobs(claimer);
    } else if (claimer->offer) {
        get_ready(claimer);
    } else if (claimer->stage->service.draining) {
        worker_leave(claimer->worker);
    } else if (turn.rest_ms) {
        wait_for(claimer, KEY_HURRY, STR_NONE, turn.rest_ms, on_rested);
    } else if (str_is(turn.kind, "full")) {
        wait_longer(claimer, PHASE_IDLE);
    } else {
        block(claimer);
    }
}

static void add_made_jobs(const struct claimer *claimer, struct mset *mset)
{
    const struct stage_batch *batch = &claimer->batch;
    struct str prefix = worker_key(claimer->worker, KEY_JOB);
    for (size_t i = 0, at = 0; at < batch->made.len; at = batch->jobs[i++].made_end) {
        char name[STAGE_ENTRY_NAME_SIZE];
        stage_entry_name(name, batch->worker_id, batch->jobs[i].entry.lease_id);
        if (batch->jobs[i].made_end > at) {
            mset_add(mset, prefix, str_of(name),
                     (struct str){batch->made.ptr + at, batch->jobs[i].made_end - at});
        }
    }
}

/* Sends the steps that the work has made and, if the batch is done, asks for the next. */
static void take_turn(struct claimer *claimer, struct str first)
{
    const struct stage *stage = claimer->stage;
    struct call claiming = {.script = &SCRIPT_STAGE_TURN};
    add_made_jobs(claimer, &claiming.mset);
    bool is_done = claimer->claim.next == claimer->claim.count;
    if (is_done) {
        claim_drop_jobs(&claimer->claim);
    }
    ARGS_ADD(&claiming.args, stage_turn, .worker = str_of(claimer->worker->id),
             .stage = str_of(stage->group.shared.role), .popped = first,
             .most = is_done && !stage->service.draining ? stage->hooks.batch_size : 0);
    command_append(&claiming.args, &claimer->claim.abandoned);
    stage_take_steps(&claimer->batch, stage->name, &claiming.args);
    claimer->phase = PHASE_CALLING;
    call(claimer, WORKER_MAIN, claiming, on_claimed);
}

static void on_lost(void *context)
{
    struct claimer *claimer = context;
    if (claimer->worker->shard == SHARD_HUB) {
        round_runner_on_lost(&claimer->stage->runner);
    }
    if (claimer->phase == PHASE_WORKING) {
        claimer->is_void = true;
    } else {
        reset(claimer);
    }
}

struct worker_hooks claimer_add(struct stage *stage, struct worker *worker)
{
    struct claimer *claimer = mem_new(sizeof *claimer);
    *claimer =
        (struct claimer){.stage = stage,
                         .worker = worker,
                         .batch = {.ring = &worker->shared->ring,
                                   .shard = worker->shard,
                                   .shards = stage->group.shared.shards,
                                   .is_verbose = log_is_verbose(STAGES[stage->name].daemon)}};
    uv_timer_init(&stage->service.loop, &claimer->timer);
    claimer->timer.data = claimer;
    stage->claimers[stage->count++] = claimer;
    return (struct worker_hooks){on_tick, on_lost, claimer};
}

void claimer_drain(struct claimer *claimer)
{
    if (!claimer->worker->joined || claimer->phase == PHASE_IDLE) {
        uv_timer_stop(&claimer->timer);
        worker_leave(claimer->worker);
    }
}

void claimer_close(struct claimer *claimer)
{
    for (size_t kind = 0; kind < STAGE_NOTICE_COUNT; kind++) {
        log_quota_close(&claimer->stage->notice_quotas[kind], NOTICES[kind].topic);
    }
    buf_clear(&claimer->batch.render_kinds);
    uv_close((uv_handle_t *)&claimer->timer, NULL);
}
