#include "common/queue/lease/leaser.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/queue/admit/admission.h"
#include "common/queue/fleet/event_log.h"

enum {
    LEASES_PER_TURN = 256
};

int64_t leaser_shared_room(const struct leaser_shared *shared)
{
    return shared->service->draining ? 0 : shared->capacity - shared->outstanding;
}

static int64_t now_us(void)
{
    return (int64_t)(uv_hrtime() / 1000);
}

static void count_leases(struct leaser *leaser, int64_t leases, int64_t crash_risk)
{
    leaser->outstanding += leases;
    leaser->shared->outstanding += leases;
    leaser->crash_risk += crash_risk;
    leaser->shared->crash_risk += crash_risk;
}

static void set_promised(struct leaser *leaser, int64_t room)
{
    leaser->shared->promised += room - leaser->promised;
    leaser->promised = room;
}

static void on_woken(void *context, redisReply **reply)
{
    struct leaser *leaser = context;
    (void)reply;
    leaser->listening = false;
    leaser->has_news = true;
}

/* A fetcher with no room and nothing to deliver does not listen, so that the wake-up reaches one
 * that can use it. */
static void listen_for_wake(struct leaser *leaser)
{
    if (leaser->listening) {
        return;
    }
    if (leaser_shared_room(leaser->shared) == 0 && STAILQ_EMPTY(&leaser->deliveries.all)) {
        leaser->wants_room = true;
        return;
    }
    struct call call = {.block_ms = WORKER_BLOCK_S * 1000, .on_reply = on_woken, .context = leaser};
    command_add(&call.args, STR("BLPOP"));
    command_add(&call.args, worker_key(leaser->worker, KEY_WAKE));
    command_add_int(&call.args, WORKER_BLOCK_S);
    leaser->listening = true;
    worker_call(leaser->worker, WORKER_WAIT, call);
}

static void on_due(uv_timer_t *timer)
{
    struct leaser *leaser = timer->data;
    leaser->wants_room = true;
    leaser->is_gathering = false;
}

/* `verdicts` are in the order of their lease ids, and `*next` is the first that is not used yet. */
static void take_run(struct leaser *leaser, struct run_reply run, const redisReply *verdicts,
                     size_t *next)
{
    struct lease lease = {
        .lease_id = run.lease_id,
        .run_id = run.lease_id,
        .site = run.site,
        .cause = run.cause,
        .detail = run.detail,
        .robots_digest = run.robots_digest,
        .cookies = run.cookies,
        .address = run.address,
        .checks_address = run.checks_address,
        .crash_risk = run.crash_risk,
        .start_in_ms = run.start_in_ms,
    };
    for (size_t i = 0; i < reply_count(run.entries); i++, lease.lease_id++) {
        struct verdict_reply verdict = verdict_reply_read(reply_at(verdicts, *next));
        bool has_verdict = verdict.lease_id == lease.lease_id;
        *next += has_verdict;
        if (has_verdict && verdict.is_refused) {
            continue;
        }
        lease.entry = reply_str(reply_at(run.entries, i));
        lease.reports_write = run.reports_write || has_verdict;
        count_leases(leaser, 1, lease.crash_risk);
        leaser->hooks.on_lease(leaser->hooks.context, &lease);
    }
}

static void plan_next_turn(struct leaser *leaser, const struct fetcher_turn_reply *turn)
{
    int64_t weight = deliveries_first_weight(&leaser->deliveries);
    leaser->has_news |= weight > 0 && weight < leaser->backlog_room;
    leaser->wants_room |= turn->wait_ms == 0;
    leaser->is_gathering = turn->is_gathering;
    if (turn->wait_ms > 0) {
        uv_update_time(leaser->timer.loop);
        uv_timer_start(&leaser->timer, on_due, (uint64_t)turn->wait_ms, 0);
    } else {
        uv_timer_stop(&leaser->timer);
    }
    listen_for_wake(leaser);
}

static void end_turn(struct leaser *leaser, const struct fetcher_turn_reply *turn,
                     const redisReply *verdicts)
{
    leaser->in_turn = false;
    set_promised(leaser, 0);
    deliveries_drop(&leaser->deliveries, leaser->deliveries.chosen - (size_t)turn->undelivered);
    leaser->backlog_room = turn->backlog_room;
    leaser->worker->shared->ring.is_read_in_order = !turn->may_overtake;
    if (turn->backlog_room >= leaser->worker->settings->max_backlog) {
        capture_ring_begin_writing(&leaser->worker->shared->ring);
    }
    for (size_t i = 0, next = 0; i < reply_count(turn->runs); i++) {
        take_run(leaser, run_reply_read(reply_at(turn->runs, i)), verdicts, &next);
    }
    event_log_sites(turn->events, &leaser->shared->quota);
    worker_note_version(leaser->worker, turn->version);
    if (leaser->inbox.is_full && turn->frontier_has_room) {
        inbox_resume(&leaser->inbox);
    }
    plan_next_turn(leaser, turn);
    leaser->hooks.on_turn(leaser->hooks.context);
}

static void on_verdicts(void *context, redisReply **reply)
{
    struct leaser *leaser = context;
    redisReply *unconfirmed = leaser->unconfirmed;
    struct fetcher_turn_reply turn = fetcher_turn_reply_read(unconfirmed);
    leaser->unconfirmed = NULL;
    struct group_turn_reply group = group_turn_reply_read(*reply);
    if (group.for_shard.len) {
        ARGS_ADD(leaser_steps(leaser), from_group, .packed = group.for_shard);
    }
    end_turn(leaser, &turn, group.verdicts);
    freeReplyObject(unconfirmed);
}

/* On a cluster, the politeness group's limits lie in another slot than the shard. */
static void on_turn(void *context, redisReply **reply)
{
    struct leaser *leaser = context;
    struct fetcher_turn_reply turn = fetcher_turn_reply_read(*reply);
    leaser->clock_offset_ms = turn.now - service_now_ms();
    if (!turn.for_group.len) {
        end_turn(leaser, &turn, NULL);
        return;
    }
    struct shard_prefix prefix = shard_prefix_of_group(turn.group);
    struct call call = {.script = &SCRIPT_GROUP_TURN,
                        .prefix = prefix.text,
                        .on_reply = on_verdicts,
                        .context = leaser};
    ARGS_ADD(&call.args, group_turn, .packed = turn.for_group);
    leaser->unconfirmed = *reply;
    *reply = NULL;
    worker_call(leaser->worker, WORKER_MAIN, call);
}

static bool needs_turn(const struct leaser *leaser)
{
    return leaser->wants_turn || (leaser->has_news && !leaser->is_gathering);
}

bool leaser_is_eager(const struct leaser *leaser)
{
    return (needs_turn(leaser) || leaser->wants_room) && !leaser->in_turn &&
           leaser->worker->joined && !leaser->worker->leaving;
}

void leaser_offer_turn(struct leaser *leaser, int64_t room)
{
    struct worker *worker = leaser->worker;
    if (room == 0 && !needs_turn(leaser)) {
        return;
    }
    set_promised(leaser, MIN(room, LEASES_PER_TURN));
    struct call call = {.script = &SCRIPT_FETCHER_TURN, .on_reply = on_turn, .context = leaser};
    ARGS_ADD(&call.args, fetcher_turn, .worker = str_of(worker->id), .version = worker->version,
             .sent_us = now_us(), .room = leaser->promised,
             .crash_risk = leaser->shared->crash_risk,
             .unsent_bytes = deliveries_choose(&leaser->deliveries, leaser->backlog_room));
    command_append(&call.args, &leaser->steps);
    deliveries_add_to_call(&leaser->deliveries, worker, &call);
    leaser->wants_turn = leaser->has_news = leaser->wants_room = false;
    leaser->in_turn = true;
    worker_call(worker, WORKER_MAIN, call);
}

void leaser_init(struct leaser *leaser, struct leaser_shared *shared, struct worker *worker,
                 struct leaser_hooks hooks)
{
    *leaser = (struct leaser){
        .shared = shared, .worker = worker, .hooks = hooks, .inbox = {.worker = worker}};
    deliveries_init(&leaser->deliveries, &shared->unsent_bytes);
    uv_timer_init(&worker->service->loop, &leaser->timer);
    leaser->timer.data = leaser;
}

void leaser_clear(struct leaser *leaser)
{
    leaser_on_lost(leaser);
    free(leaser->writing);
    uv_close((uv_handle_t *)&leaser->timer, NULL);
}

/* A turn on each tick also makes up for a wake-up that a frozen fetcher took. */
void leaser_on_tick(struct leaser *leaser)
{
    leaser->wants_turn = true;
    inbox_resume(&leaser->inbox);
}

void leaser_on_lost(struct leaser *leaser)
{
    deliveries_drop(&leaser->deliveries, SIZE_MAX);
    command_clear(&leaser->steps);
    leaser->writing_count = 0;
    freeReplyObject(leaser->unconfirmed);
    leaser->unconfirmed = NULL;
    inbox_reset(&leaser->inbox);
    count_leases(leaser, -leaser->outstanding, -leaser->crash_risk);
    set_promised(leaser, 0);
    leaser->in_turn = leaser->listening = false;
}

bool leaser_is_idle(const struct leaser *leaser)
{
    return leaser->outstanding == 0 && !leaser->in_turn && leaser->steps.count == 0 &&
           STAILQ_EMPTY(&leaser->deliveries.all);
}

int64_t leaser_now_ms(const struct leaser *leaser)
{
    return service_now_ms() + leaser->clock_offset_ms;
}

struct command *leaser_steps(struct leaser *leaser)
{
    leaser->wants_turn = true;
    return &leaser->steps;
}

/* Returns the result with the time of its end. */
static struct lease_result end_lease(struct leaser *leaser, const struct lease_result *lease_result)
{
    struct lease_result ended = *lease_result;
    ended.at_us = now_us();
    count_leases(leaser, -1, -lease_result->crash_risk);
    leaser->has_news = true;
    leaser->wants_turn |= ended.backoff_ms > 0; /* Other fetchers must hear of it at once. */
    return ended;
}

void leaser_note_writing(struct leaser *leaser, const struct lease_result *lease_result)
{
    leaser->writing = mem_grow(leaser->writing, &leaser->writing_capacity, leaser->writing_count,
                               sizeof *leaser->writing);
    leaser->writing[leaser->writing_count++] = lease_result->lease_id;
}

/* The process may be off its core for milliseconds between announcing a request and writing it.
 * A time from before the write would shorten the gap to another fetcher's request by as much. */
void leaser_report_writes(struct leaser *leaser)
{
    int64_t at_us = leaser->writing_count ? now_us() : 0;
    for (size_t i = 0; i < leaser->writing_count; i++) {
        ARGS_ADD(&leaser->steps, written, .lease_id = leaser->writing[i], .at_us = at_us);
        leaser->has_news = true;
    }
    leaser->writing_count = 0;
}

void leaser_deliver(struct leaser *leaser, const struct lease_result *lease_result,
                    struct stage_job *stage_job, struct buf *capture)
{
    struct lease_result ended = end_lease(leaser, lease_result);
    deliveries_add(&leaser->deliveries, leaser->worker, leaser->backlog_room, &ended, stage_job,
                   capture);
}

void leaser_requeue(struct leaser *leaser, const struct lease_result *lease_result,
                    const struct job *job, int64_t wait_ms)
{
    struct lease_result ended = end_lease(leaser, lease_result);
    struct admission_place place;
    admission_place_init(&place, leaser->worker->settings, job);
    ARGS_ADD(&leaser->steps, requeue, .site = place.site, .entry = place.entry, .wait_ms = wait_ms,
             .priority = job_priority(job));
    lease_result_add(&leaser->steps, &ended);
    admission_place_clear(&place);
}

void leaser_release(struct leaser *leaser, const struct lease_result *lease_result)
{
    struct lease_result ended = end_lease(leaser, lease_result);
    ARGS_ADD(&leaser->steps, release, 0);
    lease_result_add(&leaser->steps, &ended);
}

void leaser_readdress(struct leaser *leaser, const struct lease_result *lease_result,
                      struct str address)
{
    end_lease(leaser, lease_result);
    ARGS_ADD(&leaser->steps, readdress, .lease_id = lease_result->lease_id, .address = address);
}
