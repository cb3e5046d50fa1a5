/* A page as the model sees it: its blocks of text, and the elements around them. */
#pragma once

#include "parser/content/model/words.h"

/* What is known of a part, beside the outline's own measures. Those change as parts are dropped. */
struct box {
    struct amount all;
    int32_t block;      /* that has its text, or -1 */
    int32_t first, end; /* the blocks within it */
    int32_t wider;      /* the part of its nearest ancestor with more text; 0 at the top */
    int32_t alike;      /* its place in a run of siblings with the same element and first class */
    uint32_t path;      /* a digest of the elements and first classes that lead to it */
    uint16_t within;    /* bits of enum box_kind, of itself and its ancestors */
    uint16_t depth;
    int16_t name; /* the score of its own words */
    int16_t
        least_name; /* the least and the most of those, up to where an ancestor has half the page */
    int16_t most_name;
    int16_t name_sum;
    uint8_t label; /* the strongest, likewise */
};

enum box_kind {
    BOX_NAV,
    BOX_HEADER,
    BOX_FOOTER,
    BOX_ASIDE,
    BOX_MAIN,
    BOX_ARTICLE,
    BOX_FORM,
    BOX_ITEM,
    BOX_TABLE,
    BOX_FIGURE,
    BOX_QUOTE,
    BOX_SECTION,
    BOX_DETAILS,
    BOX_KINDS
};

/* The text that one block element has outside the blocks within it. Preformatted text is one. */
struct block {
    int32_t part;
    int32_t first_text; /* its first part that has letters */
    int32_t group;      /* the first block with the same path */
    int32_t twin;       /* the first block with the same text */
    int letters, linked, emphasized, links, pieces;
    int seen, digits, capitals, stops; /* among its first `seen` bytes */
    int code;
    char last;
    bool is_kept;    /* by the rules */
    uint32_t digest; /* of enough of its text to find its twin */
    struct words words;
};

struct blocks {
    struct outline *outline;
    const struct word_scores *scores;
    struct box *boxes; /* one for each part */
    struct block *items;
    size_t count, capacity;
};

/* For an outline whose parts have their labels, and after selection_undo(). */
void blocks_init(struct blocks *blocks, struct outline *outline, const struct word_scores *scores);
void blocks_clear(struct blocks *blocks);

static inline const struct part *blocks_part(const struct blocks *blocks, size_t index)
{
    return &blocks->outline->root[blocks->items[index].part];
}

static inline const struct box *blocks_box(const struct blocks *blocks, size_t index)
{
    return &blocks->boxes[blocks->items[index].part];
}
