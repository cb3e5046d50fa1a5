#include "common/redis/connection.h"

#include "common/core/base/mem.h"
#include "common/redis/stream.h"

struct redis_request *redis_request_of_words(const char *first, const char *second,
                                             const char *third)
{
    struct redis_request *request = mem_new(sizeof *request);
    command_seal_words(&request->bytes, first, second, third);
    return request;
}

void redis_request_free(struct redis_request *request)
{
    while (request) {
        struct redis_request *awaited = request->awaited;
        freeReplyObject(request->reply);
        buf_clear(&request->bytes);
        mset_clear(&request->call.mset);
        free(request);
        request = awaited;
    }
}

void redis_request_free_all(struct redis_request_queue *requests)
{
    for (struct redis_request *next, *request = STAILQ_FIRST(requests); request; request = next) {
        next = STAILQ_NEXT(request, queue);
        redis_request_free(request);
    }
    STAILQ_INIT(requests);
}

static void write_request(struct connection *connection, struct redis_request *request)
{
    struct str bytes = buf_str(&request->bytes);
    if (!request->is_transaction) {
        stream_send(connection->stream, &bytes, 1);
        return;
    }
    size_t count;
    struct str *parts = mset_lay_out(&request->call.mset, bytes, &count);
    stream_send(connection->stream, parts, count);
    free(parts);
}

static void watch_first(struct connection *connection)
{
    const struct redis_request *first = STAILQ_FIRST(&connection->requests);
    int64_t block_ms = first && connection->is_open ? first->call.block_ms : 0;
    stream_expect(connection->stream, first ? connection->patience_ms + block_ms : 0);
}

void connection_send(struct connection *connection, struct redis_request *request)
{
    bool was_idle = STAILQ_EMPTY(&connection->requests);
    freeReplyObject(request->reply);
    request->reply = NULL;
    request->replies_due = request->is_transaction ? 4 : 1;
    STAILQ_INSERT_TAIL(&connection->requests, request, queue);
    if (connection->is_open) {
        write_request(connection, request);
    }
    if (was_idle) {
        watch_first(connection);
    }
}

void connection_send_internal(struct connection *connection, const char *first, const char *second,
                              const char *third)
{
    struct redis_request *request = redis_request_of_words(first, second, third);
    request->is_internal = true;
    connection_send(connection, request);
}

/* Of a transaction's replies, the script's is the one that matters. */
static void unwrap_transaction(struct redis_request *request)
{
    redisReply *both = request->reply;
    if (request->is_transaction && reply_count(both) == 2) {
        request->reply = both->element[1];
        both->element[1] = NULL;
        freeReplyObject(both);
    }
}

static void on_stream_lost(void *context, const char *why)
{
    struct connection *connection = context;
    connection->hooks.on_lost(connection->hooks.context, connection, why);
}

static void on_stream_reply(void *context, redisReply *reply)
{
    struct connection *connection = context;
    struct redis_request *request = STAILQ_FIRST(&connection->requests);
    if (!request) {
        freeReplyObject(reply);
        on_stream_lost(connection, "it sent a reply that nobody asked for");
        return;
    }
    bool keep_earlier = reply_is_error(request->reply, "");
    freeReplyObject(keep_earlier ? reply : request->reply);
    request->reply = keep_earlier ? request->reply : reply;
    if (--request->replies_due > 0) {
        return;
    }
    STAILQ_REMOVE_HEAD(&connection->requests, queue);
    watch_first(connection);
    unwrap_transaction(request);
    if (request->is_internal && !reply_is_error(request->reply, "")) {
        redis_request_free(request);
    } else {
        connection->hooks.on_answer(connection->hooks.context, connection, request);
    }
}

static void on_stream_open(void *context)
{
    struct connection *connection = context;
    struct redis_request *request;
    connection->is_open = true;
    watch_first(connection);
    STAILQ_FOREACH (request, &connection->requests, queue) {
        write_request(connection, request);
    }
}

struct connection *connection_open(uv_loop_t *loop, const struct redis_url *url,
                                   const struct server *server, int64_t patience_ms,
                                   struct connection_hooks hooks)
{
    struct connection *connection = mem_new(sizeof *connection);
    *connection =
        (struct connection){.server = *server, .hooks = hooks, .patience_ms = patience_ms};
    STAILQ_INIT(&connection->requests);
    connection->stream = stream_open(
        loop, url, server,
        (struct stream_hooks){on_stream_open, on_stream_reply, on_stream_lost, connection});
    if (url->login.password) {
        connection_send_internal(connection, "AUTH", url->login.user, url->login.password);
    }
    if (url->database) {
        char *number = mem_printf("%d", (int)url->database);
        connection_send_internal(connection, "SELECT", number, NULL);
        free(number);
    }
    return connection;
}

void connection_close(struct connection *connection, struct redis_request_queue *unanswered)
{
    stream_close(connection->stream);
    for (struct redis_request *next, *request = STAILQ_FIRST(&connection->requests); request;
         request = next) {
        next = STAILQ_NEXT(request, queue);
        if (unanswered && !request->is_internal) {
            STAILQ_INSERT_TAIL(unanswered, request, queue);
        } else {
            redis_request_free(request);
        }
    }
    free(connection);
}
