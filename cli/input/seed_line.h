/* What a line or a cell of a seed file has to look like to be taken for a URL. */
#pragma once

#include "common/core/base/str.h"

/* Whether a trimmed line is blank, a comment, or a spreadsheet's empty row. */
bool seed_line_is_idle(struct str line);

/* Whether `text` starts with a scheme, or with something more like a host than a stray word,
 * number or e-mail address is. A URL parser would take any of those for a host. */
bool seed_line_starts_with_url(struct str text);

/* Narrows a trimmed line to its URL: without quotes, a comment after it or empty cells around it.
 * Returns NULL, or why the line is not one URL. */
const char *seed_line_narrow(struct str *line);

/* Why `text` is not one URL; NULL if it may be. */
const char *seed_line_check(struct str text);

/* Whether a trimmed line has the look of one URL, or of a JSON job. */
bool seed_line_is_seed(struct str line);
