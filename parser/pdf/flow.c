#include "parser/pdf/flow.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "parser/pdf/hyphens.h"
#include "parser/pdf/letters.h"

enum {
    TIGHTEST_PITCH = 90,
    USUAL_PITCH = 120,
    HEADING_PITCH = 150,
    WIDEST_PITCH = 260,
    NEARBY_LINES = 8,
    NARROWEST_COLUMN = 10 /* in font sizes */
};

static bool is_beneath(const struct placement *last, const struct placement *line)
{
    return last->page == line->page && line->bottom > last->bottom && line->left < last->right &&
           last->left < line->right;
}

static int pitch_between(const struct placement *last, const struct placement *line)
{
    return (line->bottom - last->bottom) * 100 / line->size;
}

/* Only a line that begins in lower case is counted, since that hardly begins a paragraph. */
struct flow flow_of(const struct layout *layout)
{
    size_t counts[WIDEST_PITCH + 1] = {0};
    int usual = USUAL_PITCH;
    for (size_t i = 1; i < layout->count; i++) {
        const struct layout_line *line = &layout->lines[i];
        const struct placement *last = &line[-1].place;
        ucs4_t initial = letters_first(layout_text(layout, line));
        int pitch = pitch_between(last, &line->place);
        if (is_beneath(last, &line->place) && pitch >= TIGHTEST_PITCH && pitch <= WIDEST_PITCH &&
            last->size == layout->body_size && line->place.size == layout->body_size &&
            line->place.is_monospaced == layout->is_monospaced && uc_is_alpha(initial) &&
            !uc_is_upper(initial)) {
            usual = ++counts[pitch] > counts[usual] ? pitch : usual;
        }
    }
    return (struct flow){layout, usual};
}

/* A superscript or a formula may push two lines apart, so they may be further apart the surer it
 * is that a sentence goes on. */
static bool is_close(const struct flow *flow, const struct layout_line *last,
                     const struct layout_line *line, bool ends_sentence, bool is_mid_sentence)
{
    int slack_percent = is_mid_sentence ? 145 : ends_sentence ? 116 : 125;
    bool is_large = layout_is_larger(line->place.size, flow->layout->body_size);
    int usual = MAX(flow->pitch_percent, is_large ? HEADING_PITCH : 0);
    return is_beneath(&last->place, &line->place) &&
           pitch_between(&last->place, &line->place) * 100 <= usual * slack_percent;
}

bool flow_ends_sentence(struct str text)
{
    static const char *const CLOSERS[] = {")", "\"", "”", "’"};
    for (size_t i = 0; i < COUNT_OF(CLOSERS); i++) {
        text.len -= str_ends(text, CLOSERS[i]) ? strlen(CLOSERS[i]) : 0;
    }
    ucs4_t last = letters_last(text);
    return last == ':' || uc_is_property_sentence_terminal(last);
}

/* How far the lines around `line` reach, of those that share its column and its type. */
static int right_edge_at(const struct layout *layout, const struct layout_line *line)
{
    size_t index = (size_t)(line - layout->lines);
    int edge = line->place.right;
    for (size_t i = index - MIN(index, NEARBY_LINES);
         i <= index + NEARBY_LINES && i < layout->count; i++) {
        const struct layout_line *other = &layout->lines[i];
        if (other->column == line->column && other->place.size == line->place.size &&
            abs(other->place.left - line->place.left) <= 2 * line->place.size) {
            edge = MAX(edge, other->place.right);
        }
    }
    return edge;
}

static int first_word_width(const struct layout *layout, const struct layout_line *line)
{
    struct str text = layout_text(layout, line);
    if (letters_need_no_space(letters_first(text))) {
        return line->place.size;
    }
    return (int)((size_t)(line->place.right - line->place.left) * str_find(text, ' ') / text.len);
}

/* Whether `last` would have had room for the first word of `line`. More room is asked of a line
 * that stops in the middle of a sentence. */
static bool stops_short(const struct layout *layout, const struct layout_line *last,
                        const struct layout_line *line, bool is_mid_sentence)
{
    int edge = right_edge_at(layout, last);
    int width = edge - last->place.left;
    int room = edge - last->place.right - first_word_width(layout, line);
    return is_mid_sentence
               ? room > width / 3
               : room > last->place.size * 3 / 2 || width < NARROWEST_COLUMN * last->place.size;
}

/* A first line is indented, or it hangs out as in a bibliography. Later lines are flush. */
static bool is_shifted(const struct layout_line *last, enum flow_position position,
                       const struct layout_line *line, bool ends_sentence)
{
    int shift = line->place.left - last->place.left;
    int centre_shift = shift + line->place.right - last->place.right;
    if (abs(shift) * 4 < line->place.size * 3 || abs(centre_shift) * 2 < line->place.size) {
        return false;
    }
    return position == FLOW_LATER_LINE ||
           (position == FLOW_FIRST_LINE && shift > 0 && ends_sentence);
}

bool flow_continues(const struct flow *flow, const struct layout_line *last,
                    enum flow_position position, const struct layout_line *line)
{
    const struct layout *layout = flow->layout;
    struct str before = layout_text(layout, last);
    bool ends_sentence = flow_ends_sentence(before);
    bool is_mid_sentence = !ends_sentence && uc_is_lower(letters_first(layout_text(layout, line)));
    bool is_broken = is_mid_sentence && hyphens_end(before);
    int size = MAX(last->place.size, line->place.size);
    if (abs(last->place.size - line->place.size) * (is_mid_sentence ? 8 : 20) > size ||
        (last->place.is_bold != line->place.is_bold && !is_mid_sentence)) {
        return false;
    }
    if (last->column != line->column || line->place.bottom < last->place.top) {
        bool is_overleaf = last->place.page != line->place.page;
        bool may_be_cell = !is_overleaf && last->column == line->column && !is_mid_sentence;
        return is_broken ||
               (!ends_sentence && !may_be_cell && !layout_is_larger(size, layout->body_size) &&
                (is_mid_sentence || position == FLOW_LATER_LINE) &&
                !stops_short(layout, last, line, is_mid_sentence));
    }
    if (!is_close(flow, last, line, ends_sentence, is_mid_sentence)) {
        return false;
    }
    if (is_broken || layout_is_larger(size, layout->body_size)) {
        return is_broken || !ends_sentence || !stops_short(layout, last, line, false);
    }
    return !stops_short(layout, last, line, is_mid_sentence) &&
           (is_mid_sentence || !is_shifted(last, position, line, ends_sentence));
}
