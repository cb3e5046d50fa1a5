/* Writes the files of a catalog's good entries. The crawl's daemons have ended by then, so it takes
 * a thread for each core, each with a part of the store's rows. */
#pragma once

#include "cli/mirror/catalog.h"
#include "cli/mirror/request.h"

bool workers_write(const struct catalog *catalog, const struct mirror_request *request,
                   struct error *err);
