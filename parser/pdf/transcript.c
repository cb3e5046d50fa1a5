#include "parser/pdf/transcript.h"

#include "parser/content/write/escape.h"

/* Items of one list, and rows of one table, have no empty line between them. */
static bool is_tight(const struct passage *last, const struct passage *passage)
{
    return last->kind == passage->kind &&
           (passage->kind == PASSAGE_BULLETED || passage->kind == PASSAGE_NUMBERED ||
            passage->kind == PASSAGE_ROW);
}

void transcript_add_text(struct buf *out, const struct passages *passages)
{
    for (size_t i = 0; i < passages->count; i++) {
        const struct passage *passage = &passages->items[i];
        buf_add_text(out, i == 0 ? "" : is_tight(passage - 1, passage) ? "\n" : "\n\n");
        buf_add(out, buf_str(&passage->text));
    }
}

/* The text is escaped by itself, as at the start of a line, since a block may begin after the
 * mark of a list's item too. */
static void add_escaped(struct buf *out, struct str text, enum escape_context context)
{
    struct buf escaped = {0};
    while (text.ptr) {
        escape_text(&escaped, str_cut(&text, '\t'), context);
        buf_add_text(&escaped, text.ptr ? " " : "");
    }
    buf_add(out, buf_str(&escaped));
    buf_clear(&escaped);
}

static size_t count_cells(const struct passage *passage)
{
    size_t count = 0;
    for (struct str rest = buf_str(&passage->text); passage->kind == PASSAGE_ROW && rest.ptr;) {
        str_cut(&rest, '\t');
        count++;
    }
    return count;
}

/* Only rows with equally many cells make a table, since it is not known which cell another lacks.
 * Returns their number. */
static size_t count_rows(const struct passage *first, size_t most)
{
    size_t cells = count_cells(first);
    size_t rows = 0;
    while (cells && rows < most && count_cells(first + rows) == cells) {
        rows++;
    }
    return rows;
}

static void add_table(struct buf *out, const struct passage *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buf_add_text(out, i ? "\n|" : "|");
        for (struct str rest = buf_str(&rows[i].text); rest.ptr;) {
            buf_add_char(out, ' ');
            add_escaped(out, str_cut(&rest, '\t'), ESCAPE_IN_CELL);
            buf_add_text(out, " |");
        }
        for (size_t cell = 0, cells = i ? 0 : count_cells(rows); cell < cells; cell++) {
            buf_add_text(out, cell ? " --- |" : "\n| --- |");
        }
    }
}

static void add_passage(struct buf *out, const struct passage *passage)
{
    struct str text = buf_str(&passage->text);
    size_t number_len = passage->kind == PASSAGE_NUMBERED ? passages_number_len(text) : 0;
    if (passage->kind == PASSAGE_CODE) {
        escape_fence(out, text);
        buf_printf(out, "\n%s\n", text.ptr);
        escape_fence(out, text);
    } else if (passage->kind == PASSAGE_HEADING) {
        buf_printf(out, "%.*s ", passage->level, "######");
        add_escaped(out, text, ESCAPE_IN_HEADING);
    } else {
        buf_add(out, passage->kind == PASSAGE_BULLETED ? STR("- ") : str_head(text, number_len));
        add_escaped(out, str_skip(text, number_len), ESCAPE_IN_PARAGRAPH);
    }
}

void transcript_add_markdown(struct buf *out, const struct passages *passages)
{
    for (size_t i = 0; i < passages->count;) {
        const struct passage *passage = &passages->items[i];
        size_t rows = count_rows(passage, passages->count - i);
        if (i) {
            bool is_item = passage->kind != PASSAGE_ROW && is_tight(passage - 1, passage);
            buf_add_text(out, is_item ? "\n" : "\n\n");
        }
        if (rows > 1) {
            add_table(out, passage, rows);
        } else {
            add_passage(out, passage);
        }
        i += rows > 1 ? rows : 1;
    }
    buf_add_text(out, passages->count ? "\n" : "");
}
