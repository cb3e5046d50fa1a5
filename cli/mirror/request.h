/* Which crawl to mirror, and where. */
#pragma once

#include <stdbool.h>

struct mirror_request {
    const char *path;
    const char *store;        /* its location */
    const char *files;        /* the folder of the saved files */
    const char *strip_params; /* that the crawl has taken off its links; or NULL */
    bool is_complete;         /* the crawl has all its rows, so a file without one is left over */
};
