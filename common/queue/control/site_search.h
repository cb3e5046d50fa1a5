/* Finds a crawl's sites by name, on every shard. */
#pragma once

#include "common/queue/control/control.h"
#include "common/queue/control/site_status.h"

struct site_search {
    const struct settings *settings;
    struct str text;  /* that their names contain, in lower case; empty for the fullest sites */
    struct str named; /* a site that is given first even if it has no job, or absent */
    int64_t most;     /* of the paused sites, and again of those with jobs, on each shard */

    /* Borrows the site, which it may be given more than once. It must not use the control. */
    void (*on_site)(void *context, const struct site_status *site);
    void *context;
};

bool site_search_run(const struct site_search *search, struct control *control, struct error *err);
