/* The findings of --check-links: each link whose chain of redirects ends badly, with the pages that
 * have it. */
#pragma once

#include <stdio.h>

#include "common/store/store.h"

struct link_report {
    int64_t broken;
    int64_t unverified; /* 401, 403, 429, or never requested */
};

bool link_report_print(FILE *out, struct store *store, struct link_report *report,
                       struct error *err);
