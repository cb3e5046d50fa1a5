#include "common/queue/fleet/worker_group.h"

#include "common/core/base/mem.h"

static void add_worker(struct worker_group *group)
{
    struct worker *worker = mem_new(sizeof *worker);
    worker_start(worker, &group->shared, group->count);
    group->workers[group->count++] = worker;
    worker->hooks = group->on_worker(group->context, worker);
}

static struct worker_group *group_of(struct worker_shared *shared)
{
    return CONTAINER_OF(shared, struct worker_group, shared);
}

static void on_failed(struct worker_shared *shared, const struct error *err)
{
    group_of(shared)->exit_code = exit_failed(err);
    service_stop(shared->service);
}

static bool on_shards(struct worker_shared *shared, size_t shards)
{
    struct worker_group *group = group_of(shared);
    if ((shared->shards && shards != shared->shards) || shards > SETTINGS_MOST_SHARDS) {
        on_failed(shared, &(struct error){"the crawl has been made anew with another number of "
                                          "shards; start this daemon again"});
        return false;
    }
    shared->shards = shards;
    while (group->count <= shards && !shared->service->draining) {
        add_worker(group);
    }
    return true;
}

static void on_left(struct worker_shared *shared)
{
    const struct worker_group *group = group_of(shared);
    for (size_t i = 0; i < group->count; i++) {
        if (!group->workers[i]->has_left) {
            return;
        }
    }
    service_stop(shared->service);
}

void worker_group_start(struct worker_group *group, struct service *service,
                        const struct endpoint *endpoint, const char *role,
                        worker_group_fn *on_worker, void *context)
{
    *group = (struct worker_group){.on_worker = on_worker, .context = context};
    group->shared = (struct worker_shared){.service = service,
                                           .endpoint = endpoint,
                                           .role = role,
                                           .on_shards = on_shards,
                                           .on_failed = on_failed,
                                           .on_left = on_left};
    capture_ring_open(&group->shared.ring, endpoint);
    gauge_read(&group->shared.gauge);
    add_worker(group);
}

void worker_group_stop(struct worker_group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        worker_clear(group->workers[i]);
    }
}

void worker_group_clear(struct worker_group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        free(group->workers[i]);
    }
    if (group->count) {
        capture_ring_close(&group->shared.ring);
    }
}
