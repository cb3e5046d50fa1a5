/* A store_filter as SQL that both databases understand. */
#pragma once

#include "common/store/store_options.h"

/* Zeroed, it is ready for use. */
struct filter {
    struct buf sql;  /* a run of " AND ..." conditions, with none of the user's text in it */
    struct buf host; /* their $1, unless empty */
};

/* Leaves `after` to the caller. Clear the filter whatever the result. */
bool filter_compile(struct filter *filter, const struct store_filter *given, struct error *err);
void filter_clear(struct filter *filter);
