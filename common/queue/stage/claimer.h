/* A parser's or updater's loop on one shard: BLPOP, claim a batch, get its captures, have it worked
 * on, and finish it in Redis. For stage.c. */
#pragma once

#include "common/io/log.h"
#include "common/io/work_thread.h"
#include "common/queue/fleet/worker_group.h"
#include "common/queue/stage/stage_batch.h"

/* What a daemon's claimers share. They take turns at one thread. */
struct stage {
    enum stage_name name;
    struct stage_hooks hooks;
    struct service service;
    struct worker_group group;
    struct round_runner runner;
    struct claimer *claimers[1 + SETTINGS_MOST_SHARDS];
    size_t count, next;
    struct work_thread thread;
    struct claimer *working;
    uint64_t cache_epoch;  /* times that a worker has loaded settings or been lost */
    struct buf full_sites; /* for the next batch */
    struct log_quota notice_quotas[STAGE_NOTICE_COUNT];
};

/* Adds a claimer to the stage, and returns the hooks for its worker. */
struct worker_hooks claimer_add(struct stage *stage, struct worker *worker);

void claimer_drain(struct claimer *claimer);

/* The caller frees the claimer once the service has been cleared. */
void claimer_close(struct claimer *claimer);
