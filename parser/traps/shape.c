#include "parser/traps/shape.h"

#include "common/core/base/mem.h"
#include "common/core/base/token.h"
#include "parser/traps/query.h"
#include "parser/traps/segments.h"

enum {
    FIRST_YEAR = 1900,
    LAST_YEAR = 2199,
    MOST_LETTERS_AFTER_DATE = 5, /* as in ".html" or "/week" */
    QUARTER_HOUR_S = 900,
    MOST_PARAMETERS = 32 /* that are read, since each is compared with each of the page's */
};

static bool is_letter(char c)
{
    return ascii_is_alpha(c) || (uint8_t)c >= 0x80;
}

struct str shape_cut_run(struct str *rest)
{
    while (rest->len && !is_letter(rest->ptr[0]) && !ascii_is_digit(rest->ptr[0])) {
        *rest = str_skip(*rest, 1);
    }
    struct str run = str_head(*rest, 0);
    bool is_number = rest->len && ascii_is_digit(rest->ptr[0]);
    while (run.len < rest->len &&
           (is_number ? ascii_is_digit(rest->ptr[run.len]) : is_letter(rest->ptr[run.len]))) {
        run.len++;
    }
    *rest = str_skip(*rest, run.len);
    return run;
}

bool shape_is_month(struct str word)
{
    static const char *const MONTHS[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    for (size_t i = 0; word.len >= 3 && i < COUNT_OF(MONTHS); i++) {
        if (ascii_lower(word.ptr[0]) == MONTHS[i][0] &&
            str_equal_nocase(word, str_head(str_of(MONTHS[i]), word.len == 3 ? 3 : SIZE_MAX))) {
            return true;
        }
    }
    return false;
}

static bool is_between(struct str digits, int64_t least, int64_t most)
{
    int64_t value;
    return str_to_int(digits, &value) && value >= least && value <= most;
}

/* A calendar's Unix time is a midnight somewhere, and a token's is not. */
static bool is_midnight(struct str digits)
{
    int64_t value;
    return digits.len == 10 && str_to_int(digits, &value) && value % QUARTER_HOUR_S == 0;
}

static bool is_whole_date(struct str digits)
{
    return is_midnight(digits) || ((digits.len == 6 || digits.len == 8) &&
                                   is_between(str_head(digits, 4), FIRST_YEAR, LAST_YEAR) &&
                                   is_between(str_head(str_skip(digits, 4), 2), 1, 12));
}

/* `rest` is the shape's text, or the end of that. */
static bool has_date(const struct shape *shape, struct str rest)
{
    bool has_year = false;
    bool has_month = false;
    size_t letters_after = 0;
    for (struct str run; (run = shape_cut_run(&rest)).len;) {
        bool is_year = run.len == 4 && is_between(run, FIRST_YEAR, LAST_YEAR);
        bool is_month = (run.len <= 2 && is_between(run, 1, 53)) || shape_is_month(run);
        bool is_in_path = run.ptr < shape->path.ptr + shape->path.len;
        letters_after += has_year && is_in_path && !is_month && is_letter(run.ptr[0]) ? run.len : 0;
        has_year |= is_year || is_whole_date(run);
        has_month |= is_month || is_whole_date(run);
    }
    return has_year && has_month && letters_after <= MOST_LETTERS_AFTER_DATE;
}

static void write_pattern(struct shape *shape)
{
    struct str rest = buf_str(&shape->text);
    buf_truncate(&shape->pattern, 0);
    while (rest.len) {
        const char *from = rest.ptr;
        struct str run = shape_cut_run(&rest);
        struct str before = {from, (size_t)(run.ptr - from)};
        bool varies =
            run.len && (ascii_is_digit(run.ptr[0]) || (shape->is_dated && shape_is_month(run)));
        before.len -= varies && str_ends(before, "=-"); /* the sign of an offset */
        buf_add(&shape->pattern, before);
        buf_add(&shape->pattern, varies ? STR("#") : run);
    }
}

static bool has_token(struct str value)
{
    return token_is_in(value) && !is_midnight(value) && !str_contains_nocase(value, "%2f") &&
           str_find(value, '/') == value.len;
}

static bool note_token(struct shape *shape, struct str part, struct str value)
{
    bool is_token = has_token(value);
    if (is_token) {
        buf_printf(&shape->tokens, " %.*s ", STR_ARG(part));
    }
    return is_token;
}

static void add_path(struct shape *shape, struct str path)
{
    for (struct str rest = str_skip(path, 1); rest.ptr;) {
        struct str segment = str_cut(&rest, '/');
        struct str name = str_cut(&segment, ';');
        note_token(shape, segment, segment);
        buf_add_char(&shape->text, '/');
        buf_add(&shape->text, rest.ptr && note_token(shape, name, name) ? STR("*") : name);
    }
}

bool shape_ends_in_token(const struct shape *shape)
{
    return has_token(str_skip(segments_last(shape->path), 1));
}

struct str shape_path_pattern(const struct shape *shape)
{
    struct str pattern = buf_str(&shape->pattern);
    return str_cut(&pattern, '?');
}

bool shape_is_beside(const struct shape *a, const struct shape *b)
{
    return str_equal(a->path, b->path) ||
           (str_equal(segments_folder(a->path), segments_folder(b->path)) &&
            shape_ends_in_token(a) && shape_ends_in_token(b));
}

void shape_read(struct shape *shape, const struct url *url)
{
    buf_truncate(&shape->text, 0);
    shape->parameters = 0;
    buf_truncate(&shape->tokens, 0);
    add_path(shape, url_path(url));
    size_t path_len = shape->text.len;
    for (struct str rest = url_query(url); rest.len && shape->parameters < MOST_PARAMETERS;) {
        struct str parameter = query_cut(&rest);
        if (!note_token(shape, parameter, query_value(parameter))) {
            buf_add_char(&shape->text, shape->parameters++ ? '&' : '?');
            buf_add(&shape->text, parameter);
        }
    }
    shape->path = str_head(buf_str(&shape->text), path_len);
    shape->query = str_skip(buf_str(&shape->text), path_len + 1);
    /* The digits of a token may pass for a year or a month. */
    shape->is_dated = has_date(shape, buf_str(&shape->text)) &&
                      (!shape_ends_in_token(shape) || has_date(shape, shape->query));
    write_pattern(shape);
}

void shape_clear(struct shape *shape)
{
    buf_clear(&shape->text);
    buf_clear(&shape->pattern);
    buf_clear(&shape->tokens);
}
