/* "Did you mean": the known name that a mistyped word is nearest to. */
#pragma once

#include "common/core/base/error.h"
#include "common/core/base/str.h"

/* NULL if no name is near. */
const char *suggest_nearest(struct str word, const char *const *names, size_t count);

/* Sets: unknown WHAT "word"; did you mean "name"? Returns false. */
bool suggest_error(struct error *err, const char *what, struct str word, const char *const *names,
                   size_t count);
