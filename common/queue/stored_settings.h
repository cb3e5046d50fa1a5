/* Settings as Redis holds them: the document for daemons, and the limits that scripts apply. */
#pragma once

#include "common/core/settings/loosening.h"
#include "common/queue/scripts.h"

/* A call of open.lua on the hub. With `create`, it begins a crawl that does not exist yet, with the
 * default settings. */
struct call stored_settings_open_call(bool create);

/* A call of open.lua that creates a shard if need be. On the hub it fixes the number of shards. */
struct call stored_settings_open_shard_call(size_t shard, size_t shards);

/* Adds the arguments of lua/scripts/fleet/configure.lua that replace the settings of `version`. */
void stored_settings_add(struct command *args, const struct settings *settings, int64_t version,
                         struct loosening loosening);

/* Compiles a reply of lua/scripts/fleet/read_settings.lua. */
struct settings *stored_settings_read(const redisReply *reply, int64_t *version, struct error *err);
