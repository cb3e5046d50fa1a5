/* The compiled regular expressions of a repeatable setting, such as `include`. */
#pragma once

#include <jansson.h>

#include "common/core/base/pattern.h"

/* A zeroed struct is an empty list. */
struct settings_patterns {
    struct pattern **items;
    size_t count;
};

/* `sources` is an array of strings, or NULL. Clear `patterns` even after a failure. */
bool settings_patterns_compile(struct settings_patterns *patterns, const json_t *sources,
                               struct error *err);
void settings_patterns_clear(struct settings_patterns *patterns);

/* Whether any of the patterns matches `subject`. */
bool settings_patterns_match(const struct settings_patterns *patterns, struct str subject);
