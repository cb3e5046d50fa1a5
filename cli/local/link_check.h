/* The end of a link check: its findings, on the terminal and in the file that -o names. */
#pragma once

#include "cli/local/crawl.h"

/* Whether -o is for the findings, and so not for the records. */
bool link_check_takes_output(const struct crawl *crawl);

/* Reports what has been found so far, even if the crawl is unfinished. */
bool link_check_report(const struct crawl *crawl, bool *has_broken_links, struct error *err);
