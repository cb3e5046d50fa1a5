/* What --mirror does at the end of a run. */
#pragma once

#include "cli/local/crawl.h"

/* Updates the folder's mirror, if it has one, and says so. `code` is the supervisor's. */
bool crawl_mirror_write(const struct crawl *crawl, int code, struct error *err);
