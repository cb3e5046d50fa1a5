#include "common/queue/fleet/worker.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/core/base/mem.h"
#include "common/io/log.h"
#include "common/queue/stored_settings.h"

enum {
    HEARTBEATS_PER_TIMEOUT = 15,
    TRUSTED_BEATS = 9, /* the fleet takes over after twelve */
    SLOWEST_BEAT_MS = 1000,
    FIRST_RETRY_MS = 50,
    SLOWEST_RETRY_MS = 2000,
    PATIENCE_MS = 10000,
};

static void on_connect_time(uv_timer_t *timer);

static int64_t beat_ms(const struct worker *worker)
{
    return MIN(worker->settings->worker_timeout_ms / HEARTBEATS_PER_TIMEOUT, SLOWEST_BEAT_MS);
}

bool worker_is_trusted(const struct worker *worker)
{
    return worker->joined &&
           service_now_ms() - worker->beat_heard_ms <
               worker->settings->worker_timeout_ms * TRUSTED_BEATS / HEARTBEATS_PER_TIMEOUT;
}

static void disconnect(struct worker *worker)
{
    for (size_t i = 0; i < WORKER_CLIENTS; i++) {
        client_close(worker->clients[i]);
        worker->clients[i] = NULL;
    }
    uv_timer_stop(&worker->timer);
    worker->beating = worker->loading = false;
    if (worker->joined) {
        worker->joined = false;
        worker->hooks.on_lost(worker->hooks.context);
    }
}

static void end_for_good(struct worker *worker)
{
    disconnect(worker);
    worker->has_left = true;
    worker->shared->on_left(worker->shared);
}

static void on_client_lost(void *context, const struct error *why, enum client_loss loss)
{
    struct worker *worker = context;
    struct worker_shared *shared = worker->shared;
    struct error err = *why;
    bool is_start = !worker->has_ever_joined && worker->shard == SHARD_HUB;
    disconnect(worker);
    if (worker->service->draining) {
        end_for_good(worker);
    } else if (is_start && loss != CLIENT_EARLY) {
        endpoint_unreachable(shared->endpoint, &err);
        shared->on_failed(shared, &err);
    } else {
        if (!worker->has_complained && !is_start) {
            worker->has_complained = true;
            if (shared->complaints++ == 0) {
                log_warn("lost Redis at %s: %s; reconnecting", shared->endpoint->redis.label,
                         err.text);
            }
        }
        uv_timer_start(&worker->timer, on_connect_time, (uint64_t)worker->retry_ms, 0);
        worker->retry_ms = MIN(worker->retry_ms * 2, SLOWEST_RETRY_MS);
    }
}

void worker_call(struct worker *worker, enum worker_client client, struct call call)
{
    if (!worker->clients[client]) {
        int64_t patience_ms = worker->settings ? worker->settings->worker_timeout_ms : PATIENCE_MS;
        worker->clients[client] =
            client_open(&worker->service->loop, &worker->shared->endpoint->redis,
                        worker->prefix.text, patience_ms, on_client_lost, worker);
    }
    client_call(worker->clients[client], call);
}

static void call_main(struct worker *worker, struct call call, call_reply_fn *on_reply)
{
    call.on_reply = on_reply;
    call.context = worker;
    worker_call(worker, WORKER_MAIN, call);
}

struct str worker_key(const struct worker *worker, enum key_name key)
{
    return reply_str(reply_at(open_reply_read(worker->keys).keys, key));
}

static void on_heartbeat(void *context, redisReply **reply)
{
    struct worker *worker = context;
    struct heartbeat_reply beat = heartbeat_reply_read(*reply);
    const redisReply *retired = beat.retired;
    worker->beating = false;
    worker->beat_heard_ms = worker->beat_sent_ms;
    /* Only a heartbeat shows that the trouble is over. A mere connection could fail again at
     * once. */
    worker->retry_ms = FIRST_RETRY_MS;
    if (worker->has_complained && --worker->shared->complaints == 0) {
        log_info("Redis is back");
    }
    worker->has_complained = false;
    for (size_t i = 0; worker->shard == SHARD_HUB && i < reply_count(retired); i++) {
        log_warn("took over from the silent %.*s", STR_ARG(reply_str(reply_at(retired, i))));
    }
    worker_note_version(worker, beat.version);
    worker->hooks.on_tick(worker->hooks.context);
}

static void on_beat_time(uv_timer_t *timer)
{
    struct worker *worker = timer->data;
    if (!worker_is_trusted(worker)) {
        on_client_lost(worker, &(struct error){"no heartbeat got through in time"}, CLIENT_CUT_OFF);
        return;
    }
    uv_timer_start(timer, on_beat_time, (uint64_t)beat_ms(worker), 0);
    if (!worker->beating) {
        struct call call = {.script = &SCRIPT_HEARTBEAT};
        struct worker_shared *shared = worker->shared;
        shared->use = worker->shard == SHARD_HUB ? gauge_read(&shared->gauge) : shared->use;
        ARGS_ADD(&call.args, heartbeat, .worker = str_of(worker->id),
                 .stalled = str_of(shared->stall.text), .busy = shared->use.busy_permille,
                 .cpu = shared->use.cpu_permille, .beat_ms = beat_ms(worker));
        worker->beating = true;
        worker->beat_sent_ms = service_now_ms();
        call_main(worker, call, on_heartbeat);
    }
}

static void on_settings(void *context, redisReply **reply)
{
    struct worker *worker = context;
    struct error err;
    struct settings *settings = stored_settings_read(*reply, &worker->version, &err);
    if (!settings) {
        on_client_lost(worker, &err, CLIENT_REFUSED);
        return;
    }
    bool is_hastier =
        worker->joined && settings->worker_timeout_ms < worker->settings->worker_timeout_ms;
    settings_release(worker->settings);
    struct str document = read_settings_reply_read(*reply).document;
    worker->settings = settings;
    worker->document_digest = XXH3_64bits(document.ptr, document.len);
    worker->loads++;
    worker->loading = false;
    if (is_hastier) {
        /* Redis counted the last heartbeat under the earlier, longer timeout. */
        worker->beat_heard_ms = service_now_ms();
    }
    if (!worker->joined || is_hastier) {
        uv_timer_start(&worker->timer, on_beat_time, (uint64_t)beat_ms(worker), 0);
    }
    worker->joined = worker->has_ever_joined = true;
    worker->hooks.on_tick(worker->hooks.context);
}

static void load_settings(struct worker *worker)
{
    worker->loading = true;
    call_main(worker, (struct call){.script = &SCRIPT_READ_SETTINGS}, on_settings);
}

void worker_note_version(struct worker *worker, int64_t version)
{
    if (version != worker->version && !worker->loading) {
        load_settings(worker);
    }
}

static void on_join(void *context, redisReply **reply)
{
    struct worker *worker = context;
    struct str policy = join_reply_read(*reply).eviction_policy;
    bool drops_jobs = str_starts(policy, "allkeys");
    if (!worker->shared->has_warned_of_eviction && (drops_jobs || str_starts(policy, "volatile"))) {
        worker->shared->has_warned_of_eviction = true;
        log_warn("Redis's maxmemory-policy is %.*s, which drops %s when it is full; set it to "
                 "noeviction",
                 STR_ARG(policy), drops_jobs ? "jobs" : "cookies, replies and politeness limits");
    }
    worker->created = join_reply_read(*reply).created;
    memcpy(worker->earlier_id, worker->id, sizeof worker->id);
    load_settings(worker);
}

static void on_open(void *context, redisReply **reply)
{
    struct worker *worker = context;
    freeReplyObject(worker->keys);
    worker->keys = *reply;
    *reply = NULL;
    struct worker_shared *shared = worker->shared;
    if (worker->shard == SHARD_HUB &&
        !shared->on_shards(shared, (size_t)open_reply_read(worker->keys).shards)) {
        return;
    }
    if (shared->shards && !worker->relay) {
        worker->relay = relay_open(&worker->service->loop, shared->endpoint, worker->prefix.text,
                                   worker_key(worker, KEY_RELAY_WAKE));
    }

    uint64_t random = uv_hrtime();
    uv_random(NULL, NULL, &random, sizeof random, 0, NULL);
    snprintf(worker->id, sizeof worker->id, "%016" PRIx64, random);
    struct call call = {.script = &SCRIPT_JOIN};
    char *process = worker_process_name(getpid());
    ARGS_ADD(&call.args, join, .worker = str_of(worker->id),
             .earlier_worker = str_of(worker->earlier_id), .role = str_of(shared->role),
             .process = str_of(process), .capacity = shared->capacity, .created = worker->created);
    free(process);
    worker->beat_heard_ms = service_now_ms();
    call_main(worker, call, on_join);
}

static void on_connect_time(uv_timer_t *timer)
{
    struct worker *worker = timer->data;
    call_main(worker, stored_settings_open_shard_call(worker->shard, worker->shared->shards),
              on_open);
}

void worker_start(struct worker *worker, struct worker_shared *shared, size_t shard)
{
    *worker = (struct worker){.shared = shared,
                              .service = shared->service,
                              .shard = shard,
                              .prefix = shard_prefix(shared->endpoint, shard, shared->shards),
                              .retry_ms = FIRST_RETRY_MS};
    uv_timer_init(&shared->service->loop, &worker->timer);
    worker->timer.data = worker;
    uv_timer_start(&worker->timer, on_connect_time, 0, 0);
}

static void on_retired(void *context, redisReply **reply)
{
    (void)reply;
    end_for_good(context);
}

void worker_leave(struct worker *worker)
{
    if (!worker->joined) {
        end_for_good(worker);
    } else if (!worker->leaving) {
        struct call call = {.script = &SCRIPT_RETIRE};
        ARGS_ADD(&call.args, retire, .which = str_of(worker->id));
        worker->leaving = true;
        call_main(worker, call, on_retired);
    }
}

void worker_clear(struct worker *worker)
{
    disconnect(worker);
    uv_close((uv_handle_t *)&worker->timer, NULL);
    relay_close(worker->relay);
    freeReplyObject(worker->keys);
    settings_release(worker->settings);
}

char *worker_process_name(int pid)
{
    char machine[UV_MAXHOSTNAMESIZE] = "";
    uv_os_gethostname(machine, &(size_t){sizeof machine});
    return mem_printf("%d@%s", pid, machine);
}
