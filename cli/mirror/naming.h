/* Gives each good entry of a catalog a name of its own: one that no other entry has in any letter
 * case, as a file or as a folder, and that nothing on the disk has either. */
#pragma once

#include "cli/mirror/catalog.h"
#include "cli/mirror/disk.h"

/* Entries that have a name keep it. So does the front page; else its name is set, for free(). The
 * outcome does not depend on the order in which the pages were fetched. */
void naming_run(struct catalog *catalog, struct disk *disk, char **front_page);
