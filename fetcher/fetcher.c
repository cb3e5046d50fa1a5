#include "fetcher/fetcher.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/io/log.h"
#include "common/queue/fleet/worker_group.h"
#include "common/queue/lease/leaser_pool.h"
#include "fetcher/http/multi.h"
#include "fetcher/task.h"

enum {
    OTHER_FILES = 64,
    FILES_PER_SHARD = 8
};

const struct flag FETCHER_FLAGS[] = {
    {"files", 0, "DIR", "where files are saved (files, in a crawl's folder)", true},
    {0},
};

/* The part of a fetcher that works on one shard. */
struct fetcher_shard {
    struct leaser leaser;
    struct tasks tasks;
};

struct fetcher {
    struct service service;
    uv_timer_t drain_notice;
    struct worker_group group;
    struct leaser_pool pool;
    struct http *http;
    struct downloads downloads;
    struct robots_cache robots_cache;
    struct fetcher_shard shards[1 + SETTINGS_MOST_SHARDS];
    size_t shard_count;
};

static void leave_if_drained(struct fetcher_shard *shard)
{
    struct worker *worker = shard->tasks.worker;
    if (worker->service->draining && (!worker->joined || leaser_is_idle(&shard->leaser))) {
        worker_leave(worker);
    }
}

static void on_still_draining(uv_timer_t *timer)
{
    const struct fetcher *fetcher = timer->data;
    if (fetcher->pool.shared.outstanding > 0) {
        log_info("draining the %" PRId64 " in flight; a second signal stops at once",
                 fetcher->pool.shared.outstanding);
    }
}

static void on_drain(void *context)
{
    struct fetcher *fetcher = context;
    uv_update_time(&fetcher->service.loop);
    uv_timer_start(&fetcher->drain_notice, on_still_draining, SERVICE_SAME_SIGNAL_MS + 2, 0);
    for (size_t i = 0; i < fetcher->shard_count; i++) {
        tasks_drain(&fetcher->shards[i].tasks);
        leave_if_drained(&fetcher->shards[i]);
    }
}

static void on_lease(void *context, const struct lease *lease)
{
    tasks_start(&((struct fetcher_shard *)context)->tasks, lease);
}

static void on_turn(void *context)
{
    struct fetcher_shard *shard = context;
    http_set_unsent_bytes(shard->tasks.http, shard->leaser.shared->unsent_bytes);
    leave_if_drained(shard);
}

static void on_tick(void *context)
{
    struct fetcher_shard *shard = context;
    hours_refresh(&shard->tasks.hours, &shard->leaser, shard->tasks.worker);
    leaser_on_tick(&shard->leaser);
    if (shard->tasks.worker->service->draining) {
        tasks_drain(&shard->tasks);
    }
}

static void on_lost(void *context)
{
    struct fetcher_shard *shard = context;
    tasks_abandon(&shard->tasks);
    hours_clear(&shard->tasks.hours);
    leaser_on_lost(&shard->leaser);
}

static struct worker_hooks on_worker(void *context, struct worker *worker)
{
    struct fetcher *fetcher = context;
    struct fetcher_shard *shard = &fetcher->shards[fetcher->shard_count++];
    shard->tasks = (struct tasks){.worker = worker,
                                  .leaser = &shard->leaser,
                                  .http = fetcher->http,
                                  .downloads = &fetcher->downloads,
                                  .robots_cache = &fetcher->robots_cache,
                                  .is_verbose = log_is_verbose("fetcher")};
    leaser_pool_add(&fetcher->pool, &shard->leaser, worker,
                    (struct leaser_hooks){on_lease, on_turn, shard});
    return (struct worker_hooks){on_tick, on_lost, shard};
}

/* Raises the limit on open files. If it is still too low, gives up idle connections first, down to
 * half as many as those in flight, and then some of both. */
static void fit_to_file_limit(struct network *network, int64_t other_files)
{
    int64_t wanted = network->connections;
    int64_t needed = multi_set_files_needed(wanted, wanted / 2) + other_files;
    /* Each request may have a file to write, too. */
    int64_t limit =
        service_raise_file_limit(multi_set_files_needed(wanted, wanted) + wanted + other_files);
    network->idle_connections = wanted;
    while (network->connections > 1 &&
           multi_set_files_needed(network->connections, network->idle_connections) + other_files >
               limit) {
        network->connections -= --network->idle_connections < network->connections / 2;
    }
    if (network->connections < wanted) {
        log_warn("%" PRId64 " connections need %" PRId64 " open files, and the limit cannot be "
                 "raised past %" PRId64 "; using %" PRId64 ". Raise ulimit -Hn or LimitNOFILE",
                 wanted, needed, limit, network->connections);
    }
}

static int serve(struct fetcher *fetcher, const struct endpoint *endpoint, int64_t connections)
{
    leaser_pool_init(&fetcher->pool, &fetcher->service, connections);
    worker_group_start(&fetcher->group, &fetcher->service, endpoint, "fetch", on_worker, fetcher);
    fetcher->group.shared.capacity = connections;
    uv_timer_init(&fetcher->service.loop, &fetcher->drain_notice);
    fetcher->drain_notice.data = fetcher;
    service_run(&fetcher->service);
    uv_close((uv_handle_t *)&fetcher->drain_notice, NULL);
    worker_group_stop(&fetcher->group);
    leaser_pool_clear(&fetcher->pool);
    robots_cache_clear(&fetcher->robots_cache);
    http_free(fetcher->http);
    return fetcher->group.exit_code;
}

int fetcher_run(const struct endpoint *endpoint, struct network *network, const char *files)
{
    struct fetcher *fetcher = mem_new(sizeof *fetcher);
    struct error err;
    bool has_shards = endpoint->redis.kind == REDIS_URL_CLUSTER;
    fit_to_file_limit(network, OTHER_FILES + has_shards * SETTINGS_MOST_SHARDS * FILES_PER_SHARD);
    service_init(&fetcher->service, on_drain, fetcher);
    downloads_init(&fetcher->downloads, &fetcher->service.loop, files);
    fetcher->http = http_new(&fetcher->service.loop, network, &err);
    int code = fetcher->http ? serve(fetcher, endpoint, network->connections) : exit_usage(&err);
    service_clear(&fetcher->service);
    downloads_clear(&fetcher->downloads);
    worker_group_clear(&fetcher->group);
    free(fetcher);
    return code;
}
