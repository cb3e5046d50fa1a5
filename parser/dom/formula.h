/* Formulas: MathML, TeX in a script, and what KaTeX, MathJax and their like wrap around those. */
#pragma once

#include <libxml/tree.h>

#include "common/core/base/buf.h"

enum formula_role {
    FORMULA_NONE,
    FORMULA_WHOLE,  /* it holds one formula, perhaps in several forms */
    FORMULA_SHADOW, /* it only draws the formula that follows it */
};

/* `classes` is the element's attribute `class`. */
enum formula_role formula_role_of(const xmlNode *element, struct str classes);

/* Appends a FORMULA_WHOLE once: its TeX if it has any, and else a linear form such as (a+1)/2.
 * Returns whether it was TeX. */
bool formula_add(struct buf *out, const xmlNode *element);
