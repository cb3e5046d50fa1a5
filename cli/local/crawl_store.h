/* Keeps a folder's Redis and its store in step while no updater runs to do that. */
#pragma once

#include "cli/local/crawl_dir.h"
#include "common/store/store.h"

/* The crawl's key in the store at `location`, for free(); see settings_store_key(). */
char *crawl_store_key(const struct crawl_dir *dir, const char *location);

/* If Redis has lost the crawl that the store has under `key`, gives Redis its settings back. An
 * updater brings back the rest. Sets `*is_known` to whether either of the two has the crawl. */
bool crawl_store_restore(struct control *control, struct store *store, const char *key,
                         bool *is_known, struct error *err);

/* Gives the store the settings that Redis has, unless those still lack their secrets. */
bool crawl_store_save(struct control *control, struct store *store, struct error *err);

/* Returns the origins that the crawl has had credentials for, as the keys of an object for
 * json_decref(). It is empty if they are on several hosts, since one host must not get another's.
 */
json_t *crawl_store_origins_with_secrets(const char *location, const char *key);
