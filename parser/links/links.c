#include "parser/links/links.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "parser/sitemap/sitemap.h"

enum {
    MOST_LINKS = SITEMAP_MAX_URLS + 1000, /* robots.txt may add sitemaps to a full page */
    MOST_BYTES = 16 << 20,                /* a long base is copied into each relative link */
    KEPT_LINKS = 4096,
};

static void free_items(struct links *links)
{
    for (size_t i = 0; i < links->capacity; i++) {
        url_clear(&links->items[i].url);
    }
    free(links->items);
    links->items = NULL;
    links->capacity = 0;
}

void links_reset(struct links *links, size_t expected)
{
    if (links->capacity > KEPT_LINKS || links->bytes > MOST_BYTES / 16) {
        free_items(links);
    }
    links->count = links->dropped = links->bytes = 0;
    href_set_reset(&links->known, expected);
}

void links_clear(struct links *links)
{
    free_items(links);
    href_set_clear(&links->known);
}

static struct link *next_item(struct links *links)
{
    size_t used = links->capacity;
    links->items = mem_grow(links->items, &links->capacity, links->count, sizeof *links->items);
    memset(links->items + used, 0, (links->capacity - used) * sizeof *links->items);
    return &links->items[links->count];
}

/* Returns the earlier link if this one repeats it. */
static struct link *add(struct links *links, struct str href, unsigned traits)
{
    if (links->count == MOST_LINKS || links->bytes > MOST_BYTES) {
        links->dropped++;
        return NULL;
    }
    struct link *link = next_item(links);
    if (!url_parse_in(&link->url, href, links->base, links->encoding)) {
        return NULL;
    }
    if (links->routed && str_equal(url_host(&link->url), url_host(links->routed))) {
        url_add_route(&link->url, href);
    }
    links->bytes += link->url.text.len;
    struct href_place place = href_set_find(&links->known, url_href(&link->url));
    if (place.number < links->count) {
        return &links->items[place.number];
    }
    href_set_add(&links->known, place, url_href(&link->url));
    link->traits = traits;
    link->after = STR_NONE;
    links->count++;
    return NULL;
}

struct link *links_add(struct links *links, struct str href, unsigned traits)
{
    size_t count = links->count;
    struct link *known = add(links, href, traits);
    if (known) {
        unsigned either = (known->traits | traits) &
                          (LINK_IS_SITEMAP | LINK_IS_VOUCHED | LINK_IS_NEXT | LINK_IS_NEEDED);
        known->traits = (known->traits & traits) | either;
    }
    return links->count > count ? &links->items[count] : NULL;
}

void links_select(struct links *links, struct str href, unsigned traits)
{
    struct link *known = add(links, href, traits);
    if (known) {
        known->traits |= traits;
        known->traits &= ~(unsigned)(LINK_IS_UNSELECTED | LINK_IS_NOFOLLOW);
    }
}

void links_drop_userinfo(struct links *links)
{
    for (size_t i = 0; i < links->count; i++) {
        url_drop_userinfo(&links->items[i].url);
    }
}

void links_write(const struct links *links, struct buf *out)
{
    buf_add_char(out, '[');
    for (size_t i = 0; i < links->count; i++) {
        json_text_next(out);
        json_text_string(out, url_href(&links->items[i].url));
    }
    buf_add_char(out, ']');
}
