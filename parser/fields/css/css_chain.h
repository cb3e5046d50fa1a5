/* Compound selectors joined by combinators, and the XPath that tests an element against them.
 *
 * The usual translation, //div//p, has libxml2 merge node sets in quadratic time and find every
 * match. These expressions start at one candidate and look outwards, as browsers do:
 * self::p[ancestor::div[1]]. */
#pragma once

#include "common/core/base/buf.h"

enum css_combinator {
    CSS_DESCENDANT,
    CSS_CHILD,
    CSS_NEXT_SIBLING,
    CSS_LATER_SIBLING,
    CSS_SELF_OR_DESCENDANT, /* the space in "p ::text" */
};

struct css_compound {
    enum css_combinator combinator; /* with the compound to its left */
    struct buf name;                /* empty for any element */
    struct buf predicates;          /* XPath */
    struct buf attribute;           /* one that every match has; may be empty */
    struct buf needle;              /* what that attribute's value contains; may be empty */
};

/* Zeroed, it is empty. */
struct css_chain {
    struct css_compound *compounds;
    size_t count;
    size_t capacity;
};

/* Adds an empty compound on the right, valid until the next is added. */
struct css_compound *css_chain_add(struct css_chain *chain, enum css_combinator combinator);
void css_chain_clear(struct css_chain *chain);

/* Appends XPath that is true if the context node is the chain's last compound. */
void css_chain_write_match(const struct css_chain *chain, struct buf *out);

/* Appends XPath that is true if the chain leads on from the context node, as in :has(). */
void css_chain_write_search(const struct css_chain *chain, struct buf *out);

/* Appends `text` as an XPath string. */
void css_chain_write_literal(struct buf *out, struct str text);
