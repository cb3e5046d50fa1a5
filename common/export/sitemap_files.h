/* A crawl's good pages as sitemaps, by the protocol of sitemaps.org.
 *
 * A sitemap may list only one origin's pages. The origin that has the most gets the file that was
 * asked for, and each other a file beside it. A file that would pass the limits is an index of
 * numbered parts. */
#pragma once

#include "common/export/request.h"

struct sitemap_files_limits {
    int64_t urls, bytes; /* of one file */
};

export_write_fn sitemap_files_write;

/* The same under other limits than the protocol's. */
bool sitemap_files_write_within(struct store *store, const struct export_request *request,
                                struct sitemap_files_limits limits, int64_t *written,
                                struct error *err);
