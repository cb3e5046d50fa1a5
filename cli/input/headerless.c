#include "cli/input/headerless.h"

#include "cli/input/seed_line.h"

enum {
    ENOUGH_ROWS = 50
};

bool headerless_is_row(const struct csv_row *row, struct str line)
{
    for (size_t i = 0; row->count > 1 && i < row->count; i++) {
        if (seed_line_starts_with_url(csv_row_cell(row, i))) {
            /* A separator that has more of a path or a query after it belongs to the URL. */
            struct str last = csv_row_cell(row, row->count - 1);
            bool continues = str_find(last, '/') < last.len || str_find(last, '=') < last.len;
            return i > 0 || !continues || !seed_line_is_seed(line);
        }
    }
    return false;
}

bool headerless_is_table(struct csv_row *row, struct user_text text, char separator)
{
    size_t rows = 0;
    size_t most_filled = 2;
    size_t narrowest = SIZE_MAX;
    bool has_other_cells = false;
    /* Rows with only a URL and empty cells tell nothing, so any number of those are passed. */
    while (text.rest.len && (rows < ENOUGH_ROWS || !has_other_cells)) {
        struct user_text start = text;
        struct str line = user_text_trim(user_text_take_line(&text));
        if (seed_line_is_idle(line)) {
            continue;
        }
        if (str_starts(line, "{") || csv_row_read(row, &start, separator)) {
            return false;
        }
        text = start;
        most_filled = row->count > most_filled ? row->count : most_filled;
        narrowest = row->width < narrowest ? row->width : narrowest;
        if (most_filled > narrowest) {
            return false;
        }
        has_other_cells |= headerless_is_row(row, line);
        rows++;
    }
    return rows > 1 && has_other_cells;
}
