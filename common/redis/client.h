/* A client of Redis, be that one server, a master under sentinels or a cluster. Each call gets its
 * reply. A call that has to be sent again may be overtaken by later ones. */
#pragma once

#include <uv.h>

#include "common/redis/call.h"
#include "common/redis/redis_url.h"

/* An error reply that begins so comes from a script, and the rest is a message for the user. */
#define CLIENT_SCRIPT_REFUSAL "REFUSED "

/* An error reply that begins so says that the keys under the prefix that follows are in an older
 * format. The client then runs the library's `migration` there, and makes the call again. */
#define CLIENT_SCRIPT_OUTDATED "OUTDATED "

struct client;

enum client_loss {
    CLIENT_CUT_OFF, /* Redis cannot be reached, or has gone */
    CLIENT_EARLY,   /* it is still loading, busy, or failing over */
    CLIENT_REFUSED, /* it answered with any other error */
};

/* After on_lost() no call is answered, and the owner must close the client. */
typedef void client_lost_fn(void *context, const struct error *why, enum client_loss loss);

/* `prefix` is that of the keys which calls use unless they name another. Calls may be made at once.
 * `url` must outlive the client. */
struct client *client_open(uv_loop_t *loop, const struct redis_url *url, const char *prefix,
                           int64_t patience_ms, client_lost_fn *on_lost, void *context);

/* Calls that are still open are dropped unanswered. NULL is fine. */
void client_close(struct client *client);

/* Takes the call's commands. A library that Redis lacks is loaded, and the call is made again. */
void client_call(struct client *client, struct call call);

/* Whether the last call that was to wait for a replica has waited in vain. */
bool client_missed_replica(const struct client *client);
