/* A job as its producer wrote it: the JSON object that is pushed to the inbox. */
#pragma once

#include <jansson.h>

#include "common/core/job/spec_values.h"

/* Checks that `text` is one JSON object within the size limit, and appends it compacted. */
bool spec_compact(struct str text, struct buf *out, struct error *err);

/* Reads what spec_compact() gave; absent, it is a job that asks for nothing special. The error
 * names the first key at fault; url, id, meta and reply_to are read even so, for the answer.
 * Clear `spec` either way. */
bool spec_read(struct spec *spec, struct str json, struct error *err);
void spec_clear(struct spec *spec);

/* Appends the compact job `json`, which may be absent, with the members of `changes` in place of
 * its own. Its other values keep their text, digit for digit. Takes the reference to `changes`. */
void spec_write_changed(struct str json, json_t *changes, struct buf *out);

/* As given; else POST if there is a body, and GET if not. */
const char *spec_method(const struct spec *spec);

/* One of `hosts`, counting round and round, for free(). */
char *spec_host(const struct spec *spec, int64_t index);

/* Digests a job's `id` (JSON) so that the number 17 and the string "17" agree. */
uint64_t spec_id_digest(struct str id);
