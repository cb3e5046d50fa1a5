#include "parser/fields/types/typed.h"

#include "common/core/base/mem.h"
#include "parser/fields/types/amount.h"
#include "parser/fields/types/date.h"

bool typed_find(struct str name, enum typed_type *type, struct error *err)
{
    static const char *const NAMES[] = {"text", "number", "price", "currency", "date"};
    for (*type = 0; *type < COUNT_OF(NAMES); ++*type) {
        if (str_is_nocase(str_trim(name), NAMES[*type])) {
            return true;
        }
    }
    return error_set(err, "a type is number, price, currency, date or text");
}

bool typed_read(struct buf *out, enum typed_type type, struct str text,
                const struct conventions *conventions, bool is_for_programs)
{
    switch (type) {
    case TYPED_NUMBER:
        return amount_read_number(out, text, conventions, is_for_programs);
    case TYPED_PRICE:
        return amount_read_price(out, text, conventions, is_for_programs);
    case TYPED_CURRENCY:
        return amount_read_currency(out, text, conventions);
    default:
        return date_read(out, text, conventions);
    }
}
