/* What keeps a site from being fetched faster, in words for the operator. Pure. */
#pragma once

#include <jansson.h>

#include "common/queue/control/site_status.h"

struct host_limit {
    const char *kind; /* one word, which is public; NULL if nothing limits the site */
    char phrase[256]; /* completes "it is held by" */
    char cure[400];   /* or why there is none */
};

struct host_limit host_limit_find(const struct site_status *site);

/* The site as an element of `hosts` in `trawl status --json`, for json_decref(). */
json_t *host_limit_describe(const struct site_status *site);
