/* Brings a copy of the crawl's pages, to browse offline, up to date with the store. */
#pragma once

#include "cli/mirror/request.h"
#include "common/store/store.h"

struct mirror_result {
    int64_t pages, others; /* the files that it has from the store */
    int64_t removed, lost_files;
    char *front_page; /* its name in the folder, for free(); NULL if there was nothing to write */
};

/* `store` is the request's. It may be stopped at any point: the next call finishes the work. */
bool mirror_write(struct store *store, const struct mirror_request *request,
                  struct mirror_result *result, struct error *err);
