#include "parser/pdf/layout.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "parser/pdf/letters.h"

/* Lengths, in hundredths of the font's size. */
enum {
    WORD_GAP = 14,
    USUAL_ADVANCE = 55, /* from one letter to the next */
    COLUMN_GAP = 85
};

enum {
    LARGEST_BODY_SIZE = 255,
    LONGEST_SCRIPT_BYTES = 24
};

struct building {
    struct layout *layout;
    struct placement place; /* of the line in hand */
    struct buf text;
    size_t longest_run;
    int last_top, last_letters; /* of the last run */
};

bool layout_is_same_row(const struct placement *a, const struct placement *b)
{
    int overlap = MIN(a->bottom, b->bottom) - MAX(a->top, b->top);
    return a->page == b->page && overlap * 2 >= MIN(a->bottom - a->top, b->bottom - b->top);
}

size_t layout_page_end(const struct layout *layout, size_t first)
{
    size_t end = first;
    while (end < layout->count &&
           layout->lines[end].place.page == layout->lines[first].place.page) {
        end++;
    }
    return end;
}

int layout_gap(const struct placement *a, const struct placement *b)
{
    return (b->left - a->right) * 100 / MAX(a->size, b->size);
}

static void end_line(struct building *building)
{
    struct layout *layout = building->layout;
    size_t at = layout->text.len;
    struct str drawn = buf_str(&building->text);
    if (building->place.is_monospaced) {
        /* Spaces that indent code become part of its place. */
        size_t spaces = strspn(drawn.ptr, " ");
        building->place.left += (int)((size_t)(building->place.right - building->place.left) *
                                      spaces / MAX(letters_count(drawn), 1));
    }
    enum letters_spacing spacing = building->place.is_monospaced   ? LETTERS_KEEP_SPACES
                                   : letters_are_spaced_out(drawn) ? LETTERS_CLOSE_UP
                                                                   : LETTERS_SINGLE_SPACES;
    layout->lost_glyphs += letters_add(&layout->text, drawn, spacing);
    if (layout->text.len > at) {
        layout->lines =
            mem_grow(layout->lines, &layout->capacity, layout->count, sizeof *layout->lines);
        layout->lines[layout->count++] =
            (struct layout_line){building->place, at, layout->text.len - at, 0};
    }
    buf_truncate(&building->text, 0);
    building->longest_run = 0;
}

static bool is_raised(const struct placement *run, const struct placement *line)
{
    return layout_is_larger(line->size, run->size) && (line->bottom - run->bottom) * 4 > line->size;
}

static bool is_lowered(const struct placement *run, const struct placement *line)
{
    return layout_is_larger(line->size, run->size) &&
           (run->bottom - line->bottom) * 20 > line->size;
}

static bool is_no_alphanumeric(ucs4_t c)
{
    return !uc_is_alnum(c);
}

/* The same forms as a page's text has, so that 10 to the power of 6 does not read as 106. */
static const char *script_mark(const struct building *building, const struct placement *run,
                               struct str text)
{
    if (text.len > LONGEST_SCRIPT_BYTES || !letters_have_any(text, uc_is_alnum) ||
        str_is(text, "st") || str_is(text, "nd") || str_is(text, "rd") || str_is(text, "th")) {
        return NULL;
    }
    if (uc_is_upper(letters_first(text)) && layout_gap(&building->place, run) < -WORD_GAP) {
        return NULL; /* a capital that is tucked into a logo */
    }
    bool is_chemical =
        uc_is_alpha(letters_last(buf_str(&building->text))) && !letters_have_any(text, uc_is_alpha);
    return is_raised(run, &building->place)                    ? "^"
           : is_lowered(run, &building->place) && !is_chemical ? "_"
                                                               : NULL;
}

static void add_run_text(struct building *building, const struct placement *run, struct str text)
{
    struct buf *line = &building->text;
    const char *mark = script_mark(building, run, str_trim(text));
    if (mark) {
        bool is_compound = letters_have_any(str_trim(text), is_no_alphanumeric);
        buf_printf(line, is_compound ? "%s(%.*s)" : "%s%.*s", mark, STR_ARG(str_trim(text)));
        buf_add_text(line, str_ends(text, " ") ? " " : "");
        return;
    }
    bool follows_note_mark = is_raised(&building->place, run);
    if (follows_note_mark || layout_gap(&building->place, run) >= WORD_GAP) {
        buf_add_char(line, ' ');
    }
    buf_add(line, text);
}

/* A run may begin a little before the end of its line, as a letter beneath its accent does. */
static bool continues_line(const struct placement *line, const struct placement *run)
{
    bool is_script = layout_is_larger(line->size, run->size) && run->page == line->page &&
                     run->bottom > line->top && run->top < line->bottom;
    return (is_script || layout_is_same_row(line, run)) && run->left >= line->left &&
           abs(layout_gap(line, run)) < COLUMN_GAP;
}

void layout_extend(struct placement *line, const struct placement *part, bool is_longest)
{
    line->left = MIN(line->left, part->left);
    line->right = MAX(line->right, part->right);
    line->is_bold &= part->is_bold;
    line->is_monospaced &= part->is_monospaced;
    if (is_longest) {
        line->top = part->top;
        line->bottom = part->bottom;
        line->size = part->size;
    }
}

/* A run that goes up or down the page has no width, and only its start is known. */
static bool continues_upright(const struct placement *line, const struct placement *run)
{
    return run->page == line->page && run->left == line->left && run->right == run->left &&
           line->right == line->left;
}

static void on_run(void *context, const struct placement *run, struct str text)
{
    struct building *building = context;
    if (!str_trim(text).len) {
        buf_add_text(&building->text, building->text.len ? " " : "");
        return;
    }
    if (building->text.len && continues_upright(&building->place, run)) {
        int step = abs(run->top - building->last_top) * 100 / run->size;
        buf_add_text(&building->text,
                     step > building->last_letters * USUAL_ADVANCE + COLUMN_GAP / 3 ? " " : "");
        buf_add(&building->text, text);
    } else if (building->text.len && continues_line(&building->place, run)) {
        bool is_longest =
            text.len > building->longest_run && !script_mark(building, run, str_trim(text));
        add_run_text(building, run, text);
        layout_extend(&building->place, run, is_longest);
    } else {
        end_line(building);
        building->place = *run;
        buf_add(&building->text, text);
    }
    building->longest_run = MAX(building->longest_run, text.len);
    building->last_top = run->top;
    building->last_letters = (int)MIN(letters_count(text), SHRT_MAX);
}

/* Code is often set smaller than prose, and may outweigh it. */
static void find_body(struct layout *layout)
{
    size_t bytes_by_size[LARGEST_BODY_SIZE + 1] = {0};
    size_t monospaced_bytes = 0;
    for (size_t i = 0; i < layout->count; i++) {
        monospaced_bytes += layout->lines[i].place.is_monospaced ? layout->lines[i].len : 0;
    }
    layout->is_monospaced = monospaced_bytes * 10 > layout->text.len * 9;
    for (size_t i = 0; i < layout->count; i++) {
        const struct layout_line *line = &layout->lines[i];
        int size = MIN(line->place.size, LARGEST_BODY_SIZE);
        bytes_by_size[size] += line->place.is_monospaced == layout->is_monospaced ? line->len : 0;
        if (bytes_by_size[size] > bytes_by_size[layout->body_size]) {
            layout->body_size = size;
        }
    }
    layout->runs_leftwards = letters_run_leftwards(buf_str(&layout->text));
}

void layout_read(struct layout *layout, struct str xml)
{
    struct building building = {.layout = layout};
    runs_read(xml, on_run, &building);
    end_line(&building);
    buf_clear(&building.text);
    find_body(layout);
}

void layout_clear(struct layout *layout)
{
    free(layout->lines);
    buf_clear(&layout->text);
    *layout = (struct layout){0};
}
