#include "common/queue/stage/stage.h"

#include "common/queue/stage/claimer.h"

static struct worker_hooks on_worker(void *context, struct worker *worker)
{
    struct stage *stage = context;
    if (worker->shard == SHARD_HUB) {
        stage->runner = (struct round_runner){.worker = worker,
                                              .work = stage->hooks.work_on_round,
                                              .context = stage->hooks.round_context};
    }
    return claimer_add(stage, worker);
}

static void on_drain(void *context)
{
    struct stage *stage = context;
    for (size_t i = 0; i < stage->count; i++) {
        claimer_drain(stage->claimers[i]);
    }
}

int stage_run(enum stage_name name, const struct endpoint *endpoint, struct stage_hooks hooks)
{
    struct stage stage = {.name = name, .hooks = hooks};
    service_init(&stage.service, on_drain, &stage);
    work_thread_open(&stage.thread, &stage.service.loop);
    worker_group_start(&stage.group, &stage.service, endpoint,
                       name == STAGE_PARSE ? "parse" : "update", on_worker, &stage);
    service_run(&stage.service);

    worker_group_stop(&stage.group);
    for (size_t i = 0; i < stage.count; i++) {
        claimer_close(stage.claimers[i]);
    }
    work_thread_close(&stage.thread);
    service_clear(&stage.service);
    for (size_t i = 0; i < stage.count; i++) {
        free(stage.claimers[i]);
    }
    worker_group_clear(&stage.group);
    buf_clear(&stage.full_sites);
    return stage.group.exit_code;
}
