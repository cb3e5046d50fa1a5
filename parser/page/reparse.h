/* Takes a stored row through the pipeline again, from the body that it has kept. */
#pragma once

#include "parser/page/pipeline.h"

/* Whether the row has kept a body that the pipeline reads: text, or a PDF. */
bool reparse_has_body(const struct record *stored);

/* Makes `record` the row that is to replace `stored`, which must have such a body. Keys that the
 * pipeline's settings do not ask for stay as they are. If that body is the page's latest answer,
 * `require` is judged again, so the row may fail or be mended. */
void reparse_row(struct pipeline *pipeline, const struct record *stored, struct record *record);
