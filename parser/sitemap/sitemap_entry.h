/* What reading a sitemap yields, and the limits on it. */
#pragma once

#include "common/core/base/str.h"

enum {
    SITEMAP_MAX_URLS = 50000,
    SITEMAP_MAX_BYTES = 50 * 1024 * 1024, /* unpacked; the protocol's "50 MB" */
    SITEMAP_MAX_URL_BYTES = 8192,         /* an entry with a longer URL is passed over */
};

/* The slices last for the call only. */
struct sitemap_entry {
    struct str url;     /* trimmed; not checked or resolved */
    struct str lastmod; /* as written, so RFC 822 in RSS; absent if there is none */
    bool is_sitemap;    /* listed by an index */
};

enum sitemap_result {
    SITEMAP_NOT_ONE, /* some other file; no entry was reported */
    SITEMAP_OK,
    SITEMAP_TRUNCATED, /* stopped at SITEMAP_MAX_URLS or SITEMAP_MAX_BYTES; the error says which */
    SITEMAP_DAMAGED,   /* the sound entries before the damage were reported; the error says why */
};
