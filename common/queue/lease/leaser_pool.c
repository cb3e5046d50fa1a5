#include "common/queue/lease/leaser_pool.h"

#include <sys/param.h>

#include "common/queue/fleet/event_log.h"

/* The leasers get the room in rotation. Otherwise the shard whose request has just ended would
 * always take the free connection again. */
static void on_prepare(uv_prepare_t *prepare)
{
    struct leaser_pool *pool = prepare->data;
    size_t first = pool->next;
    int64_t eager = 0;
    for (size_t i = 0; i < pool->count; i++) {
        leaser_report_writes(pool->leasers[i]);
        eager += leaser_is_eager(pool->leasers[i]);
    }
    for (size_t i = 0; i < pool->count && eager > 0; i++) {
        size_t index = (first + i) % pool->count;
        if (leaser_is_eager(pool->leasers[index])) {
            int64_t room = MAX(leaser_shared_room(&pool->shared) - pool->shared.promised, 0);
            pool->next = room > 0 ? index + 1 : pool->next;
            leaser_offer_turn(pool->leasers[index], (room + eager - 1) / eager);
            eager--;
        }
    }
}

void leaser_pool_init(struct leaser_pool *pool, struct service *service, int64_t capacity)
{
    *pool = (struct leaser_pool){.shared = {.service = service, .capacity = capacity}};
    uv_prepare_init(&service->loop, &pool->prepare);
    pool->prepare.data = pool;
    uv_prepare_start(&pool->prepare, on_prepare);
}

void leaser_pool_add(struct leaser_pool *pool, struct leaser *leaser, struct worker *worker,
                     struct leaser_hooks hooks)
{
    leaser_init(leaser, &pool->shared, worker, hooks);
    pool->leasers[pool->count++] = leaser;
}

void leaser_pool_clear(struct leaser_pool *pool)
{
    for (size_t i = 0; i < pool->count; i++) {
        leaser_clear(pool->leasers[i]);
    }
    log_quota_close(&pool->shared.quota, EVENT_LOG_SITE_TOPIC);
    uv_close((uv_handle_t *)&pool->prepare, NULL);
}
