#include "common/core/base/token.h"

enum {
    SHORTEST_HEX = 8,
    SHORTEST_MIXED = 12, /* of letters and digits */
    SHORTEST_OTHER = 16,
    SECONDS_DIGITS = 10,
    NANOSECONDS_DIGITS = 19
};

static int class_of(char c)
{
    return ascii_is_digit(c) ? 0 : c == ascii_lower(c) ? 1 : 2;
}

/* From the year 2020 to 2036, in seconds or in thousandths of them. */
static bool is_unix_time(struct str digits)
{
    return digits.len >= SECONDS_DIGITS && digits.len <= NANOSECONDS_DIGITS &&
           (digits.len - SECONDS_DIGITS) % 3 == 0 && memcmp(digits.ptr, "16", 2) >= 0 &&
           memcmp(digits.ptr, "20", 2) <= 0;
}

/* A token in upper case must be longer, since article numbers look like it. A name in camel case
 * changes between kinds of character less often than chance does. */
static bool is_token(struct str run)
{
    size_t digits = 0;
    size_t changes = 0;
    bool is_hex = true;
    bool has_upper = false;
    bool has_lower = false;
    for (size_t i = 0; i < run.len; i++) {
        digits += ascii_is_digit(run.ptr[i]);
        changes += i > 0 && class_of(run.ptr[i]) != class_of(run.ptr[i - 1]);
        is_hex &= ascii_hex(run.ptr[i]) >= 0;
        has_lower |= class_of(run.ptr[i]) == 1;
        has_upper |= class_of(run.ptr[i]) == 2;
    }
    if (digits == run.len) {
        return is_unix_time(run) || run.len >= SHORTEST_OTHER;
    }
    if (!has_lower) {
        return digits && run.len >= SHORTEST_OTHER && (is_hex || changes >= 4);
    }
    if (is_hex && digits && !has_upper) {
        return true;
    }
    return digits ? run.len >= SHORTEST_MIXED && changes >= 4
                  : run.len >= SHORTEST_OTHER && 2 * changes >= run.len;
}

bool token_is_in(struct str text)
{
    while (text.len >= SHORTEST_HEX) {
        size_t len = 0;
        bool has_digit = false;
        while (len < text.len && (ascii_is_alpha(text.ptr[len]) || ascii_is_digit(text.ptr[len]))) {
            has_digit |= ascii_is_digit(text.ptr[len++]);
        }
        if (len >= (has_digit ? SHORTEST_HEX : SHORTEST_OTHER) && is_token(str_head(text, len))) {
            return true;
        }
        text = str_skip(text, len + 1);
    }
    return false;
}
