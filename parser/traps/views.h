/* Finds the parameters that choose a view, as `do=show` and `do=print` do in a list whose rows link
 * to `?id=7&do=show`, `?id=7&do=print` and so on. Each view yields new pages or not, whatever the
 * others do, so link_kind.c gives it a kind of its own. Zeroed is ready. */
#pragma once

#include "parser/links/links.h"
#include "parser/traps/additions.h"

struct views {
    /* Private. The parameters of one page's links that may choose a view. */
    struct offer {
        struct str parameter;
        size_t links;
    } * offers;
    size_t count, capacity;
};

void views_clear(struct views *views);

/* For each link of `page`. The link must last until views_learn(). */
void views_offer(struct views *views, const struct url *page, const struct url *link);

/* Ends the page, and notes in `additions` each parameter that several of its links have. */
void views_learn(struct views *views, struct additions *additions);

bool views_have(const struct additions *additions, struct str parameter);

/* Whether the link's text is no token, and no other link has had its letters. A thing's own link
 * has its title, and the links to its other views have a label that every row repeats. */
bool views_is_titled(struct additions *additions, const struct link *link);
