/* Sorts the links that may lead into a trap into kinds, by their shape and by how they differ from
 * the page that has them. lua/lib/traps/kinds.lua learns what each kind yields.
 *
 * A kind is a letter and a name without spaces. A stored format, since jobs hold it. */
#pragma once

#include "parser/traps/shape.h"
#include "parser/traps/siblings.h"
#include "parser/traps/views.h"

enum link_kind_letter {
    LINK_KIND_NONE = 0,
    LINK_KIND_STEP = 's',          /* the next page of a series, or another like it */
    LINK_KIND_DATED_STEP = 't',    /* the same in a calendar */
    LINK_KIND_DATE = 'd',          /* any other link to a month or a day */
    LINK_KIND_VARIANT = 'v',       /* it adds a parameter that other pages' links have added too */
    LINK_KIND_FIRST_VARIANT = 'j', /* it is the first to add that parameter with that value */
    LINK_KIND_NESTED = 'p',        /* it adds a part to the path that others have added too */
    LINK_KIND_ACTION = 'a', /* it names its page, or a thing's token, to another script: a login, an
                               editor, another view */
    LINK_KIND_ALIAS = 'k',  /* it has its page's path, and only a number under another name, as a
                               post's link has */
    LINK_KIND_VIEW = 'w',   /* another view of its page, by a word in the path (siblings.h) */
    LINK_KIND_ROW_VIEW = 'u', /* such a view of a thing in a list */
    LINK_KIND_VERSION = 'h',  /* a known path below another token (ids.h) */
    LINK_KIND_THING = 'i',    /* any other with one parameter, with only tokens, or with a title */
    LINK_KIND_QUERY = 'o',    /* any other with several, or with a view (views.h) */
};

/* Zeroed is ready. */
struct link_kinds {
    struct shape page, link; /* of the last link that was sorted */
    struct buf ids;          /* the page's parameters that are known to be ids (ids.h) */

    /* Private. */
    struct additions additions;
    struct views views;
    struct siblings siblings;
    uint64_t page_digest;
    enum link_kind_letter page_letter;
};

void link_kinds_clear(struct link_kinds *kinds);

/* Begins a page whose own kind is `kind` or NULL. `links` are all that it has, new or not. They and
 * `page` are borrowed until the next page. */
void link_kinds_begin(struct link_kinds *kinds, const struct url *page, const char *kind,
                      const struct link *links, size_t count);

/* What the last link that was sorted leads to, whatever it only carries along. */
struct str link_kinds_subject(const struct link_kinds *kinds);

/* Returns the letter of one of those links that is on the page's host, and appends its kind to
 * `out` if it has one. */
enum link_kind_letter link_kinds_sort(struct link_kinds *kinds, const struct link *link,
                                      struct buf *out);
