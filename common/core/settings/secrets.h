/* The settings that no store may hold. Pure.
 *
 * A stored format: the store keeps only their names, as an object like a settings document whose
 * values are all true: {"https://example.org:443": {"bearer-token": true}}. */
#pragma once

#include "common/core/settings/settings.h"

/* Removes the secrets from a settings document. Returns their names, for json_decref(). */
json_t *secrets_remove(json_t *document);

/* Removes from `names` those that a document, or a set of edits, gives for the same host. An edit
 * that restores the default counts too. */
void secrets_strike(json_t *names, const json_t *given);

/* Returns the origins that `names` has, as the keys of an object for json_decref(). It is empty
 * unless all of them are on one host. */
json_t *secrets_origins_of_sole_host(const json_t *names);

/* Returns some of the names for a sentence, as "bearer-token for example.org, login"; for free().
 */
char *secrets_describe(const json_t *names);
