/* The keys of a job that give its request a body. Each reader takes the key's value as JSON. */
#pragma once

#include "common/core/job/spec_values.h"

bool spec_body_text(struct spec *spec, struct str json, struct error *err);
bool spec_body_base64(struct spec *spec, struct str json, struct error *err);
bool spec_body_json(struct spec *spec, struct str json, struct error *err);
bool spec_body_form(struct spec *spec, struct str json, struct error *err);
bool spec_body_multipart(struct spec *spec, struct str json, struct error *err);

/* Calls `on_pair` with each name, as text, and value, as JSON, of an object or of an array of
 * [name, value]. A value that is an array repeats its name. */
typedef bool spec_pair_fn(struct spec *spec, struct str name, struct str json, struct error *err);
bool spec_each_pair(struct spec *spec, struct str json, spec_pair_fn *on_pair, struct error *err);

/* Appends a JSON string's text, or a number or boolean as it was written. */
bool spec_add_scalar(struct buf *out, struct str json, struct error *err);
