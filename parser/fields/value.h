/* Turns a match into a field's value, or into links. */
#pragma once

#include "common/core/base/pattern.h"
#include "common/core/url/url.h"
#include "parser/fields/match.h"
#include "parser/fields/types/typed.h"

/* What becomes of a match's text. Zeroed, it stays as it is. */
struct value_form {
    struct pattern *regex;
    enum typed_type type;
    char *locale; /* in place of the page's language */
};

/* Zeroed and given a page, it is ready. The rest is memory that is kept from value to value. */
struct value_maker {
    const struct url *base;
    const char *encoding;
    struct str language;
    struct conventions_cache conventions;
    struct buf text;
    struct url url;
};

enum value_result {
    VALUE_ADDED,
    VALUE_NONE,       /* the regex does not match, or the page's JSON is malformed there */
    VALUE_UNREADABLE, /* as its type; the maker's `text` has what the page says */
};

/* Appends the value as JSON, if there is one. */
enum value_result value_add(struct value_maker *maker, const struct match *match,
                            const struct value_form *form, struct buf *out);

/* Appends absolute URLs, each ended by \n: an element's own link or else those within it, or the
 * URL that any other value spells. Stops once `out` is longer than `max_bytes`. */
void value_add_links(struct value_maker *maker, const struct match *match, size_t max_bytes,
                     struct buf *out);

void value_maker_clear(struct value_maker *maker);
