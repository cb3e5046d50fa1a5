/* One connection to one server: commands go out in order, and each comes back with its reply. */
#pragma once

#include <sys/queue.h>
#include <uv.h>

#include "common/redis/call.h"
#include "common/redis/redis_url.h"

/* A call on its way to Redis and back. */
struct redis_request {
    STAILQ_ENTRY(redis_request) queue;
    struct call call;
    struct buf bytes;
    unsigned slot;
    bool is_transaction;
    bool is_internal;              /* nobody waits for it, and it is reported only if it fails */
    struct redis_request *awaited; /* owned: the request whose replication this one checks */
    int64_t first_refused_ms;
    int replies_due;
    redisReply *reply; /* the first error, or else the latest */
};

STAILQ_HEAD(redis_request_queue, redis_request);

/* As command_seal_words() takes them. */
struct redis_request *redis_request_of_words(const char *first, const char *second,
                                             const char *third);
void redis_request_free(struct redis_request *request);
void redis_request_free_all(struct redis_request_queue *requests);

struct connection;

struct connection_hooks {
    void (*on_answer)(void *context, struct connection *connection,
                      struct redis_request *request); /* takes it */
    void (*on_lost)(void *context, struct connection *connection,
                    const char *why); /* close it then */
    void *context;
};

struct connection {
    /* To read. */
    struct server server;
    bool is_open; /* until then, nothing has been sent */
    struct redis_request_queue requests;

    /* For the owner. */
    LIST_ENTRY(connection) siblings;
    size_t slots;

    /* Private. */
    struct stream *stream;
    struct connection_hooks hooks;
    int64_t patience_ms;
};

/* It logs in and selects the database. Requests may be sent at once. */
struct connection *connection_open(uv_loop_t *loop, const struct redis_url *url,
                                   const struct server *server, int64_t patience_ms,
                                   struct connection_hooks hooks);

/* Adds the unanswered requests, except internal ones, to `unanswered`; with NULL it frees them. */
void connection_close(struct connection *connection, struct redis_request_queue *unanswered);

/* Takes the request. */
void connection_send(struct connection *connection, struct redis_request *request);
void connection_send_internal(struct connection *connection, const char *first, const char *second,
                              const char *third);
