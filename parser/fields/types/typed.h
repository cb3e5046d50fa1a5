/* The types that a field may have. */
#pragma once

#include "common/core/base/error.h"
#include "parser/fields/types/conventions.h"

enum typed_type {
    TYPED_TEXT,
    TYPED_NUMBER,
    TYPED_PRICE,
    TYPED_CURRENCY,
    TYPED_DATE,
};

/* The error lists the names. */
bool typed_find(struct str name, enum typed_type *type, struct error *err);

/* Appends `text` as JSON of a type other than TYPED_TEXT. False, appending nothing, if it is
 * unreadable or ambiguous. See amount.h for `is_for_programs`. */
bool typed_read(struct buf *out, enum typed_type type, struct str text,
                const struct conventions *conventions, bool is_for_programs);
