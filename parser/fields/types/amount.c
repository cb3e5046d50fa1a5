#include "parser/fields/types/amount.h"

#include <unicode/uchar.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "parser/fields/types/tokens.h"

#define DASHES "-\u2010\u2011\u2013\u2014\u2212"
#define MINUS_SIGNS "-\u2212"
#define APOSTROPHES "'\u2019\u02BC\u066C"
#define POINTS ".,\u066B"

enum {
    MOST_SIGN_TOKENS = 4
};

/* A number that one of these follows is not worth what its digits say. */
static const char *const MULTIPLIERS[] = {
    "k",        "K",       "M",        "B",       "bn",        "mio",  "mrd",     "mln",      "tsd",
    "thousand", "million", "millions", "billion", "millionen", "lakh", "crore",   "万",       "億",
    "千",       "тыс",     "млн",      "Mio",     "Mrd",       "Tsd",  "Million", "Millionen"};

/* Runs of digits and the marks between them. */
struct numeral {
    const struct token *first, *last;
};

struct reading {
    const struct conventions *conventions;
    bool is_for_programs, is_price;
    struct tokens tokens;
};

/* Returns the ISO code, or "", of the currency whose sign is the tokens from `first` to `last`. */
static const char *code_of(const struct reading *reading, const struct token *first,
                           const struct token *last)
{
    if (first->kind == TOKEN_END || last->kind == TOKEN_END) {
        return NULL;
    }
    size_t len = (size_t)(last->text.ptr - first->text.ptr) + last->text.len;
    const char *code =
        json_string_value(json_object_getn(reading->conventions->currencies, first->text.ptr, len));
    return code                                                                      ? code
           : first == last && u_charType((UChar32)first->first) == U_CURRENCY_SYMBOL ? ""
                                                                                     : NULL;
}

/* Returns the number of tokens of the longest sign that begins at `from`, or with a negative `step`
 * ends there; and sets `code`, unless that is NULL. */
static int sign_at(const struct reading *reading, const struct token *from, int step,
                   const char **code)
{
    for (int count = MOST_SIGN_TOKENS; count > 0; count--) {
        const struct token *other = from + step * (count - 1);
        const char *found =
            step > 0 ? code_of(reading, from, other) : code_of(reading, other, from);
        if (found) {
            *(code ? code : &found) = found;
            return count;
        }
    }
    return 0;
}

static bool has_digits(const struct token *token, size_t count)
{
    return token->kind == TOKEN_DIGITS && strlen(token->digits) == count;
}

static struct numeral numeral_at(const struct token *first)
{
    const struct token *last = first;
    for (bool has_mark = false;;) {
        if (token_is_mark(last + 1, POINTS APOSTROPHES) && !last[1].follows_space &&
            last[2].kind == TOKEN_DIGITS && !last[2].follows_space) {
            has_mark = true;
            last += 2;
        } else if (!has_mark && strlen(last->digits) <= 3 && has_digits(last + 1, 3)) {
            last++;
        } else {
            return (struct numeral){first, last};
        }
    }
}

/* The first group has up to three digits, and the last has three. India's others have two. */
static bool has_proper_groups(struct numeral whole)
{
    uint32_t mark = whole.first[1].first;
    bool ok = whole.first == whole.last ||
              (strlen(whole.first->digits) <= 3 && whole.first->digits[0] != '0');
    for (const struct token *token = whole.first + 1; token <= whole.last; token++) {
        ok &= token->kind == TOKEN_MARK
                  ? token->first == mark
                  : has_digits(token, 3) || (token < whole.last && has_digits(token, 2));
    }
    return ok;
}

enum mark_role {
    MARK_GROUPS,
    MARK_IS_DECIMAL,
    MARK_IS_AMBIGUOUS
};

/* Only one point with three digits after it, as in 1,014, depends on the locale. */
static enum mark_role role_of_last_mark(const struct reading *reading, struct numeral numeral)
{
    const struct token *mark = numeral.last - 1;
    if (numeral.first == numeral.last || !token_is_mark(mark, POINTS)) {
        return MARK_GROUPS;
    }
    if (mark - 1 > numeral.first) {
        return mark[-2].first == mark->first ? MARK_GROUPS : MARK_IS_DECIMAL;
    }
    if (!has_digits(numeral.last, 3) || !has_proper_groups(numeral) ||
        (reading->is_for_programs && mark->first == '.')) {
        return MARK_IS_DECIMAL;
    }
    return mark->first == reading->conventions->decimal_mark ? MARK_IS_DECIMAL
           : mark->first == reading->conventions->group_mark ? MARK_GROUPS
                                                             : MARK_IS_AMBIGUOUS;
}

/* The cents of 19^99, as a superscript gives them, or of 19€99. NULL if it has none. */
static const struct token *cents_after(const struct reading *reading, const struct token *last)
{
    const struct token *mark = last + 1 + token_is_mark(last + 1, POINTS);
    bool is_parted = token_is_mark(mark, "^€") && (mark->first == '^' || !mark[1].follows_space);
    mark += is_parted && token_is_mark(mark + 1, mark->first == '^' ? "(" POINTS : "^" POINTS);
    return reading->is_price && is_parted && has_digits(mark + 1, 2) ? mark + 1 : NULL;
}

/* As in 1'014.– */
static bool ends_without_cents(const struct token *last)
{
    return token_is_mark(last + 1, POINTS) && token_is_mark(last + 2, DASHES);
}

static bool is_negative(const struct reading *reading, const struct token *first)
{
    int sign = sign_at(reading, first - 1, -1, NULL);
    const struct token *minus = first - 1 - sign;
    return token_is_mark(minus, MINUS_SIGNS) && !minus[1].follows_space &&
           (minus->follows_space || minus[-1].kind == TOKEN_END ||
            sign_at(reading, minus - 1, -1, NULL));
}

static bool is_multiplied(const struct reading *reading, const struct token *last)
{
    for (size_t i = 0; i < COUNT_OF(MULTIPLIERS); i++) {
        bool is_cjk = (unsigned char)MULTIPLIERS[i][0] >= 0xE4;
        if (is_cjk ? str_starts(last[1].text, MULTIPLIERS[i])
                   : str_is(last[1].text, MULTIPLIERS[i])) {
            return true;
        }
    }
    return token_is_mark(last + 1, "^") && !cents_after(reading, last);
}

static void add_digits(struct buf *out, struct numeral whole)
{
    size_t start = out->len;
    for (const struct token *token = whole.first; token <= whole.last; token++) {
        buf_add_text(out, token->digits + (out->len == start ? strspn(token->digits, "0") : 0));
    }
    buf_add_text(out, out->len == start ? "0" : "");
}

static bool add_numeral(struct buf *out, const struct reading *reading, struct numeral numeral)
{
    const struct token *before = numeral.first - 1;
    const struct token *fraction = cents_after(reading, numeral.last);
    bool is_bare_fraction = token_is_mark(before, POINTS) && !numeral.first->follows_space &&
                            (before->follows_space || before[-1].kind != TOKEN_WORD);
    enum mark_role role = fraction || ends_without_cents(numeral.last)
                              ? MARK_GROUPS
                              : role_of_last_mark(reading, numeral);
    if (role == MARK_IS_AMBIGUOUS || is_multiplied(reading, numeral.last) ||
        (is_bare_fraction && numeral.first != numeral.last)) {
        return false;
    }
    struct numeral whole = numeral;
    if (is_bare_fraction || role == MARK_IS_DECIMAL) {
        fraction = numeral.last;
        whole.last -= 2;
    }
    if (!is_bare_fraction && !has_proper_groups(whole)) {
        return false;
    }
    buf_add_text(out, is_negative(reading, numeral.first - is_bare_fraction) ? "-" : "");
    add_digits(out, whole);
    buf_printf(out, "%s%s", fraction ? "." : "", fraction ? fraction->digits : "");
    return true;
}

static bool is_in_range(struct numeral numeral)
{
    return (token_is_mark(numeral.last + 1, DASHES "~") && numeral.last[2].kind == TOKEN_DIGITS) ||
           (token_is_mark(numeral.first - 1, DASHES "~") && numeral.first[-2].kind == TOKEN_DIGITS);
}

static bool stands_by_currency(const struct reading *reading, struct numeral numeral)
{
    const struct token *cents = cents_after(reading, numeral.last);
    const struct token *after =
        (cents ? cents : numeral.last) + (ends_without_cents(numeral.last) ? 3 : 1);
    const struct token *before = numeral.first - 1 - token_is_mark(numeral.first - 1, MINUS_SIGNS);
    return cents || sign_at(reading, before, -1, NULL) || sign_at(reading, after, 1, NULL);
}

/* Appends the value of the only numeral that counts, however often that is repeated. */
static bool read_only_one(struct buf *out, const struct reading *reading, bool needs_currency)
{
    struct buf first = {0};
    struct buf other = {0};
    bool ok = true;
    for (const struct token *token = reading->tokens.at; ok && token->kind != TOKEN_END; token++) {
        if (token->kind != TOKEN_DIGITS) {
            continue;
        }
        struct numeral numeral = numeral_at(token);
        const struct token *cents = cents_after(reading, numeral.last);
        token = cents ? cents : numeral.last;
        if ((reading->is_price && token_is_mark(token + 1, "%")) ||
            (needs_currency && !stands_by_currency(reading, numeral))) {
            continue;
        }
        buf_truncate(&other, 0);
        ok = !is_in_range(numeral) && add_numeral(first.len ? &other : &first, reading, numeral) &&
             (!other.len || str_equal(buf_str(&first), buf_str(&other)));
    }
    ok &= first.len > 0;
    buf_add(out, ok ? buf_str(&first) : STR_NONE);
    buf_clear(&first);
    buf_clear(&other);
    return ok;
}

bool amount_read_number(struct buf *out, struct str text, const struct conventions *conventions,
                        bool is_for_programs)
{
    struct reading reading = {.conventions = conventions, .is_for_programs = is_for_programs};
    return tokens_read(&reading.tokens, text) && read_only_one(out, &reading, false);
}

bool amount_read_price(struct buf *out, struct str text, const struct conventions *conventions,
                       bool is_for_programs)
{
    struct reading reading = {
        .conventions = conventions, .is_for_programs = is_for_programs, .is_price = true};
    return tokens_read(&reading.tokens, text) &&
           (read_only_one(out, &reading, false) || read_only_one(out, &reading, true));
}

/* A word such as ALL or TOP is a currency only beside a number, or alone. */
static bool is_currency_here(const struct tokens *tokens, const struct token *sign, int count)
{
    return sign->kind == TOKEN_MARK || count > 1 || tokens->count == 1 ||
           sign[-1].kind == TOKEN_DIGITS || sign[1].kind == TOKEN_DIGITS ||
           token_is_mark(sign - 1, DASHES) || token_is_mark(sign + 1, "$¥£€");
}

/* A code beside a sign, as in "$5 CAD", says which currency the sign stands for. */
bool amount_read_currency(struct buf *out, struct str text, const struct conventions *conventions)
{
    struct reading reading = {.conventions = conventions};
    const char *found[2] = {NULL, NULL}; /* by a sign, and by a code */
    if (!tokens_read(&reading.tokens, text)) {
        return false;
    }
    for (const struct token *token = reading.tokens.at; token->kind != TOKEN_END;) {
        const char *code = NULL;
        int count = sign_at(&reading, token, 1, &code);
        if (count && is_currency_here(&reading.tokens, token, count)) {
            const char **place = &found[str_is(token->text, code)];
            *place = !*place || strcmp(*place, code) == 0 ? code : "";
        }
        token += count ? count : 1;
    }
    struct str code = str_of(found[1] ? found[1] : found[0]);
    if (code.len) {
        json_text_string(out, code);
    }
    return code.len > 0;
}
