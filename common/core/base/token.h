/* Tells tokens, such as session ids and nonces, from words. Pure. */
#pragma once

#include "common/core/base/str.h"

/* Whether `text` is, or has between its punctuation, a run that looks random or like a Unix time.
 */
bool token_is_in(struct str text);
