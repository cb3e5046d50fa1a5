/* A libpq connection on which nothing waits for ever, and whose errors are one line. */
#pragma once

#include <libpq-fe.h>

#include "common/store/backend.h"

/* How long a server may be silent when it has been asked for little. */
#define PQ_SILENCE_MS 5000

/* `url` without its password and options, for free(); NULL if it is malformed. */
char *pq_name(const char *url, struct error *err);

/* For PQfinish(); NULL on failure. */
PGconn *pq_connect(const char *url, struct error *err);

/* False if `conn` is NULL, was left in mid-query or in a transaction, or has been hung up on. */
bool pq_is_ready(PGconn *conn);

/* Sees through the query that a PQsend function has just begun, or reports why that failed.
 * `on_row` may be NULL; it is given the rows of every statement. */
bool pq_finish_query(PGconn *conn, int silence_ms, backend_on_row *on_row, void *ctx,
                     struct error *err);

/* Sends statements that have no parameters, and sees them through. */
bool pq_run(PGconn *conn, const char *sql, backend_on_row *on_row, void *ctx, struct error *err);

/* Runs the statements in one round trip, up to the first that fails. Their cells come in the binary
 * format. After a failure the connection is of no further use. */
bool pq_run_all(PGconn *conn, const struct backend_statement *statements, size_t count,
                int silence_ms, struct error *err);

/* A one-dimensional array of text or bytea in the binary format, which needs no escaping. */
void pq_array_begin(struct buf *array, bool is_bytea, size_t count);
void pq_array_add(struct buf *array, struct str element);
