/* Reading the XML of `pdftohtml -xml`, which has an element for each run of text in one font. */
#pragma once

#include "common/core/base/buf.h"

/* Where text stands on its page, counted from the top left corner, and how it looks. */
struct placement {
    int page, page_height;
    int left, right, top, bottom;
    int size; /* of the font */
    bool is_bold, is_monospaced;
};

/* `text` is valid UTF-8, and lasts for the call. */
typedef void runs_fn(void *context, const struct placement *place, struct str text);

/* Reports the runs in the order in which the PDF draws them. `xml` may be cut short or
 * malformed. Every number is small enough for a product of two to fit an int. */
void runs_read(struct str xml, runs_fn *on_run, void *context);
