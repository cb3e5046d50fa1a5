#include "parser/content/selection.h"

#include "parser/content/article.h"
#include "parser/content/cart.h"
#include "parser/content/label.h"

enum {
    LABELLED_DISCOUNT = 4,
    MAIN_BLOCK_MIN_SCORE = 150,
};

/* The element with the most prose right beneath it. Labels count against it without ruling it out:
 * a wrapper named "sidebar-layout" may hold the whole page. NULL for a page with little prose. */
static struct part *find_main_block(struct part *root)
{
    const struct part *labelled_end = root;
    for (struct part *part = root + 1; part < root->end; part = outline_next(part)) {
        if (part->label >= LABEL_DISCUSSION && part->end > labelled_end) {
            labelled_end = part->end;
        }
        int prose = part->own.prose / (part < labelled_end ? LABELLED_DISCOUNT : 1);
        struct part *container = part->element->kind == ELEMENT_BLOCK ? part : part->parent;
        container->score += prose;
        if (container->parent) {
            container->parent->score += prose / 2;
        }
    }
    struct part *main_block = root;
    for (struct part *part = root; part < root->end; part++) {
        main_block = part->score > main_block->score ? part : main_block;
    }
    return main_block->score >= MAIN_BLOCK_MIN_SCORE ? main_block : NULL;
}

static struct part *find_main_element(struct part *root)
{
    struct part *main = NULL;
    for (struct part *part = root; part < root->end; part = outline_next(part)) {
        if (part->is_main && part->all.letters > (main ? main->all.letters : 0)) {
            main = part;
        }
    }
    return main;
}

/* The first heading of the highest rank. */
static struct part *find_title(struct part *root)
{
    struct part *title = NULL;
    for (struct part *part = root; part < root->end; part = outline_next(part)) {
        if (part->element->kind == ELEMENT_HEADING && part->all.letters &&
            (!title || part->element->name[1] < title->element->name[1])) {
            title = part;
        }
    }
    return title;
}

/* Whether class names alone would drop nearly all the prose of a region that has much. */
static bool is_mislabelled(const struct part *region)
{
    int prose = 0;
    for (const struct part *part = region + 1; part < region->end;) {
        bool is_out = part->label == LABEL_BOILERPLATE && label_is_by_name(part);
        prose += is_out ? part->all.prose : 0;
        part = is_out ? part->end : outline_next(part);
    }
    return prose >= MAIN_BLOCK_MIN_SCORE && prose > region->all.prose / 3 * 2;
}

static void drop_boilerplate(struct part *region, const struct part *main_block)
{
    bool spares_prose = is_mislabelled(region);
    for (struct part *part = region + 1; part < region->end; part = outline_next(part)) {
        bool wraps = main_block ? outline_contains(part, main_block)
                                : part->all.letters > region->all.letters * 3 / 4;
        if (spares_prose && part->label == LABEL_BOILERPLATE && label_is_by_name(part) &&
            part->all.prose > part->all.letters / 4 * 3) {
            part->label = LABEL_NONE;
        }
        part->dropped |= part->label == LABEL_BOILERPLATE && !wraps;
    }
}

/* Menus that nothing labels are still known by standing above the title. */
static void drop_links_above(struct part *region, const struct part *title)
{
    int letters_above = 0;
    for (struct part *part = region; part < title; part++) {
        letters_above += part->text.ptr ? part->all.letters : 0;
    }
    if (letters_above > region->all.letters / 2) {
        return;
    }
    for (struct part *part = region; part < title; part = outline_next(part)) {
        part->dropped |= element_is_block(part->element) && part->end <= title &&
                         part->all.linked > part->all.letters * 2 / 3;
    }
}

/* A <main> that has far less text than the heart outside it is mistaken, or waits for a script. */
static struct part *find_region(struct part *root, const struct part *main_block)
{
    struct part *main = find_main_element(root);
    bool trusted = main && (!main_block || outline_contains(main, main_block) ||
                            main_block->label >= LABEL_DISCUSSION ||
                            main->all.letters >= main_block->all.letters / 4);
    return trusted ? main : root;
}

/* An <article> with the title and most of the text is the content, be it a post or a product. */
static struct part *narrow_to_article(struct part *region, struct part *title)
{
    for (struct part *part = title; part != region; part = part->parent) {
        if (element_is(part->element, "article") &&
            part->all.letters > region->all.letters * 2 / 3) {
            return cart_is_on_small_page(region) && !cart_find_price(part) ? region : part;
        }
    }
    return region;
}

static struct selection choose(struct outline *outline)
{
    struct part *root = outline->root;
    struct part *main_block = find_main_block(root);
    struct part *region = find_region(root, main_block);
    main_block = main_block && outline_contains(region, main_block) ? main_block : NULL;
    drop_boilerplate(region, main_block);
    outline_measure(outline);

    if (main_block && article_is_present(outline, region, main_block)) {
        return (struct selection){.content = article_extract(outline, region, main_block),
                                  .main_block = main_block,
                                  .is_article = true};
    }
    struct part *title = find_title(region);
    if (title && region == root) {
        drop_links_above(region, title);
    }
    return (struct selection){.content = title ? narrow_to_article(region, title) : region,
                              .main_block = main_block};
}

struct selection selection_make(struct outline *outline)
{
    struct selection selection = choose(outline);
    struct part *first = outline->root + (selection.content - outline->root);
    for (struct part *part = first; part < first->end; part = outline_next(part)) {
        part->was_kept = !part->dropped;
        selection.letters += part->dropped ? 0 : part->letters;
        selection.code += !part->dropped && part->in_code ? part->letters : 0;
    }
    return selection;
}

void selection_undo(struct outline *outline)
{
    for (struct part *part = outline->root; part < outline->root->end; part++) {
        part->dropped = part->is_hidden;
    }
    outline_measure(outline);
}
