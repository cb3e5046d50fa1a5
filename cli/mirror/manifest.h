/* The list of a mirror's own files, which is kept in its folder. By it a URL keeps its name from
 * one run to the next, and no other file there is ever replaced or removed.
 *
 * A stored format. Each line has three fields with tabs between them: the owner in hexadecimal, the
 * file's name, and its URL. The front page has "-" for a URL. */
#pragma once

#include "cli/mirror/catalog.h"
#include "cli/mirror/disk.h"

#define MANIFEST_NAME ".trawl-mirror"

/* Adds the files to the catalog, and sets `front_page` to that one's name, for free(), if there is
 * one. A folder without a list has no files. On failure errno says why. */
bool manifest_read(struct disk *disk, struct catalog *catalog, char **front_page);

bool manifest_write(struct disk *disk, const struct catalog *catalog, const char *front_page);
