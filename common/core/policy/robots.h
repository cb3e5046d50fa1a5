/* robots.txt by RFC 9309, with Crawl-delay and Sitemap lines. */
#pragma once

#include "common/core/base/str.h"

/* In a file this long or longer, only the lines that end within the limit are read. */
#define ROBOTS_MAX_BYTES ((size_t)500 * 1024)
#define ROBOTS_MAX_DELAY_MS INT64_C(86400000)

/* What one file says to one agent. */
struct robots;

struct robots_verdict {
    bool allowed;
    int line;        /* from 1; 0 if no rule decided */
    struct str rule; /* that line without its comment, or absent; raw bytes, owned by the robots */
};

/* Never fails: lines that make no sense are skipped. `agent` is the whole User-Agent, whose first
 * product token picks the group. Both are borrowed only for the call. */
struct robots *robots_parse(struct str text, struct str agent) __attribute__((returns_nonnull));

/* NULL is fine. */
void robots_free(struct robots *robots);

/* `target` is a url_target(). At worst it costs a step for each byte of the rules and each
 * 64 bytes of the target. */
struct robots_verdict robots_check(const struct robots *robots, struct str target);

/* The longest Crawl-delay that is addressed to the agent, rounded up; 0 if there is none. */
int64_t robots_crawl_delay_ms(const struct robots *robots);

/* The bytes held, for a cache to count. */
size_t robots_memory(const struct robots *robots);

/* The values of the Sitemap lines, in order, as written and owned by `robots`. */
size_t robots_sitemap_count(const struct robots *robots);
struct str robots_sitemap(const struct robots *robots, size_t i);
