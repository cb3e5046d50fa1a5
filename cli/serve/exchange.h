/* One HTTP request and its answer. A route's handler gets it with the whole body, and either
 * answers it or defers the answer. */
#pragma once

#include <microhttpd.h>
#include <uv.h>

#include "common/core/base/buf.h"

struct exchange;

/* What the exchanges of one server share. */
struct exchange_pool {
    uv_loop_t *loop;
    size_t count, body_bytes;
    void (*on_change)(struct exchange_pool *pool); /* libmicrohttpd has work to do */
};

/* For handlers. After an answer or a failure the exchange must not be used again. */

struct str exchange_body(const struct exchange *exchange);

/* Absent if the request has no such header. */
struct str exchange_header(const struct exchange *exchange, const char *name);

/* A parameter of the query, decoded; or absent. */
struct str exchange_query(const struct exchange *exchange, const char *name);

/* Adds a header to the answer that is to come. */
void exchange_add_header(struct exchange *exchange, const char *name, const char *value);

/* Takes `body`, which is JSON for the second. */
void exchange_answer(struct exchange *exchange, unsigned status, const char *type,
                     struct buf *body);
void exchange_answer_json(struct exchange *exchange, unsigned status, struct buf *body);

/* Answers {"error": one stable word, "error_detail": a sentence}, even in the midst of a body. */
void exchange_fail(struct exchange *exchange, unsigned status, const char *word,
                   const char *detail);

/* A 503 that invites the client to try again. */
void exchange_fail_unavailable(struct exchange *exchange, const char *detail);

/* Frees the body and keeps the client waiting. If it leaves, or gets a 504 after `deadline_ms`,
 * on_gone(context) is called, and the exchange must not be used again. A second call
 * replaces the deadline and the callback. */
void exchange_defer(struct exchange *exchange, int64_t deadline_ms, void (*on_gone)(void *context),
                    void *context);

/* For the server. */

struct exchange *exchange_new(struct exchange_pool *pool, struct MHD_Connection *connection);
void exchange_free(struct exchange *exchange);

/* Lets the request go on to handle(context, exchange), if its body has at most `most_bytes`. */
typedef void exchange_fn(void *context, struct exchange *exchange);
void exchange_accept(struct exchange *exchange, size_t most_bytes, exchange_fn *handle,
                     void *context);

/* Each of libmicrohttpd's calls after the first: with a piece of the body, or with nothing. */
enum MHD_Result exchange_advance(struct exchange *exchange, struct str piece);
