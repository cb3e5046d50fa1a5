/* Gives a folder's Redis the settings of this run, on top of those that it or the store has, and
 * asks for the stored pages that the new settings need again. */
#pragma once

#include "cli/local/crawl.h"

/* Sets the crawl's `settings`. Returns an exit code, having logged any failure. */
int crawl_settings_apply(struct crawl *crawl);
