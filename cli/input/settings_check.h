/* The full check of edited settings: the rules of setting_edits.h, and the parser's selectors. */
#pragma once

#include "common/core/settings/setting_edits.h"

/* Like setting_edits_compile(), but also fails if a selector in `field` or `rules` is invalid. */
struct settings *settings_check_apply(const struct settings *current, const json_t *edits,
                                      struct error *err);

/* The same for edits that are all the settings there are, and so must be complete in themselves. */
struct settings *settings_check_alone(const json_t *edits, struct error *err);
