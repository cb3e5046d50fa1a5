#include "cli/input/csv_row.h"

/* The length of what precedes the next separator or line ending. */
static size_t plain_length(struct str text, char separator)
{
    size_t i = 0;
    while (i < text.len && text.ptr[i] != separator && text.ptr[i] != '\n' && text.ptr[i] != '\r') {
        i++;
    }
    return i;
}

/* The length of what precedes the closing quote; text.len if there is none. */
static size_t quoted_length(struct str text)
{
    size_t i = str_find(text, '"');
    while (str_starts(str_skip(text, i), "\"\"")) {
        i += 2 + str_find(str_skip(text, i + 2), '"');
    }
    return i;
}

/* Returns the number of line endings, each of which becomes LF. */
static size_t add_unquoted(struct buf *out, struct str quoted)
{
    size_t lines = 0;
    for (size_t i = 0; i < quoted.len; i++) {
        bool ends_line = quoted.ptr[i] == '\n' || quoted.ptr[i] == '\r';
        buf_add_char(out, (char)(ends_line ? '\n' : quoted.ptr[i]));
        lines += ends_line;
        i += quoted.ptr[i] == '"' || str_starts(str_skip(quoted, i), "\r\n");
    }
    return lines;
}

/* False, taking nothing, if the cell opens a quote that has no proper end. */
static bool take_cell(struct buf *out, struct user_text *text, char separator)
{
    size_t len = plain_length(text->rest, separator);
    struct str plain = user_text_trim(str_head(text->rest, len));
    if (str_starts(plain, "\"")) {
        struct str inside = str_skip(text->rest, (size_t)(plain.ptr - text->rest.ptr) + 1);
        struct str quoted = str_head(inside, quoted_length(inside));
        struct str after = str_skip(inside, quoted.len + 1);
        size_t padding = plain_length(after, separator);
        if (quoted.len < inside.len && user_text_trim(str_head(after, padding)).len == 0) {
            text->line += add_unquoted(out, quoted);
            text->rest = str_skip(after, padding);
            return true;
        }
        /* Otherwise the quotes are part of the text, as in: "Moon" lamp */
        if (quoted.len + 1 >= plain.len) {
            return false;
        }
    }
    buf_add(out, plain);
    text->rest = str_skip(text->rest, len);
    return true;
}

const char *csv_row_read(struct csv_row *row, struct user_text *text, char separator)
{
    const char *problem = NULL;
    row->count = 0;
    buf_truncate(&row->text, 0);
    for (size_t i = 0; !problem; i++) {
        size_t start = row->text.len;
        row->width = i + 1;
        if (!take_cell(&row->text, text, separator)) {
            problem = "a quote is not closed at the end of its cell";
        } else if (i < CSV_ROW_MAX_CELLS) {
            row->ends[i] = row->text.len;
            row->count =
                user_text_trim(str_skip(buf_str(&row->text), start)).len ? i + 1 : row->count;
        } else if (row->text.len > start) {
            problem = "the row has more than 1024 cells";
        }
        if (text->rest.len == 0 || text->rest.ptr[0] != separator) {
            break;
        }
        text->rest = str_skip(text->rest, 1);
    }
    user_text_take_line(text);
    return problem;
}

struct str csv_row_cell(const struct csv_row *row, size_t index)
{
    if (index >= row->count) {
        return STR("");
    }
    struct str text = str_head(buf_str(&row->text), row->ends[index]);
    return user_text_trim(str_skip(text, index ? row->ends[index - 1] : 0));
}

void csv_row_clear(struct csv_row *row)
{
    buf_clear(&row->text);
    row->count = 0;
}
