/* Edits of a crawl's settings, and the rules by which they combine. Pure.
 *
 * `edits` is a JSON object in the form of a settings document (see settings.h), which the caller
 * owns. An edit replaces a setting as a whole, and an empty array restores the default. */
#pragma once

#include "common/core/settings/settings.h"

/* Checks one value and adds it to `edits`. `host` is "" for the whole crawl. An empty `value`
 * restores the default. The values of `keep` and of a repeatable setting accumulate. */
bool setting_edits_add(json_t *edits, const char *host, struct str name, struct str value,
                       struct error *err);

/* Copies the edits of `later` into `edits`, replacing any edit of the same host and setting. */
void setting_edits_override(json_t *edits, const json_t *later);

/* Edits `keep` so that it names the record key `key` as well as whatever it would name otherwise.
 * `current` is the settings that the edits will be applied to, or NULL. */
void setting_edits_keep_also(json_t *edits, const struct settings *current, const char *key);

/* Moves each credential that names no host to every host that is a key of the object `origins`.
 * Fails if there is such a credential and `origins` is NULL, empty or very large. */
bool setting_edits_bind(json_t *edits, const json_t *origins, struct error *err);

/* Adds to the object `origins`, with `value`, the keys that a seed's credentials are bound to: its
 * origin and, for an http seed, the https form of that. Keys that are there already stay. */
void setting_edits_add_origin(json_t *origins, const struct url *url, json_t *value);

/* Returns the settings that result from applying `edits` to `current`, for settings_release(), or
 * NULL if they are invalid or contradict each other. With `current` NULL the edits are applied to
 * the defaults, and `require` may name a field that they do not define.
 *
 * Selectors are not checked, because only the parser can compile them. */
struct settings *setting_edits_compile(const struct settings *current, const json_t *edits,
                                       struct error *err);
