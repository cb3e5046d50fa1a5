/* Secrets that a settings file takes from the environment. */
#pragma once

#include <jansson.h>

#include "common/core/base/error.h"

/* Replaces each ${NAME} in the strings of `value`, at any depth, and each $${ with ${. It fails if
 * a variable is not set. */
bool variables_expand(json_t *value, struct error *err);
