/* Where the readers of each sitemap format put their entries and their verdict. */
#pragma once

#include "common/core/base/error.h"
#include "parser/sitemap/sitemap_entry.h"

struct sitemap_sink {
    void (*on_entry)(void *ctx, const struct sitemap_entry *entry);
    void *ctx;
    struct error *err;
    size_t count;
    enum sitemap_result result; /* SITEMAP_NOT_ONE until a reader knows its format */
    bool stopped;
};

/* Ends the reading; the first reason given stands. A file not yet recognised stays NOT_ONE. */
void sitemap_sink_stop(struct sitemap_sink *sink, enum sitemap_result result, const char *format,
                       ...) __attribute__((format(printf, 3, 4)));

/* Passes the entry on, unless its URL is empty or too long, or the reading is over. */
void sitemap_sink_add(struct sitemap_sink *sink, struct sitemap_entry entry);

/* Whether `text` is one absolute http or https URL and nothing else. */
bool sitemap_sink_is_url(struct str text);
