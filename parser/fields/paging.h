/* The URL of the next page, for a rule's `next`. Pure. Each function appends nothing if there is no
 * next page. */
#pragma once

#include "common/core/url/url.h"

/* Sets `param` to `cursor`, which is JSON and may be empty. A cursor that is itself a URL is taken
 * as it is, if it has that parameter or `param` is NULL. */
void paging_follow(struct buf *out, const struct url *url, const char *param, struct str cursor);

/* Adds `step` to `param`, whose value is `start` where the URL lacks it. */
void paging_count(struct buf *out, const struct url *url, const char *param, int64_t start,
                  int64_t step);
