/* What the scanner's property tests and its fuzzer both check. */
#pragma once

#include "parser/html/scanner.h"

static inline bool same_or_both_absent(struct str a, struct str b)
{
    return a.ptr && b.ptr ? str_equal(a, b) : a.ptr == b.ptr;
}

static inline bool scans_agree(const struct scanner *a, const struct scanner *b)
{
    bool same = same_or_both_absent(a->title, b->title) && same_or_both_absent(a->base, b->base) &&
                a->nofollow == b->nofollow && a->count == b->count && a->dropped == b->dropped &&
                same_or_both_absent(a->refresh.url, b->refresh.url) &&
                a->refresh.delay_s == b->refresh.delay_s;
    for (size_t i = 0; same && i < a->count; i++) {
        same = str_equal(a->links[i].href, b->links[i].href) &&
               a->links[i].kind == b->links[i].kind &&
               a->links[i].nofollow == b->links[i].nofollow &&
               a->links[i].is_framed == b->links[i].is_framed;
    }
    return same;
}

/* Whether sieving changes nothing, and the vector and portable sieves stop at the same places. */
static inline bool fast_paths_agree(struct str html, bool assets)
{
    struct scanner fast = {0};
    struct scanner slow = {0};
    scanner_read(&fast, html, assets, STR("trawl"));
    scanner_read_every_tag(&slow, html, assets, STR("trawl"));
    bool same = scans_agree(&fast, &slow);
    for (size_t at; same && html.len; html = str_skip(html, at + 1)) {
        at = tag_skipper_find(&fast.skippers[assets], html);
        same = at == tag_skipper_find_portable(&fast.skippers[assets], html);
    }
    scanner_clear(&fast);
    scanner_clear(&slow);
    return same;
}
