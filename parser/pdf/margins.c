#include "parser/pdf/margins.h"

#include <sys/param.h>

#include "common/core/base/mem.h"

enum {
    MARGIN_PERCENT = 20, /* of a page's height */
    MOST_LINES = 8,      /* in a margin; more are a table or a figure */
    NEARBY_PAGES = 2,    /* since left and right pages may differ */
    LEAST_PERCENT = 30,  /* of the pages have a running line, if the document has any */
    LONGEST_NUMBER = 6
};

/* What stands apart from the body at one edge of one page. */
struct margin {
    const struct layout_line *lines[MOST_LINES];
    size_t count;
    bool has_body;
    bool is_running[MOST_LINES];
};

/* How far the nearer and the farther side of a line are from the edge. */
static int near_side(const struct placement *place, bool is_top)
{
    return is_top ? place->top : place->page_height - place->bottom;
}

static int far_side(const struct placement *place, bool is_top)
{
    return near_side(place, is_top) + place->bottom - place->top;
}

static bool has_line(const struct margin *margin, const struct layout_line *line)
{
    for (size_t i = 0; i < margin->count; i++) {
        if (margin->lines[i] == line) {
            return true;
        }
    }
    return false;
}

/* Of the lines that `margin` lacks, of which there is at least one. */
static const struct layout_line *find_nearest(const struct margin *margin,
                                              const struct layout_line *lines, size_t count,
                                              bool is_top)
{
    size_t nearest = 0;
    int least = INT_MAX;
    for (size_t i = 0; i < count; i++) {
        if (near_side(&lines[i].place, is_top) < least && !has_line(margin, &lines[i])) {
            least = near_side(&lines[i].place, is_top);
            nearest = i;
        }
    }
    return &lines[nearest];
}

/* Takes lines from the edge inwards, up to the last blank space within the margin. */
static struct margin find_margin(const struct layout_line *lines, size_t count, bool is_top)
{
    struct margin margin = {0};
    size_t before_space = 0;
    for (int depth = 0; margin.count < count;) {
        const struct layout_line *next = find_nearest(&margin, lines, count, is_top);
        if (margin.count && (near_side(&next->place, is_top) - depth) * 4 >=
                                margin.lines[margin.count - 1]->place.size * 3) {
            before_space = margin.count;
        }
        depth = MAX(depth, far_side(&next->place, is_top));
        if (margin.count == MOST_LINES || depth * 100 > next->place.page_height * MARGIN_PERCENT ||
            (before_space && !layout_is_same_row(&next->place, &margin.lines[0]->place))) {
            break;
        }
        margin.lines[margin.count++] = next;
    }
    margin.has_body = margin.count < count || before_space;
    margin.count = margin.has_body ? before_space : margin.count;
    return margin;
}

static int take_number(struct str *text)
{
    int value = 0;
    for (int i = 0; i < LONGEST_NUMBER && text->len && ascii_is_digit(text->ptr[0]); i++) {
        value = value * 10 + text->ptr[0] - '0';
        *text = str_skip(*text, 1);
    }
    return value;
}

/* Whether the two are the same, but for numbers that have grown by `pages`. */
static bool is_repeated(struct str text, struct str later, int pages)
{
    while (text.len && later.len) {
        if (ascii_is_digit(text.ptr[0]) && ascii_is_digit(later.ptr[0])) {
            int growth = take_number(&later) - take_number(&text);
            if (growth != 0 && growth != pages) {
                return false;
            }
        } else if (text.ptr[0] == later.ptr[0]) {
            text = str_skip(text, 1);
            later = str_skip(later, 1);
        } else {
            return false;
        }
    }
    return text.len == later.len;
}

static bool consists_of(struct str text, const char *characters)
{
    while (text.len && strchr(characters, text.ptr[0])) {
        text = str_skip(text, 1);
    }
    return text.len == 0;
}

static bool is_number(struct str text)
{
    return text.len <= LONGEST_NUMBER &&
           (consists_of(text, "0123456789") || consists_of(text, "ivx"));
}

/* A page number shows that its whole row is a header, even if the rest names a new chapter. */
static void mark_running(const struct layout *layout, struct margin *margin, size_t index)
{
    const struct layout_line *line = margin->lines[index];
    for (size_t i = 0; i < margin->count; i++) {
        margin->is_running[i] |=
            i == index || (is_number(layout_text(layout, line)) &&
                           layout_is_same_row(&line->place, &margin->lines[i]->place));
    }
}

/* Large type that comes again is the heading of a slide or of a form. */
static bool are_running(const struct layout *layout, const struct layout_line *line,
                        const struct layout_line *later)
{
    return abs(line->place.top - later->place.top) * 2 < line->place.size &&
           line->place.size * 4 <= layout->body_size * 5 &&
           is_repeated(layout_text(layout, line), layout_text(layout, later),
                       later->place.page - line->place.page);
}

static void compare(const struct layout *layout, struct margin *margin, struct margin *later)
{
    for (size_t i = 0; i < margin->count && (margin->has_body || later->has_body); i++) {
        for (size_t k = 0; k < later->count; k++) {
            if (are_running(layout, margin->lines[i], later->lines[k])) {
                mark_running(layout, margin, i);
                mark_running(layout, later, k);
            }
        }
    }
}

/* A chapter's first page may have its number in a place where no other page has. */
static bool is_lone_page_number(const struct layout *layout, const struct margin *margin)
{
    struct str text = layout_text(layout, margin->lines[0]);
    return margin->count == 1 && is_number(text) &&
           !layout_is_larger(margin->lines[0]->place.size, layout->body_size * 11 / 10) &&
           take_number(&text) <= margin->lines[0]->place.page;
}

static void mark_edge(const struct layout *layout, bool is_top, bool *is_dropped)
{
    struct margin *margins = NULL;
    size_t count = 0;
    for (size_t first = 0, capacity = 0, end; first < layout->count; first = end) {
        end = layout_page_end(layout, first);
        margins = mem_grow(margins, &capacity, count, sizeof *margins);
        margins[count++] = find_margin(layout->lines + first, end - first, is_top);
    }
    size_t with_running = 0;
    for (size_t page = 0; page < count; page++) {
        for (size_t later = page + 1; later < count && later <= page + NEARBY_PAGES; later++) {
            compare(layout, &margins[page], &margins[later]);
        }
        with_running += memchr(margins[page].is_running, true, MOST_LINES) != NULL;
    }
    bool has_running = with_running * 100 >= count * LEAST_PERCENT;
    for (const struct margin *margin = margins; count; margin++, count--) {
        for (size_t i = 0; i < margin->count; i++) {
            is_dropped[margin->lines[i] - layout->lines] |=
                (has_running && margin->is_running[i]) || is_lone_page_number(layout, margin);
        }
    }
    free(margins);
}

void margins_drop(struct layout *layout)
{
    bool *is_dropped = mem_new(layout->count + 1);
    mark_edge(layout, true, is_dropped);
    mark_edge(layout, false, is_dropped);
    size_t kept = 0;
    for (size_t i = 0; i < layout->count; i++) {
        layout->lines[kept] = layout->lines[i];
        kept += !is_dropped[i];
    }
    layout->count = kept;
    free(is_dropped);
}
