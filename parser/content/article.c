#include "parser/content/article.h"

#include "parser/content/cart.h"
#include "parser/content/label.h"
#include "parser/content/listing.h"

bool article_is_present(const struct outline *outline, const struct part *region,
                        const struct part *main_block)
{
    /* A shop that is built on a blog's software may call every page an article. */
    if (!label_page_is_article(outline->doc) || cart_is_on_small_page(region)) {
        return false;
    }
    /* Comments with next to nothing before them are a thread. */
    for (const struct part *part = main_block; part; part = part->parent) {
        if (part->label == LABEL_DISCUSSION && part->all.prose > region->all.prose / 10 * 9) {
            return false;
        }
    }
    return !listing_is_present(region, main_block);
}

static void drop_labelled(struct part *region, const struct part *main_block)
{
    for (struct part *part = region + 1; part < region->end; part = outline_next(part)) {
        part->dropped |= part->label != LABEL_NONE && !outline_contains(part, main_block);
    }
}

/* Code, tables and definitions have short lines, and are no clutter for that. */
static bool is_reference(const struct part *part)
{
    enum element_kind kind = part->element->kind;
    return kind == ELEMENT_PREFORMATTED || kind == ELEMENT_TERM ||
           (kind == ELEMENT_CELL && part->all.linked <= part->all.letters / 2 &&
            part->own.letters == part->all.letters);
}

/* Scores each part as an article: its prose and reference matter, less the rest. */
static void score_as_article(struct part *region)
{
    for (struct part *part = region; part < region->end; part++) {
        part->score = part->own.prose - (part->own.letters - part->own.prose);
    }
    for (struct part *part = region->end - 1; part > region; part--) {
        part->score = is_reference(part) ? part->all.letters : part->score;
        part->parent->score += part->score;
    }
}

/* A text in sections is one text, however unevenly its prose is spread among them. */
static bool is_subsection(const struct part *part)
{
    if (!element_is(part->element, "section")) {
        return false;
    }
    const struct part *first = part + 1;
    while (first < part->end && !first->all.letters) {
        first = first->end;
    }
    return first < part->end && first->element->kind == ELEMENT_HEADING &&
           !element_is(first->element, "h1");
}

/* Widens from the heart for as long as that gains a good deal more text than clutter. */
static struct part *find_body(const struct part *region, struct part *main_block)
{
    struct part *body = main_block;
    for (struct part *part = main_block; part != region; part = part->parent) {
        if (part->parent->score - body->score > body->all.prose / 5 || is_subsection(part)) {
            body = part->parent;
        }
    }
    return body;
}

/* Links in quantity are what the page is for: its contents, or an index. */
static void drop_link_blocks(struct part *body)
{
    if (body->all.linked > body->all.letters / 3) {
        return;
    }
    for (struct part *part = body + 1; part < body->end;) {
        enum element_kind kind = part->element->kind;
        part->dropped |=
            (kind == ELEMENT_BLOCK || kind == ELEMENT_PARAGRAPH || kind == ELEMENT_LIST) &&
            !part->all.prose && part->all.linked > part->all.letters * 2 / 3;
        bool whole =
            kind == ELEMENT_TABLE || kind == ELEMENT_LIST || kind == ELEMENT_QUOTE || part->in_code;
        part = whole ? part->end : outline_next(part);
    }
}

const struct part *article_extract(struct outline *outline, struct part *region,
                                   struct part *main_block)
{
    drop_labelled(region, main_block);
    outline_measure(outline);
    score_as_article(region);
    struct part *body = find_body(region, main_block);
    drop_link_blocks(body);
    return body;
}
