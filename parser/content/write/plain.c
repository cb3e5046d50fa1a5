#include "parser/content/write/plain.h"

#include <sys/param.h>

#include "parser/content/write/glyph.h"
#include "parser/content/write/grid.h"

/* Where several fall between two words, the widest is written. */
enum gap {
    GAP_NONE,
    GAP_SPACE,
    GAP_CELL,
    GAP_LINE,
    GAP_PARAGRAPH,
};

struct plain {
    struct buf *out;
    size_t start;
    enum gap gap;
    bool is_in_cell; /* of a table of data, whose rows are one line each */
    bool is_struck;
    bool has_open_mark; /* of struck text */
};

/* Struck text stands between these, as in Markdown, so that an old price does not read as one. */
#define STRUCK_MARK "~~"

static void close_mark(struct plain *plain)
{
    buf_add_text(plain->out, plain->has_open_mark ? STRUCK_MARK : "");
    plain->has_open_mark = false;
}

static void widen_gap(struct plain *plain, enum gap gap)
{
    gap = plain->is_in_cell && gap > GAP_SPACE ? GAP_SPACE : gap;
    plain->gap = gap > plain->gap ? gap : plain->gap;
}

static void close_gap(struct plain *plain)
{
    static const char *const GAPS[] = {"", " ", "\t", "\n", "\n\n"};
    if (plain->gap > GAP_SPACE) {
        close_mark(plain);
    }
    if (plain->out->len > plain->start) {
        buf_add_text(plain->out, GAPS[plain->gap]);
    }
    plain->gap = GAP_NONE;
}

static enum gap gap_around(const struct part *part)
{
    switch (part->element->kind) {
    case ELEMENT_CELL:
        return GAP_CELL;
    case ELEMENT_ITEM:
    case ELEMENT_TERM:
    case ELEMENT_DEFINITION:
    case ELEMENT_ROW_GROUP:
    case ELEMENT_ROW:
        return GAP_LINE;
    default:
        break;
    }
    if (!element_is_block(part->element)) {
        return GAP_NONE;
    }
    /* A cell's only block is no reason to break the row. */
    const struct part *parent = part->parent;
    bool alone = parent && parent->all.letters == part->all.letters;
    return alone && element_is_block(parent->element) ? GAP_SPACE : GAP_PARAGRAPH;
}

static void write_words(struct plain *plain, struct str text)
{
    while (text.len) {
        if (glyph_skip_space(&text)) {
            widen_gap(plain, GAP_SPACE);
        } else {
            close_gap(plain);
            if (plain->is_struck && !plain->has_open_mark) {
                buf_add_text(plain->out, STRUCK_MARK);
                plain->has_open_mark = true;
            }
            buf_add(plain->out, glyph_take_word(&text));
        }
    }
}

static void write_part(struct plain *plain, const struct part *part);

/* Each cell is in its column, after a tab for each that is empty or lies under a span. */
static void write_grid(struct plain *plain, struct grid *grid)
{
    for (const struct part *child = grid->table + 1; child < grid->table->end; child = child->end) {
        if (child->element->kind == ELEMENT_CAPTION) {
            write_part(plain, child);
        }
    }
    while (grid_next_row(grid)) {
        for (int column = 0, written = 0; column < grid->columns; column++) {
            const struct part *cell = grid->cells[column];
            if (cell && cell->all.letters) {
                close_gap(plain);
                for (; written < column; written++) {
                    buf_add_char(plain->out, '\t');
                }
                struct plain inner = {.out = plain->out,
                                      .start = plain->out->len,
                                      .is_in_cell = true,
                                      .is_struck = plain->is_struck};
                write_part(&inner, cell);
                close_mark(&inner);
            }
        }
        widen_gap(plain, GAP_LINE);
    }
}

/* As deep as the outline. */
static void write_part(struct plain *plain, const struct part *part)
{
    struct grid grid;
    if (part->dropped) {
        return;
    }
    bool strikes = !part->text.ptr && !plain->is_struck && node_is_struck(part->node);
    enum gap gap = MAX(gap_around(part), strikes ? GAP_SPACE : GAP_NONE);
    plain->is_struck |= strikes;
    widen_gap(plain, gap);
    if (part->text.ptr) {
        write_words(plain, part->text);
    } else if (part->element->kind == ELEMENT_BREAK) {
        widen_gap(plain, plain->gap == GAP_LINE ? GAP_PARAGRAPH : GAP_LINE);
    } else if (part->element->kind == ELEMENT_PREFORMATTED && part->all.letters) {
        close_gap(plain);
        plain_write_verbatim(part, plain->out);
    } else if (part->element->kind == ELEMENT_TABLE && grid_init(&grid, part)) {
        write_grid(plain, &grid);
    } else {
        for (const struct part *child = part + 1; child < part->end; child = child->end) {
            write_part(plain, child);
        }
    }
    if (strikes) {
        close_mark(plain);
        plain->is_struck = false;
    }
    widen_gap(plain, gap);
}

void plain_write(const struct part *root, struct buf *out)
{
    write_part(&(struct plain){.out = out, .start = out->len}, root);
}

static void add_without_controls(struct buf *out, struct str text)
{
    while (text.len) {
        size_t control = glyph_control_len(text);
        if (!control || text.ptr[0] == '\n' || text.ptr[0] == '\t') {
            buf_add_char(out, text.ptr[0]);
        }
        text = str_skip(text, control ? control : 1);
    }
}

void plain_write_verbatim(const struct part *root, struct buf *out)
{
    size_t start = out->len;
    for (const struct part *part = root + 1; part < root->end; part = outline_next(part)) {
        /* Highlighters often give each line a block of its own. */
        bool mid_line = out->len > start && out->ptr[out->len - 1] != '\n';
        if (part->element->kind == ELEMENT_BREAK ||
            (mid_line && (element_is_block(part->element) || node_is_next_listing(part->node)))) {
            buf_add_char(out, '\n');
        }
        if (!part->dropped) {
            add_without_controls(out, part->text);
        }
    }
    while (out->len > start && ascii_is_space(out->ptr[out->len - 1])) {
        buf_truncate(out, out->len - 1);
    }
}
