/* The results that a fetcher has for one shard's parsers. Each is kept until Redis has room for
 * it. */
#pragma once

#include <sys/queue.h>

#include "common/core/job/stage_job.h"
#include "common/queue/fleet/worker.h"
#include "common/queue/lease/lease_result.h"
#include "common/queue/scripts.h"

struct deliveries {
    STAILQ_HEAD(, delivery) all;
    size_t chosen;        /* how many of the first go in this turn */
    int64_t weight;       /* of all, as the backlog counts it */
    size_t *unsent_bytes; /* a total to which their captures' sizes are added */
};

void deliveries_init(struct deliveries *deliveries, size_t *unsent_bytes);

/* Takes `capture`, and sets its name in `stage_job`. A capture that can be fetched again may go to
 * the worker's ring. `room` is what the backlog last had. */
void deliveries_add(struct deliveries *deliveries, struct worker *worker, int64_t room,
                    const struct lease_result *lease_result, struct stage_job *stage_job,
                    struct buf *capture);

/* Frees the first `count` deliveries, or all if there are fewer. */
void deliveries_drop(struct deliveries *deliveries, size_t count);

/* The room in the backlog that the first one needs; 0 if there is none. */
int64_t deliveries_first_weight(const struct deliveries *deliveries);

/* Chooses the first deliveries that fit in `room` and in one turn. If the next did not fit in
 * `room`, returns the room that it needs, and otherwise 0. */
int64_t deliveries_choose(struct deliveries *deliveries, int64_t room);

/* Adds the chosen deliveries to a call of fetcher_turn.lua: their steps, and in its MSET their jobs
 * and captures. */
void deliveries_add_to_call(struct deliveries *deliveries, struct worker *worker,
                            struct call *call);
