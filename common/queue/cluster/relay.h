/* Delivers one shard's messages to other shards and to users' lists; see
 * lua/lib/cluster/outbox.lua. Every daemon has a relay for each shard, and any number may work at
 * once. A relay has a client of its own, so that trouble at a destination costs the daemon none of
 * its work. */
#pragma once

#include "common/queue/endpoint.h"
#include "common/queue/scripts.h"

struct relay;

/* The relay blocks on the list `wake_key` while it has nothing to deliver. If `wake_key` is absent,
 * it delivers what has been posted to shards so far, and then ends. */
struct relay *relay_open(uv_loop_t *loop, const struct endpoint *endpoint, const char *prefix,
                         struct str wake_key);
void relay_close(struct relay *relay); /* NULL is fine */

bool relay_has_ended(const struct relay *relay);

/* Why the relay's last attempt failed; empty if it did not. */
const char *relay_trouble(const struct relay *relay);
