/* Chooses a page's main content block by block, with weights that were trained on labelled pages.
 * One network judges each block by itself, and a second in the light of its neighbours. */
#pragma once

#include "parser/content/selection.h"

/* False for a page that is left to the rules: a small one, or a manual's with little besides its
 * content. `letters` are those that the page had before the rules made their selection. */
bool model_applies(const struct outline *outline, const struct selection *selection, int letters);

/* Drops the boilerplate of an outline whose parts have their labels, and returns the part that
 * holds what is left. */
const struct part *model_select(struct outline *outline);
