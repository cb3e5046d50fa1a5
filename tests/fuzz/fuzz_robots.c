/* The input's first line is a URL's target, and the rest is robots.txt. */
#include <stdlib.h>

#include "common/core/policy/robots.h"

static void require(bool holds)
{
    if (!holds) {
        abort();
    }
}

static bool quotes(struct str text, struct str part)
{
    return part.len && text.len && memmem(text.ptr, text.len, part.ptr, part.len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str text = {(const char *)data, size};
    struct str target = str_cut(&text, '\n');
    struct robots *robots = robots_parse(text, STR("trawl/1"));
    struct robots_verdict verdict = robots_check(robots, target);
    require(verdict.line ? quotes(text, verdict.rule) : verdict.allowed);
    require(!verdict.line || verdict.allowed == str_starts_nocase(verdict.rule, "allow"));
    require(robots_crawl_delay_ms(robots) >= 0);
    require(robots_crawl_delay_ms(robots) <= ROBOTS_MAX_DELAY_MS);
    require(robots_memory(robots) <= 1024 + 16 * size);
    for (size_t i = 0; i < robots_sitemap_count(robots); i++) {
        require(quotes(text, robots_sitemap(robots, i)));
    }
    robots_free(robots);
    return 0;
}
