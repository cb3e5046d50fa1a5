/* A sorted map of bytes to bytes that may be larger than memory, for an export that must look
 * things up or put them in order. What outgrows its cache goes to a temporary file without a name.
 *
 * After a failure every call does nothing and finds nothing, and disk_map_check() says why. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

struct disk_map *disk_map_open(void) __attribute__((returns_nonnull));

/* False, with the reason, if any call has failed. */
bool disk_map_check(const struct disk_map *map, struct error *err);
void disk_map_close(struct disk_map *map);

/* Returns whether the key was new. If it was not, its value stays as it is. */
bool disk_map_add(struct disk_map *map, struct str key, struct str value);

/* Returns whether the key is there. If it is, its value replaces `value`, which may be NULL. */
bool disk_map_get(struct disk_map *map, struct str key, struct buf *value);

/* Gives the entries whose keys begin with `prefix`, in the order of their bytes. The callback
 * borrows both, returns false to stop, and may read the map. */
void disk_map_each(struct disk_map *map, struct str prefix,
                   bool (*on_entry)(void *ctx, struct str key, struct str value), void *ctx);
