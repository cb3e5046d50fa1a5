/* Answers requests whose work blocks on Redis or the store. They run off the loop, one at a time
 * and in order, on one connection to Redis that is opened when needed. */
#pragma once

#include "cli/serve/exchange.h"
#include "common/queue/control/control.h"

struct blocking_call_input {
    struct control *control;    /* open unless the kind `only_reads_store` */
    const char *store_location; /* or NULL */
    const char *argument;
};

enum blocking_call_end {
    BLOCKING_CALL_DONE,
    BLOCKING_CALL_FAILED, /* the request's fault, unless Redis no longer answers */
    BLOCKING_CALL_NOT_FOUND,
    BLOCKING_CALL_STORE_FAILED, /* an answer, if it has made one, is the body of the 503 */
};

struct blocking_call_kind {
    /* Runs on another thread. */
    enum blocking_call_end (*run)(const struct blocking_call_input *input, struct buf *answer,
                                  struct error *err);
    const char *content_type;
    bool only_reads_store;
};

#define BLOCKING_CALL_JSON "application/json"

/* For a kind's run(): takes `json`, which is NULL after a failure, and appends it to `answer`. */
enum blocking_call_end blocking_call_add_json(struct buf *answer, json_t *json);

struct blocking_calls;

/* `endpoint` and `store_location`, which may be NULL, must outlive it. */
struct blocking_calls *blocking_calls_open(uv_loop_t *loop, const struct endpoint *endpoint,
                                           const char *store_location, int64_t deadline_ms);

/* Takes over the exchange. `argument` is copied. */
void blocking_calls_add(struct blocking_calls *calls, struct exchange *exchange,
                        const struct blocking_call_kind *kind, struct str argument);

/* No caller may be waiting. The memory is freed once the loop has seen the last call end. */
void blocking_calls_close(struct blocking_calls *calls);
