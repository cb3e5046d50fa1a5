/* Makes a folder ready for its daemons: restores a lost Redis, applies the settings, and queues the
 * seeds, the next round, or what the last run has left missing. */
#pragma once

#include "cli/local/crawl.h"

/* Takes a crawl that has its flags and options, and opens the rest. Returns an exit code, having
 * logged any failure. */
int crawl_start(struct crawl *crawl);
