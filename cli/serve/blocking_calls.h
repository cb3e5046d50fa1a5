/* Answers requests whose work blocks on Redis or the store. They run off the loop, one at a time
 * and in order, on one connection that is opened when needed. */
#pragma once

#include "cli/serve/exchange.h"
#include "common/queue/control/control.h"

struct blocking_call_input {
    struct control *control;
    const char *store_location; /* or NULL */
    const char *argument;
};

struct blocking_call_kind {
    /* Runs on another thread. A failure while Redis still answers is blamed on the request. */
    bool (*run)(const struct blocking_call_input *input, struct buf *answer, struct error *err);
    const char *content_type;
};

struct blocking_calls;

/* `endpoint` and `store_location`, which may be NULL, must outlive it. */
struct blocking_calls *blocking_calls_open(uv_loop_t *loop, const struct endpoint *endpoint,
                                           const char *store_location, int64_t deadline_ms);

/* Takes over the exchange. `argument` is copied. */
void blocking_calls_add(struct blocking_calls *calls, struct exchange *exchange,
                        const struct blocking_call_kind *kind, struct str argument);

/* No caller may be waiting. The memory is freed once the loop has seen the last call end. */
void blocking_calls_close(struct blocking_calls *calls);
