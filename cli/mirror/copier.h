/* Writes the file for a row: a page or a style sheet with its URLs replaced, and all else as it
 * came. */
#pragma once

#include "cli/mirror/catalog.h"
#include "cli/mirror/disk.h"
#include "cli/mirror/relink.h"
#include "cli/mirror/request.h"

/* For one thread. The owner sets the first members and zeroes the rest. */
struct copier {
    const struct catalog *catalog;
    const struct mirror_request *request;
    struct disk disk; /* which the owner opens and closes */

    struct relink relink;
    struct url url, stripped;
    struct buf bytes, converted, out;
};

void copier_clear(struct copier *copier);

/* `entry` is the good entry of `row`. */
bool copier_write(struct copier *copier, const struct catalog_entry *entry,
                  const struct record *row, struct error *err);
