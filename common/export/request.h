/* What to export, where to, and in which format. */
#pragma once

#include "common/store/store.h"

struct export_request {
    const struct export_format *format;
    const char *path;    /* "-" is stdout */
    const char *columns; /* a comma list of keys, field names and meta.KEY; NULL for the default */
    struct store_filter filter;
};

/* Writes the records that the request selects, and sets `written` to how many lines, rows or files
 * that made. */
typedef bool export_write_fn(struct store *store, const struct export_request *request,
                             int64_t *written, struct error *err);

struct export_format {
    const char *name;       /* for --format; NULL if only a path's ending chooses it */
    const char *endings[4]; /* of the paths that choose it, up to a NULL */
    const char *keep;       /* the word of `keep` that it needs in the records, or NULL */
    const char *unit;       /* what it counts as written, such as "record" */
    bool is_folder;         /* it writes a file for each page, rather than one file */
    bool needs_a_page;      /* it fails if there is none to write */
    export_write_fn *write;
};
