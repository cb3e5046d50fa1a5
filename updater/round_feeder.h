/* The work on a round that needs the store: counting its pages, and making their jobs. It also
 * hands on the other kinds of a round_work. */
#pragma once

#include "common/queue/stage/round_runner.h"
#include "common/store/store.h"

/* Zeroed but for the first two, it is ready. It has a connection of its own, opened when needed. */
struct round_feeder {
    const char *location, *crawl_name;
    struct store *store;
};

/* A round_work_fn, whose context is the feeder. */
bool round_feeder_work(void *context, struct round_work *work, struct error *err);

void round_feeder_clear(struct round_feeder *feeder);
