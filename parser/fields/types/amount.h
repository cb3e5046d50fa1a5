/* Numbers, prices and currencies as shops write them. Pure. Each reader appends JSON, or returns
 * false if the text has no such value or could mean more than one. */
#pragma once

#include "parser/fields/types/conventions.h"

/* With `is_for_programs`, as in JSON-LD, a lone dot is a decimal point in any locale. */
bool amount_read_number(struct buf *out, struct str text, const struct conventions *conventions,
                        bool is_for_programs);

/* Of several numbers, it takes the only one that stands beside a currency. */
bool amount_read_price(struct buf *out, struct str text, const struct conventions *conventions,
                       bool is_for_programs);

/* Gives the ISO 4217 code. */
bool amount_read_currency(struct buf *out, struct str text, const struct conventions *conventions);
