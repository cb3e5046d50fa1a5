/* Reads sitemaps and feeds as a stream: XML urlset and index, text, RSS 1 and 2, and Atom, each
 * plain or in gzip. Nothing is fetched and no entity is expanded. */
#pragma once

#include "common/core/base/error.h"
#include "parser/sitemap/sitemap_entry.h"

/* Calls `on_entry` for each entry in order. `body` has had its Content-Encoding undone. Only the
 * start of a file is read to find that it is not a sitemap. */
enum sitemap_result sitemap_read(struct str body,
                                 void (*on_entry)(void *ctx, const struct sitemap_entry *),
                                 void *ctx, struct error *err);
