#include "parser/page/forward.h"

#include "common/core/http/header.h"
#include "common/core/policy/scope.h"

enum {
    PROMPT_S = 5,  /* too short to read a page in, whatever it holds */
    NOTICE_S = 30, /* the longest that a notice of a move is shown; more is a session's timeout */
};

/* A notice of a move links to the new place at most. A page of a live site links to the site. */
static bool leads_into_own_host(const struct page *page, const struct url *url)
{
    for (size_t i = 0; i < page->links.count; i++) {
        const struct link *link = &page->links.items[i];
        if (!(link->traits & LINK_IS_ASSET) && scope_same_host(&link->url, url) &&
            !str_equal(url_href(&link->url), url_href(url)) &&
            !str_equal(url_href(&link->url), url_href(&page->location))) {
            return true;
        }
    }
    return false;
}

bool forward_by_script(struct page *page, const struct url *url, const char *href)
{
    if (!href || !url_parse(&page->location, str_of(href), NULL)) {
        return false;
    }
    url_drop_userinfo(&page->location);
    url_add_route(&page->location, scope_same_host(&page->location, url) ? str_of(href) : STR_NONE);
    if (url_fingerprint(&page->location) == url_fingerprint(url)) {
        return false;
    }
    links_select(&page->links, url_href(&page->location), 0);
    return true;
}

/* A browser obeys only the first instruction, and meets the header before any element. */
bool forward_find(struct page *page, const struct url *url, struct str head,
                  const struct scanner *scanner)
{
    struct directive_refresh refresh = {0};
    const struct url *base = url;
    const char *encoding = NULL;
    bool is_in_noscript = false;
    if (!directive_read_refresh(header_find(head, "Refresh"), &refresh) && scanner) {
        refresh = scanner->refresh;
        base = page->links.base;
        encoding = page->body.encoding;
        is_in_noscript = scanner->is_refresh_in_noscript;
    }
    if (!refresh.url.ptr || refresh.delay_s > NOTICE_S ||
        !url_parse_in(&page->location, refresh.url, base, encoding)) {
        return false;
    }
    url_drop_userinfo(&page->location);
    bool is_prompt = refresh.delay_s <= PROMPT_S && !is_in_noscript;
    return url_fingerprint(&page->location) != url_fingerprint(url) &&
           (is_prompt || !leads_into_own_host(page, url));
}
