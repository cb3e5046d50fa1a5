#include "parser/pdf/passages.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "parser/pdf/flow.h"
#include "parser/pdf/hyphens.h"
#include "parser/pdf/letters.h"
#include "parser/pdf/rows.h"

enum {
    MOST_DIGITS = 3,
    MOST_NOTES = 8, /* that may stand between the two parts of a paragraph */
    MOST_INDENT = 80,
    LONGEST_CODE_GAP = 3, /* in font sizes, as is the next */
    LONGEST_CODE_SHIFT = 30
};

struct finding {
    struct passages *passages;
    const struct layout *layout;
    struct flow flow;
    struct hyphens hyphens;
};

static bool is_gap_at(struct str text, size_t at)
{
    return at < text.len && (text.ptr[at] == ' ' || text.ptr[at] == '\t');
}

size_t passages_number_len(struct str text)
{
    size_t digits = 0;
    while (digits < MIN(text.len, MOST_DIGITS) && ascii_is_digit(text.ptr[digits])) {
        digits++;
    }
    bool is_one = digits && is_gap_at(text, digits + 1) && strchr(".)", text.ptr[digits]);
    return is_one ? digits + 2 : 0;
}

/* Returns the length of the first of `marks` that begins `text` as a word, with its space; or 0. */
static size_t mark_len(struct str text, const char *const *marks)
{
    for (; *marks; marks++) {
        if (str_starts(text, *marks) && is_gap_at(text, strlen(*marks))) {
            return strlen(*marks) + 1;
        }
    }
    return 0;
}

static size_t bullet_len(struct str text)
{
    return mark_len(text, (const char *[]){"•", "◦", "▪", "■", "●", "○", "‣", "►", "➢", NULL});
}

/* These begin an item only where a sentence cannot be going on. */
static size_t dash_len(struct str text)
{
    return mark_len(text, (const char *[]){"-", "–", "*", "∗", "·", NULL});
}

static bool is_code(const struct layout *layout, const struct layout_line *line)
{
    return line->place.is_monospaced && !layout->is_monospaced &&
           !layout_is_larger(line->place.size, layout->body_size);
}

static bool has_cells(const struct layout *layout, const struct layout_line *line)
{
    struct str text = layout_text(layout, line);
    text = str_skip(text, bullet_len(text) + dash_len(text) + passages_number_len(text));
    return str_find(text, '\t') < text.len;
}

/* A single wide gap may be a stretched space, or may follow the number of a heading. */
static bool is_row(const struct layout *layout, const struct layout_line *line)
{
    if (!has_cells(layout, line)) {
        return false;
    }
    bool ends_in_number = ascii_is_digit(layout_text(layout, line).ptr[line->len - 1]);
    if (layout_is_larger(line->place.size, layout->body_size) && !ends_in_number) {
        return false;
    }
    return ends_in_number || (line > layout->lines && has_cells(layout, line - 1)) ||
           (line + 1 < layout->lines + layout->count && has_cells(layout, line + 1));
}

static enum passage_kind kind_of(const struct layout *layout, const struct layout_line *line)
{
    struct str text = layout_text(layout, line);
    return is_code(layout, line)                ? PASSAGE_CODE
           : is_row(layout, line)               ? PASSAGE_ROW
           : bullet_len(text) || dash_len(text) ? PASSAGE_BULLETED
           : passages_number_len(text)          ? PASSAGE_NUMBERED
                                                : PASSAGE_PARAGRAPH;
}

static bool continues_code(const struct passage *code, const struct layout_line *line)
{
    const struct placement *last = &code->last->place;
    return abs(line->place.left - last->left) < LONGEST_CODE_SHIFT * last->size &&
           (line->place.page != last->page ||
            abs(line->place.top - last->bottom) <= LONGEST_CODE_GAP * last->size);
}

static bool continues(const struct finding *finding, const struct passage *passage,
                      const struct layout_line *line, enum passage_kind kind)
{
    const struct layout *layout = finding->layout;
    if (passage->kind == PASSAGE_CODE) {
        return kind == PASSAGE_CODE && continues_code(passage, line);
    }
    if (passage->kind == PASSAGE_ROW || kind == PASSAGE_ROW ||
        bullet_len(layout_text(layout, line))) {
        return false;
    }
    if (has_cells(layout, passage->last) && uc_is_upper(letters_first(layout_text(layout, line)))) {
        return false; /* a line with a label at its far end only seems to be full */
    }
    bool is_new_sentence = flow_ends_sentence(layout_text(layout, passage->last));
    bool is_under_item = line->place.left > passage->first->place.left + line->place.size / 2;
    if (kind != PASSAGE_PARAGRAPH &&
        (is_new_sentence || (passage->kind != PASSAGE_PARAGRAPH && !is_under_item))) {
        return false;
    }
    enum flow_position position = passage->line_count > 1              ? FLOW_LATER_LINE
                                  : passage->kind == PASSAGE_PARAGRAPH ? FLOW_FIRST_LINE
                                                                       : FLOW_FIRST_OF_ITEM;
    return flow_continues(&finding->flow, passage->last, position, line);
}

/* A sentence that a page has cut goes on after that page's footnotes, which are in smaller type. */
static struct passage *find_continued(const struct finding *finding, const struct layout_line *line,
                                      enum passage_kind kind)
{
    const struct passages *passages = finding->passages;
    bool may_skip = line > finding->layout->lines && line[-1].column != line->column &&
                    uc_is_lower(letters_first(layout_text(finding->layout, line)));
    for (size_t back = 1; back <= MIN(passages->count, MOST_NOTES); back++) {
        struct passage *passage = &passages->items[passages->count - back];
        if (!may_skip || !layout_is_larger(line->place.size * 21 / 20, passage->last->place.size)) {
            return continues(finding, passage, line, kind) ? passage : NULL;
        }
    }
    return NULL;
}

static void replace_tabs(struct buf *text)
{
    for (char *tab = text->ptr; tab && (tab = strchr(tab, '\t'));) {
        *tab = ' ';
    }
}

/* The lines of a block of code are consecutive. Their places give its indents and empty lines. */
static void write_code(struct passage *code, const struct layout *layout)
{
    int left = code->first->place.left;
    for (const struct layout_line *line = code->first; line <= code->last; line++) {
        left = MIN(left, line->place.left);
    }
    for (const struct layout_line *line = code->first; line <= code->last; line++) {
        const struct placement *place = &line->place;
        struct str text = layout_text(layout, line);
        int advance = rows_advance(place, text);
        int indent = ((place->left - left) * 100 + advance / 2) / advance;
        if (line > code->first) {
            bool follows_empty = place->top - line[-1].place.bottom > place->size;
            buf_add_text(&code->text, follows_empty ? "\n\n" : "\n");
        }
        buf_printf(&code->text, "%*s%.*s", MIN(indent, MOST_INDENT), "", STR_ARG(text));
    }
}

static void add_line(struct finding *finding, const struct layout_line *line)
{
    struct passages *passages = finding->passages;
    struct str text = layout_text(finding->layout, line);
    enum passage_kind kind = kind_of(finding->layout, line);
    struct passage *passage = find_continued(finding, line, kind);
    if (!passage) {
        passages->items = mem_grow(passages->items, &passages->capacity, passages->count,
                                   sizeof *passages->items);
        passage = &passages->items[passages->count++];
        *passage = (struct passage){.kind = kind, .first = line};
        text = str_skip(text, kind == PASSAGE_BULLETED ? bullet_len(text) + dash_len(text) : 0);
    }
    if (passage->kind != PASSAGE_CODE) {
        hyphens_join(&finding->hyphens, &passage->text, text);
    }
    passage->last = line;
    passage->line_count++;
}

void passages_find(struct passages *passages, const struct layout *layout)
{
    struct finding finding = {passages, layout, flow_of(layout), {0}};
    hyphens_init(&finding.hyphens, layout);
    for (size_t i = 0; i < layout->count; i++) {
        add_line(&finding, &layout->lines[i]);
    }
    hyphens_clear(&finding.hyphens);
    for (size_t i = 0; i < passages->count; i++) {
        struct passage *passage = &passages->items[i];
        if (passage->kind == PASSAGE_CODE) {
            write_code(passage, layout);
        } else if (passage->kind != PASSAGE_ROW) {
            replace_tabs(&passage->text);
        }
    }
}

void passages_clear(struct passages *passages)
{
    for (size_t i = 0; i < passages->count; i++) {
        buf_clear(&passages->items[i].text);
    }
    free(passages->items);
    *passages = (struct passages){0};
}
