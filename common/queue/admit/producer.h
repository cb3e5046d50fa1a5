/* Pushes jobs to the inbox and waits for their replies, on a libuv loop, over two connections
 * however many are waiting. After any trouble it connects again, with backoff. */
#pragma once

#include <uv.h>

#include "common/core/job/job.h"
#include "common/core/settings/settings.h"
#include "common/queue/endpoint.h"

struct producer;

/* One push, from its start until its result. */
struct producer_order;

/* Valid during the callback that is given it. */
struct producer_result {
    const char *failure; /* NULL on success */
    size_t queued;       /* the jobs that Redis is known to have taken */
    struct str record;   /* for producer_ask() */
};

/* Called once for an order, which then no longer exists; never from within the functions here. */
typedef void producer_fn(void *context, const struct producer_result *result);

/* `endpoint` must outlive the producer. Closing abandons every order; NULL is fine. */
struct producer *producer_open(uv_loop_t *loop, const struct endpoint *endpoint);
void producer_close(struct producer *producer);

/* Returns why Redis cannot be used now, or NULL. Orders may be placed only while it is NULL. */
const char *producer_outage(const struct producer *producer);

/* Pushes jobs, one a line. It takes `lines`. */
struct producer_order *producer_push(struct producer *producer, struct buf *lines,
                                     producer_fn *on_result, void *context);

/* Pushes a compact JSON job that has no reply_to, and waits for its record. It takes `job`. */
struct producer_order *producer_ask(struct producer *producer, struct buf *job,
                                    producer_fn *on_result, void *context);

/* The same for a page's request in a renderer, which goes straight to its site's queue. It gives
 * `job` its reply_to. This order may be placed during an outage too, and then fails. */
struct producer_order *producer_ask_resource(struct producer *producer, struct job *job,
                                             const struct settings *settings, size_t shards,
                                             producer_fn *on_result, void *context);

/* Gives up on the result. Jobs that were pushed still run, and a reply is dropped. */
void producer_abandon(struct producer_order *order);
