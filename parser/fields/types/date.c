#include "parser/fields/types/date.h"

#include <time.h>

#include "parser/fields/types/tokens.h"

enum {
    FIRST_YEAR = 1583,
    LAST_YEAR = 2200, /* a later one is of another calendar */
    FIRST_SHORT_YEAR = 1970,
    LEAST_ABBREVIATION = 3
};

struct parts {
    const struct token *numbers[3];
    size_t count; /* which may be more than are kept */
    int month;    /* that a word names; -1 if words name several */
};

static int value_of(const struct token *number)
{
    int64_t value = 0;
    return strlen(number->digits) <= 4 && str_to_int(str_of(number->digits), &value) ? (int)value
                                                                                     : -1;
}

static bool is_year(const struct token *number)
{
    return strlen(number->digits) == 4;
}

/* A word may also be the start of one month's name, as "Sept" is. */
static int month_of(const struct token *word, const struct conventions *conventions)
{
    struct buf folded = {0};
    conventions_add_folded(&folded, word->text);
    json_int_t month = json_integer_value(json_object_get(conventions->months, buf_text(&folded)));
    const char *name;
    json_t *number;
    json_object_foreach (!month && folded.len > LEAST_ABBREVIATION ? conventions->months : NULL,
                         name, number) {
        if (str_starts(str_of(name), buf_text(&folded))) {
            month = !month || month == json_integer_value(number) ? json_integer_value(number) : -1;
        }
    }
    buf_clear(&folded);
    return month > 0 ? (int)month : 0;
}

static bool is_beside_number(const struct token *word)
{
    return word[-1].kind == TOKEN_DIGITS || word[-2].kind == TOKEN_DIGITS ||
           word[1].kind == TOKEN_DIGITS || word[2].kind == TOKEN_DIGITS;
}

/* Returns the last token of a time of day such as 10:30:00.5+01:00, that begins at `token`. */
static const struct token *end_of_time(const struct token *token)
{
    while (token_is_mark(token + 1, ":.+-") && token[2].kind == TOKEN_DIGITS &&
           (!token[1].follows_space || (token[1].first != '.' && !token[2].follows_space &&
                                        !token_is_mark(token + 3, "./-")))) {
        token += 2;
    }
    return token;
}

static struct parts find_parts(const struct tokens *tokens, const struct conventions *conventions)
{
    struct parts parts = {0};
    const struct token *named = NULL;
    for (const struct token *token = tokens->at; token->kind != TOKEN_END; token++) {
        int month =
            token->kind == TOKEN_WORD && is_beside_number(token) ? month_of(token, conventions) : 0;
        if (month) {
            /* A first word may be a weekday, as "mar." is in Spanish and French. */
            parts.month = !named || named == tokens->at || parts.month == month ? month : -1;
            named = token;
        } else if (token->kind == TOKEN_DIGITS && token_is_mark(token + 1, ":") &&
                   token[2].kind == TOKEN_DIGITS) {
            token = end_of_time(token);
        } else if (token->kind == TOKEN_DIGITS && !str_is_nocase(token[1].text, "am") &&
                   !str_is_nocase(token[1].text, "pm") && parts.count++ < 3) {
            parts.numbers[parts.count - 1] = token;
        }
    }
    return parts;
}

static bool add_date(struct buf *out, const struct token *year_number, int month, int day)
{
    int year = value_of(year_number);
    if (strlen(year_number->digits) == 2) {
        year += year + 1900 < FIRST_SHORT_YEAR ? 2000 : 1900;
    }
    struct tm time = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    timegm(&time);
    if (year < FIRST_YEAR || year > LAST_YEAR || time.tm_mon != month - 1 || time.tm_mday != day) {
        return false;
    }
    buf_printf(out, "\"%04d-%02d-%02d\"", year, month, day);
    return true;
}

static bool add_numeric_date(struct buf *out, const struct token *const *numbers, char order)
{
    int first = value_of(numbers[0]);
    int second = value_of(numbers[1]);
    if (is_year(numbers[0]) || (order == 'y' && !is_year(numbers[2]))) {
        return add_date(out, numbers[0], second, value_of(numbers[2]));
    }
    if (!order && !is_year(numbers[2])) {
        return false;
    }
    /* Those who put the month first do not write dots, so such a date is from elsewhere. */
    order = (char)(order == 'm' && token_is_mark(numbers[0] + 1, ".") ? 0 : order);
    if (first > 12 || first == second || (order == 'd' && second <= 12)) {
        return add_date(out, numbers[2], second, first);
    }
    return (second > 12 || order == 'm') && add_date(out, numbers[2], first, second);
}

bool date_read(struct buf *out, struct str text, const struct conventions *conventions)
{
    struct tokens tokens;
    if (!tokens_read(&tokens, text)) {
        return false;
    }
    struct parts parts = find_parts(&tokens, conventions);
    if (parts.count == 2 && parts.month > 0) {
        bool is_year_first = is_year(parts.numbers[0]);
        return is_year(parts.numbers[!is_year_first]) &&
               add_date(out, parts.numbers[!is_year_first], parts.month,
                        value_of(parts.numbers[is_year_first]));
    }
    return parts.count == 3 && parts.numbers[2] - parts.numbers[0] <= 4 &&
           add_numeric_date(out, parts.numbers, conventions->date_order);
}
