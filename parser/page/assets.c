#include "parser/page/assets.h"

#include "common/core/policy/scope.h"
#include "parser/html/style.h"

bool assets_are_wanted(const struct settings *settings)
{
    return settings->assets || settings->downloaded.count;
}

static bool is_wanted(const struct page *page, struct str href)
{
    if (page->settings->assets || !page->settings->downloaded.count) {
        return page->settings->assets;
    }
    struct url url = {0};
    bool matches = url_parse_in(&url, href, page->links.base, page->links.encoding) &&
                   scope_downloads(page->settings, &url);
    url_clear(&url);
    return matches;
}

unsigned assets_traits_of(struct page *page, const struct scanner_link *link)
{
    unsigned traits =
        (link->is_embedded ? LINK_IS_EMBEDDED : 0U) | (link->is_framed ? LINK_IS_FRAMED : 0U);
    return traits && is_wanted(page, link->href) ? traits : 0;
}

void assets_add_of_style_sheet(struct page *page, const struct url *url)
{
    const struct body *body = &page->body;
    if (body->kind == MEDIA_HTML || !media_is_style_sheet(body->content_type, url_path(url))) {
        return;
    }
    struct buf converted = {0};
    struct style_reader reader = {.rest =
                                      style_to_utf8(body->content_type, body->bytes, &converted)};
    for (struct str raw; (raw = style_next_url(&reader)).ptr;) {
        struct str href = style_unescape(raw, &page->scratch);
        if (is_wanted(page, href)) {
            links_add(&page->links, href, LINK_IS_ASSET | LINK_IS_EMBEDDED);
        }
    }
    buf_clear(&converted);
}
