/* Spells a command for the user to paste into a shell. */
#pragma once

#include "common/core/base/buf.h"
#include "common/io/flags.h"

/* Appends a flag. `value` is NULL for a switch. */
void command_line_add(struct buf *line, const char *name, const char *value);

/* Appends the flags that were typed, but for the settings and those in `left_out`, which ends with
 * NULL. */
void command_line_add_typed(struct buf *line, const struct flags *flags,
                            const char *const *left_out);
