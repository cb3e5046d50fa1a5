#include "parser/pdf/rows.h"

#include <stdlib.h>
#include <sys/param.h>

#include "parser/pdf/letters.h"

enum {
    CELL_GAP = 115, /* as layout_gap() measures */
    MOST_CELLS = 64,
    MOST_SPACES = 80,
    LEAST_LEADER_DOTS = 5
};

int rows_advance(const struct placement *place, struct str text)
{
    return MAX((place->right - place->left) * 100 / (int)MAX(letters_count(text), 1), 1);
}

static bool overlaps(const struct placement *a, const struct placement *b)
{
    return MIN(a->right, b->right) - MAX(a->left, b->left) > a->size;
}

static size_t count_cells(const struct layout_line *lines, size_t most)
{
    size_t count = 1;
    while (count < MIN(most, MOST_CELLS) && lines[count].column == lines[0].column &&
           layout_is_same_row(&lines[count - 1].place, &lines[count].place) &&
           !overlaps(&lines[count - 1].place, &lines[count].place)) {
        count++;
    }
    return count;
}

static int by_left(const void *a, const void *b)
{
    const struct layout_line *first = a;
    const struct layout_line *second = b;
    int order = first->place.left - second->place.left;
    return order ? order : (first->at > second->at) - (first->at < second->at);
}

/* The dots that lead to a page number in a table of contents become a gap. */
static void add_without_leaders(struct buf *out, struct str text)
{
    while (text.len) {
        size_t end = 0;
        size_t dots = 0;
        while (end < text.len && (text.ptr[end] == '.' || text.ptr[end] == ' ')) {
            dots += text.ptr[end++] == '.';
        }
        buf_add(out, dots >= LEAST_LEADER_DOTS ? STR("\t") : str_head(text, end));
        buf_add(out, str_head(str_skip(text, end), 1));
        text = str_skip(text, end + 1);
    }
}

static void add_cells(struct buf *out, const struct layout *layout, const struct layout_line *cells,
                      size_t count)
{
    struct buf drawn = {0};
    for (size_t i = 0; i < count; i++) {
        if (i) {
            bool is_wide = layout_gap(&cells[i - 1].place, &cells[i].place) >= CELL_GAP;
            buf_add_char(&drawn, is_wide ? '\t' : ' ');
        }
        add_without_leaders(&drawn, layout_text(layout, &cells[i]));
    }
    letters_add(out, buf_str(&drawn), LETTERS_SINGLE_SPACES);
    buf_clear(&drawn);
}

static void add_code(struct buf *out, const struct layout *layout, const struct layout_line *parts,
                     size_t count)
{
    int advance = rows_advance(&parts[0].place, layout_text(layout, &parts[0]));
    for (size_t i = 0; i < count; i++) {
        int gap = i ? parts[i].place.left - parts[i - 1].place.right : 0;
        int spaces = MAX((gap * 100 + advance / 2) / advance, i > 0);
        buf_printf(out, "%*s%.*s", MIN(spaces, MOST_SPACES), "",
                   STR_ARG(layout_text(layout, &parts[i])));
    }
}

static struct placement place_of(const struct layout_line *cells, size_t count)
{
    struct placement place = cells[0].place;
    size_t longest = cells[0].len;
    for (size_t i = 1; i < count; i++) {
        layout_extend(&place, &cells[i].place, cells[i].len > longest);
        longest = MAX(longest, cells[i].len);
    }
    return place;
}

static void mirror(struct placement *place)
{
    int left = place->left;
    place->left = -place->right;
    place->right = -left;
}

void rows_join(struct layout *layout)
{
    struct buf text = {0};
    struct buf drawn = {0};
    size_t kept = 0;
    for (size_t i = 0, count; i < layout->count; i += count) {
        struct layout_line *cells = &layout->lines[i];
        count = count_cells(cells, layout->count - i);
        qsort(cells, count, sizeof *cells, by_left);
        struct layout_line row = {place_of(cells, count), text.len, 0, cells->column};
        buf_truncate(&drawn, 0);
        if (row.place.is_monospaced && !layout->is_monospaced) {
            add_code(&drawn, layout, cells, count);
        } else {
            add_cells(&drawn, layout, cells, count);
        }
        letters_add_in_reading_order(&text, buf_str(&drawn));
        row.len = text.len - row.at;
        if (layout->runs_leftwards) {
            mirror(&row.place);
        }
        layout->lines[kept] = row;
        kept += row.len > 0;
    }
    buf_clear(&layout->text);
    layout->text = text;
    layout->count = kept;
    buf_clear(&drawn);
}
