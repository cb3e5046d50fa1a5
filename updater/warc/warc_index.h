/* The lines of a CDXJ index: a sortable form of the URL, the time, and where the response lies. */
#pragma once

#include "common/core/url/url.h"
#include "updater/warc/warc_exchange.h"

struct warc_index_entry {
    const struct url *url;
    const struct warc_exchange *exchange;
    const char *digest, *filename;
    int64_t offset, length;
};

void warc_index_add(struct buf *out, const struct warc_index_entry *entry);

/* Appends, sorted, the lines of `index` up to the first that is torn or lies past `archive_bytes`.
 * Returns where the last of their records ends, or 0 if there is none. */
int64_t warc_index_sort(struct buf *out, struct str index, int64_t archive_bytes);
