/* A crawl in a folder, from its seeds to its output. */
#pragma once

#include "common/io/flags.h"

/* With a `round_filter`, as revisit.h has it, it runs the folder's next round instead, and any
 * seeds are that round's list. Returns the exit code. */
int crawl_run(const struct flags *flags, struct str round_filter);
