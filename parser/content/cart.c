#include "parser/content/cart.h"

#include "common/core/base/mem.h"

enum {
    MOST_CARTS = 2, /* a page may repeat its form in a bar that stays in sight */
    LONGEST_PRICE_LETTERS = 40,
    SMALL_PAGE_LETTERS = 1500
};

static bool names_cart(struct str name)
{
    return str_contains_nocase(name, "cart") || str_contains_nocase(name, "basket");
}

static bool is_cart(const struct part *part)
{
    return element_is(part->element, "form") &&
           (names_cart(part->classes) || names_cart(outline_attribute(part, "id")) ||
            names_cart(outline_attribute(part, "action")));
}

static bool is_price(const struct part *part)
{
    static const char *const SIGNS[] = {"$", "€", "£", "¥", "₹"};
    if (!part->all.letters && !part->text.len) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
        if (part->letters <= LONGEST_PRICE_LETTERS && str_contains_nocase(part->text, SIGNS[i])) {
            return true;
        }
    }
    return part->all.letters <= LONGEST_PRICE_LETTERS &&
           str_contains_nocase(part->classes, "price");
}

const struct part *cart_find_price(const struct part *region)
{
    const struct part *price = NULL;
    const struct part *cart_end = region;
    int carts = 0;
    for (const struct part *part = region; part < region->end; part = outline_next(part)) {
        if (!part->dropped && is_cart(part)) {
            cart_end = part->end;
            carts++;
        } else if (!price && part < cart_end && !part->dropped && is_price(part)) {
            price = part;
        }
    }
    return carts <= MOST_CARTS ? price : NULL;
}

bool cart_is_on_small_page(const struct part *region)
{
    return region->all.letters <= SMALL_PAGE_LETTERS && cart_find_price(region);
}
