#include "parser/content/listing.h"

enum {
    FEWEST_ITEMS = 3,
    LONGEST_INTRODUCTION_LETTERS = 400,
};

struct items {
    const struct part *last;
    int count;
    int letters;
    int most_letters; /* in one of them */
};

/* A record links to something, such as its page or its author, and has lines of its own. */
static bool is_item(const struct part *part)
{
    return part->all.linked && element_is_block(part->element) &&
           part->own.letters < part->all.letters && !element_is(part->element, "section");
}

static bool are_alike(const struct part *a, const struct part *b)
{
    struct str a_classes = a->classes;
    struct str b_classes = b->classes;
    return a->element == b->element &&
           str_equal(attribute_cut_word(&a_classes), attribute_cut_word(&b_classes));
}

/* The largest run of like records among the children. */
static struct items find_items(const struct part *parent)
{
    struct items best = {0};
    struct items run = {0};
    for (const struct part *child = parent + 1; child < parent->end; child = child->end) {
        if (!is_item(child)) {
            continue;
        }
        run = run.last && are_alike(run.last, child) ? run : (struct items){0};
        run.last = child;
        run.count++;
        run.letters += child->all.letters;
        if (child->all.letters > run.most_letters) {
            run.most_letters = child->all.letters;
        }
        best = run.letters > best.letters ? run : best;
    }
    return best;
}

bool listing_is_present(const struct part *region, const struct part *main_block)
{
    bool is_introduction = main_block->all.prose <= LONGEST_INTRODUCTION_LETTERS;
    for (const struct part *part = region; part < region->end; part = outline_next(part)) {
        if (part->all.letters <= region->all.letters / 2) {
            continue;
        }
        struct items items = find_items(part);
        if (items.count >= FEWEST_ITEMS && items.letters > region->all.letters / 2 &&
            items.most_letters < items.letters * 2 / 3 &&
            (is_introduction ||
             (outline_contains(part, main_block) && main_block->all.prose <= items.letters))) {
            return true;
        }
    }
    return false;
}
