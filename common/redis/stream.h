/* A stream of bytes to Redis, on a libuv loop, with hiredis reading the replies.
 *
 * hiredis's own asynchronous context is not used: the libuv adapter of version 0.14 stays silent
 * when a connection is refused or reset, and it has no timeout. */
#pragma once

#include <uv.h>

#include "common/redis/command.h"
#include "common/redis/redis_url.h"

struct stream;

struct stream_hooks {
    void (*on_open)(void *context);
    void (*on_reply)(void *context, redisReply *reply); /* to be freed with freeReplyObject() */
    void (*on_lost)(void *context, const char *why);    /* the owner must then close it */
    void *context;
};

/* Connects to `server`, or to the url's Unix socket if it has one. No hook is called from within
 * any of these functions, or after stream_close(). */
struct stream *stream_open(uv_loop_t *loop, const struct redis_url *url,
                           const struct server *server, struct stream_hooks hooks);
void stream_close(struct stream *stream);

/* The stream must be open. What `parts` point to must stay until the reply has come or the stream
 * is closed. */
void stream_send(struct stream *stream, const struct str *parts, size_t count);

/* Counts the stream as lost after `patience_ms` in which no byte arrives; 0 stops the watch. */
void stream_expect(struct stream *stream, int64_t patience_ms);
