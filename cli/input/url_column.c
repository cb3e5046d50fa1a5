#include "cli/input/url_column.h"

#include "cli/input/seed_line.h"
#include "common/core/base/mem.h"

enum {
    SAMPLE_ROWS = 50
};

static const char *const NAMES[] = {"url",  "uri",     "link",    "href",     "address", "page",
                                    "site", "website", "webpage", "homepage", "domain"};

static bool is_name_word(struct str word)
{
    struct str singular = str_head(word, word.len - 1);
    bool ends_in_s = word.len && ascii_lower(word.ptr[word.len - 1]) == 's';
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (str_is_nocase(word, NAMES[i]) || (ends_in_s && str_is_nocase(singular, NAMES[i]))) {
            return true;
        }
    }
    return false;
}

bool url_column_is_name(struct str name)
{
    size_t words = 0;
    bool found = false;
    for (size_t i = 0, start = 0; i <= name.len; i++) {
        if (i == name.len || name.ptr[i] == ' ' || name.ptr[i] == '_') {
            found |= is_name_word(str_skip(str_head(name, i), start));
            start = i + 1;
            words++;
        } else if (!ascii_is_alpha(name.ptr[i])) {
            return false;
        }
    }
    return found && words <= 2;
}

/* A price such as "$19.99" or a weight such as "1.5kg" has a dot too, but a host's last label
 * starts with a letter. */
static bool is_url(struct str cell)
{
    if (!seed_line_starts_with_url(cell)) {
        return false;
    }
    struct str host = str_cut(&cell, '/');
    const char *dot = memrchr(host.ptr, '.', host.len);
    struct str label = dot ? str_skip(host, (size_t)(dot - host.ptr) + 1) : STR_NONE;
    bool is_address = dot && ascii_is_digit(host.ptr[0]) && dot != host.ptr + str_find(host, '.');
    return !dot || is_address || (label.len > 1 && !ascii_is_digit(label.ptr[0]));
}

static bool any_cell(const struct csv_row *row, bool (*test)(struct str))
{
    for (size_t i = 0; i < row->count; i++) {
        if (test(csv_row_cell(row, i))) {
            return true;
        }
    }
    return false;
}

bool url_column_is_named_in(const struct csv_row *row)
{
    return any_cell(row, url_column_is_name);
}

bool url_column_has_url_in(const struct csv_row *row)
{
    return any_cell(row, is_url);
}

/* `urls` and `wide_rows` rise with each cell or row that agrees, and fall with each other one. */
struct tally {
    struct csv_row row;
    int urls[CSV_ROW_MAX_CELLS];
    int wide_rows;
    size_t rows;
};

static void count_row(struct tally *tally)
{
    tally->rows++;
    tally->wide_rows += tally->row.width > 1 ? 1 : -1;
    for (size_t i = 0; i < tally->row.count; i++) {
        struct str cell = csv_row_cell(&tally->row, i);
        /* A URL counts for a little more, so that it wins a tie with a bad cell. */
        tally->urls[i] += is_url(cell) ? 3 : cell.len ? -2 : 0;
    }
}

struct url_columns url_column_find(struct user_text body, char separator)
{
    struct tally *tally = mem_new(sizeof *tally);
    while (body.rest.len && tally->rows < SAMPLE_ROWS) {
        struct user_text after = body;
        if (seed_line_is_idle(user_text_trim(user_text_take_line(&after)))) {
            body = after;
        } else {
            csv_row_read(&tally->row, &body, separator);
            count_row(tally);
        }
    }
    struct url_columns found = {0};
    for (size_t i = 0; tally->wide_rows > 0 && i < CSV_ROW_MAX_CELLS; i++) {
        if (tally->urls[i] > 0) {
            found.first = found.count == 0 ? i : found.first;
            found.second = found.count == 1 ? i : found.second;
            found.count++;
        }
    }
    csv_row_clear(&tally->row);
    free(tally);
    return found;
}
