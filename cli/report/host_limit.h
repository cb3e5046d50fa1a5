/* What keeps a site from being fetched faster, in words for the operator. Pure. */
#pragma once

#include "common/queue/control/site_status.h"

struct host_limit {
    const char *kind; /* one word, which is public; NULL if nothing limits the site */
    char phrase[256]; /* completes "it is held by" */
    const char *cure; /* or why there is none */
};

struct host_limit host_limit_find(const struct site_status *site);
