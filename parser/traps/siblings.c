#include "parser/traps/siblings.h"

#include <sys/param.h>

#include "parser/traps/views.h"

enum {
    LONGEST_WORD = 24,
    NEARBY = 2,      /* links on either side that may be of the same row */
    LEAST_PAGES = 8, /* that have a view of themselves, before it counts as one */
    LEAST_ROWS = 3   /* of one list, likewise */
};

void siblings_clear(struct siblings *siblings)
{
    buf_clear(&siblings->name);
}

void siblings_begin(struct siblings *siblings, const struct url *page, uint64_t page_digest,
                    const struct link *links, size_t count)
{
    siblings->page_digest = page_digest;
    siblings->page = page;
    siblings->links = links;
    siblings->count = count;
}

static bool is_separator(char c)
{
    return c == '/' || c == '.' || c == ';' || c == '?';
}

/* Takes a separator off `rest`, and what follows it up to the next. */
static struct str cut_part(struct str *rest)
{
    struct str part = str_head(*rest, 1);
    while (part.len < rest->len && !is_separator(rest->ptr[part.len])) {
        part.len++;
    }
    *rest = str_skip(*rest, part.len);
    return part;
}

/* A part with a digit is more likely an id, or a page of a series. */
static bool is_word(struct str part)
{
    if (part.len < 2 || part.len > LONGEST_WORD || part.ptr[0] != '/') {
        return false;
    }
    for (size_t i = 1; i < part.len; i++) {
        if (!ascii_is_alpha(part.ptr[i]) && part.ptr[i] != '-' && part.ptr[i] != '_') {
            return false;
        }
    }
    return true;
}

/* Returns the word that `target` adds to `other`, or has in place of one of its parts, with the
 * slash before it. Returns an empty one if the two differ in any other way. */
static struct str find_word(struct str target, struct str other)
{
    while (target.len && target.ptr[0] != '?') {
        struct str whole = other;
        struct str part = cut_part(&target);
        if (!str_equal(part, cut_part(&other))) {
            bool is_sibling = str_equal(target, whole) || str_equal(target, other);
            return is_sibling && is_word(part) ? part : STR_NONE;
        }
    }
    return STR_NONE;
}

/* Whether `url` is a sibling of `other`. If so, this gives it its name. */
static bool name_sibling(struct buf *name, const struct url *url, const struct url *other)
{
    struct str query = url_target(url);
    struct str word = find_word(query, url_target(other));
    if (!word.len) {
        return false;
    }
    buf_truncate(name, 0);
    for (struct str rest = str_skip(str_cut(&query, '?'), 1); rest.len;) {
        struct str segment = str_cut(&rest, '/');
        buf_add_char(name, '/');
        buf_add(name, segment.ptr == word.ptr + 1 ? str_cut(&segment, ';') : STR("*"));
    }
    buf_add_text(name, query.len ? "?*" : "");
    return true;
}

/* Names the link as a sibling of one nearby or, if `is_reversed`, that one as the link's. */
static bool name_in_row(struct siblings *siblings, const struct link *link, bool is_reversed)
{
    size_t at = siblings->count ? (size_t)(link - siblings->links) : 0;
    for (size_t i = at - MIN(at, NEARBY); i < MIN(at + NEARBY + 1, siblings->count); i++) {
        const struct url *near = &siblings->links[i].url;
        if (i != at && name_sibling(&siblings->name, is_reversed ? near : &link->url,
                                    is_reversed ? &link->url : near)) {
            return true;
        }
    }
    return false;
}

static bool is_known(const struct siblings *siblings, const struct additions *additions)
{
    return additions_reach(additions, SIBLING_VIEWS, buf_str(&siblings->name), 1);
}

/* Whether the link, which has just been named, is a view. Its name is a view's once `least` links
 * without a title have had it in the `group`. */
static bool is_view(const struct siblings *siblings, struct additions *additions,
                    const struct link *link, uint64_t group, uint64_t least)
{
    struct str name = buf_str(&siblings->name);
    if (views_is_titled(additions, link)) {
        return false;
    }
    additions_count(additions, group, name, least);
    if (additions_reach(additions, group, name, least)) {
        additions_count(additions, SIBLING_VIEWS, name, 1);
    }
    return is_known(siblings, additions);
}

enum sibling_role siblings_find_role(struct siblings *siblings, struct additions *additions,
                                     const struct link *link)
{
    struct buf *name = &siblings->name;
    if (name_sibling(name, &link->url, siblings->page)) {
        return is_view(siblings, additions, link, SIBLINGS_OF_PAGES, LEAST_PAGES) ? SIBLING_OF_PAGE
                                                                                  : SIBLING_NONE;
    }
    if (name_in_row(siblings, link, false) &&
        is_view(siblings, additions, link, siblings->page_digest, LEAST_ROWS)) {
        return SIBLING_IN_ROW;
    }
    return name_in_row(siblings, link, true) && is_known(siblings, additions) ? SIBLING_THING
                                                                              : SIBLING_NONE;
}
