/* Ends a run in a folder: says what it has come to, writes its output, and says what is missing. */
#pragma once

#include "cli/local/crawl.h"

/* `code` is the supervisor's. Returns the exit code. */
int crawl_end(struct crawl *crawl, int code);

/* For a round that is about to start: if this run is to write changes, first writes those of the
 * last round, which were never delivered. A file gets that round's number in its name. */
bool crawl_end_rescue_changes(struct crawl *crawl, struct error *err);
