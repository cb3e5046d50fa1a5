/* A regular expression (PCRE2, UTF-8) whose work on any one subject is capped.
 * One thread at a time may use a pattern. */
#pragma once

#include "common/core/base/error.h"
#include "common/core/base/str.h"

struct pattern;

/* NULL if `source` is malformed; the error gives the position. */
struct pattern *pattern_new(struct str source, struct error *err);
void pattern_free(struct pattern *pattern);

/* Whether it matches anywhere in `subject`. Reaching the cap counts as no match. */
bool pattern_matches(const struct pattern *pattern, struct str subject);

/* The first group of the first match, or the whole match if there is no group; else absent. */
struct str pattern_capture(const struct pattern *pattern, struct str subject);
