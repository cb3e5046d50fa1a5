#include "parser/pdf/columns.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "parser/pdf/letters.h"

enum {
    LEAST_FULL_LINES = 3,
    LEAST_WIDTH = 8, /* of a column, in font sizes */
    LEAST_SPACES = 3,
    BLANK_LINES = 3, /* a longer step down the page may skip something that is drawn later */

    /* These bound the work on a page that has thousands of lines. */
    MOST_GUTTERS_TRIED = 48,
    MOST_DEPTH = 6,
    MOST_STRETCHES = 256
};

/* An empty upright strip that ends at `x`. */
struct gutter {
    int x, top, bottom;
};

enum part {
    ABOVE,
    LEFT,
    RIGHT,
    BELOW,
    PART_COUNT
};

/* Consecutive lines that are drawn near each other. */
struct stretch {
    size_t first, count;
    int top, bottom, left, right;
};

struct ordering {
    struct layout *layout;
    struct layout_line *spare; /* room for all the lines */
    int columns;
};

static bool is_prose(const struct layout *layout, const struct layout_line *line)
{
    struct str text = layout_text(layout, line);
    size_t spaces = 0;
    if (line->place.right - line->place.left < LEAST_WIDTH * line->place.size ||
        (line->place.is_monospaced && !layout->is_monospaced)) {
        return false;
    }
    for (size_t i = 0; i < text.len && spaces < LEAST_SPACES; i++) {
        spaces += text.ptr[i] == ' ';
    }
    return spaces == LEAST_SPACES || letters_need_no_space(letters_first(text));
}

/* The gutter before `line` reaches up and down to the nearest lines that cross it. */
static struct gutter gutter_before(const struct layout_line *lines, size_t count,
                                   const struct placement *line)
{
    struct gutter gutter = {line->left - line->size / 2, INT_MIN, INT_MAX};
    for (size_t i = 0; i < count; i++) {
        const struct placement *other = &lines[i].place;
        bool crosses = other->left < gutter.x && other->right > gutter.x;
        if (crosses && other->top < line->top) {
            gutter.top = MAX(gutter.top, other->bottom);
        } else if (crosses) {
            gutter.bottom = MIN(gutter.bottom, other->top);
        }
    }
    return gutter;
}

static enum part part_of(const struct placement *place, struct gutter gutter)
{
    int middle = (place->top + place->bottom) / 2;
    return middle <= gutter.top      ? ABOVE
           : middle >= gutter.bottom ? BELOW
           : place->left < gutter.x  ? LEFT
                                     : RIGHT;
}

/* Prose fills most of its lines, and the cells of a table do not. Returns the number of full lines
 * on one side of the gutter, or 0 if that side is no prose. */
static size_t count_full_lines(const struct layout *layout, const struct layout_line *lines,
                               size_t count, struct gutter gutter, enum part side)
{
    int widest = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (part_of(&lines[i].place, gutter) == side) {
            widest = MAX(widest, lines[i].place.right - lines[i].place.left);
            bytes += lines[i].len;
        }
    }
    size_t full = 0;
    size_t full_bytes = 0;
    for (const struct layout_line *line = lines; line < lines + count; line++) {
        if (part_of(&line->place, gutter) == side &&
            (line->place.right - line->place.left) * 4 >= widest * 3 && is_prose(layout, line)) {
            full++;
            full_bytes += line->len;
        }
    }
    return full >= LEAST_FULL_LINES && full_bytes * 5 >= bytes * 3 ? full : 0;
}

static bool was_tried(const struct gutter *tried, size_t count, const struct placement *line)
{
    for (size_t i = 0; i < count; i++) {
        if (abs(line->left - line->size / 2 - tried[i].x) * 4 <= line->size &&
            part_of(line, tried[i]) == RIGHT) {
            return true;
        }
    }
    return false;
}

/* Finds the gutter that has the most prose on both its sides. */
static bool find_gutter(const struct layout *layout, const struct layout_line *lines, size_t count,
                        struct gutter *best)
{
    struct gutter tried[MOST_GUTTERS_TRIED];
    size_t tries = 0;
    size_t most = 0;
    for (size_t i = 0; i < count && tries < MOST_GUTTERS_TRIED; i++) {
        if (!is_prose(layout, &lines[i]) || was_tried(tried, tries, &lines[i].place)) {
            continue;
        }
        struct gutter gutter = tried[tries++] = gutter_before(lines, count, &lines[i].place);
        size_t left = count_full_lines(layout, lines, count, gutter, LEFT);
        size_t right = left ? count_full_lines(layout, lines, count, gutter, RIGHT) : 0;
        if (right && left + right > most) {
            most = left + right;
            *best = gutter;
        }
    }
    return most > 0;
}

static struct stretch take_stretch(const struct layout_line *lines, size_t first, size_t count)
{
    const struct placement *start = &lines[first].place;
    struct stretch stretch = {first, 1, start->top, start->bottom, start->left, start->right};
    for (size_t i = first + 1; i < count; i++, stretch.count++) {
        const struct placement *place = &lines[i].place;
        if (place->bottom < stretch.top ||
            place->top > stretch.bottom + BLANK_LINES * place->size) {
            break;
        }
        stretch.top = MIN(stretch.top, place->top);
        stretch.bottom = MAX(stretch.bottom, place->bottom);
        stretch.left = MIN(stretch.left, place->left);
        stretch.right = MAX(stretch.right, place->right);
    }
    return stretch;
}

/* The top of a next column is higher than the foot of the last, but is not over it. */
static bool is_over(const struct stretch *a, const struct stretch *b)
{
    return a->bottom <= b->top && a->left < b->right && b->left < a->right;
}

static void order_downwards(struct ordering *ordering, struct layout_line *lines, size_t count)
{
    struct stretch stretches[MOST_STRETCHES];
    size_t found = 0;
    size_t taken = 0;
    for (; taken < count && found < MOST_STRETCHES; found++) {
        struct stretch stretch = take_stretch(lines, taken, count);
        size_t at = found;
        for (; at && is_over(&stretch, &stretches[at - 1]); at--) {
            stretches[at] = stretches[at - 1];
        }
        stretches[at] = stretch;
        taken += stretch.count;
    }
    memcpy(ordering->spare, lines, taken * sizeof *lines);
    for (size_t i = 0; i < found; i++) {
        memcpy(lines, ordering->spare + stretches[i].first, stretches[i].count * sizeof *lines);
        lines += stretches[i].count;
    }
}

/* Moves the lines of one part to the front, and returns their number. Both groups keep their
 * order. */
static size_t gather(struct ordering *ordering, struct layout_line *lines, size_t count,
                     struct gutter gutter, enum part part)
{
    size_t gathered = 0;
    size_t others = 0;
    for (size_t i = 0; i < count; i++) {
        if (part_of(&lines[i].place, gutter) == part) {
            lines[gathered++] = lines[i];
        } else {
            ordering->spare[others++] = lines[i];
        }
    }
    memcpy(lines + gathered, ordering->spare, others * sizeof *lines);
    return gathered;
}

static void order(struct ordering *ordering, struct layout_line *lines, size_t count, int depth)
{
    static const enum part PARTS[2][PART_COUNT] = {{ABOVE, LEFT, RIGHT, BELOW},
                                                   {ABOVE, RIGHT, LEFT, BELOW}};
    struct gutter gutter = {0};
    if (depth == MOST_DEPTH || !find_gutter(ordering->layout, lines, count, &gutter)) {
        order_downwards(ordering, lines, count);
        ordering->columns++;
        for (size_t i = 0; i < count; i++) {
            lines[i].column = ordering->columns;
        }
        return;
    }
    for (int i = 0; i < PART_COUNT; i++) {
        size_t gathered =
            gather(ordering, lines, count, gutter, PARTS[ordering->layout->runs_leftwards][i]);
        order(ordering, lines, gathered, depth + 1);
        lines += gathered;
        count -= gathered;
    }
}

void columns_order(struct layout *layout)
{
    struct ordering ordering = {layout, mem_resize(NULL, layout->count + 1, sizeof *layout->lines),
                                0};
    for (size_t first = 0, end; first < layout->count; first = end) {
        end = layout_page_end(layout, first);
        order(&ordering, layout->lines + first, end - first, 0);
    }
    free(ordering.spare);
}
