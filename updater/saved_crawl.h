/* What the store keeps of a crawl besides its pages and its frontier: the settings, less their
 * secrets, and its last round. The folder's commands use this too. */
#pragma once

#include "common/queue/stage/round_runner.h"
#include "common/store/frontier.h"

/* A stored format: a JSON object with these keys.
 *
 *   created   when the Redis that it came from began to hold the crawl
 *   settings  the document; `secrets` has the names of those that are left out of it
 *   round     its `number`, when it `began`, its `filter`, and whether it `is_listed`
 *
 * Sets `*saved` to that object for json_decref(), or to NULL if the store has none. */
bool saved_crawl_load(struct store *store, const char *key, json_t **saved, struct error *err);

/* Whether `saved`, which may be NULL, is of a crawl that the Redis of `created_ms` has lost. */
bool saved_crawl_is_lost(const json_t *saved, int64_t created_ms);

/* Puts the settings into the object `saved`, and stores that. */
bool saved_crawl_save(struct store *store, const char *key, json_t *saved,
                      const struct settings *settings, struct error *err);

/* Adds the step `restore`. What the operator has set since the loss, in the settings `present` of
 * `version`, wins over what was saved. */
bool saved_crawl_restore(struct store *store, const json_t *saved, const struct settings *present,
                         int64_t version, struct command *steps, struct error *err);

/* Does the work of ROUND_SAVING: saves the crawl, or restores it if Redis has lost it. */
bool saved_crawl_keep(struct store *store, const char *key, struct round_work *work,
                      struct error *err);
