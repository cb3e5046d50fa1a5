/* Tells from a seed file's first lines whether it is a list or a table. */
#pragma once

#include "cli/input/csv_row.h"

struct seed_layout {
    struct user_text body; /* what follows any title and header */
    char separator;        /* 0 for a list */
    size_t url_column;
    size_t header_line;
    struct csv_row header;
};

/* False if the file is neither, or could be either. Clear `layout` in any case. */
bool seed_layout_find(struct seed_layout *layout, struct str text, struct error *err);
void seed_layout_clear(struct seed_layout *layout);
