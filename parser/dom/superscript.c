#include "parser/dom/superscript.h"

#include "common/core/base/mem.h"

enum {
    MOST_NODES = 16
};

#define MINUS "\u2212"

struct content {
    struct str first; /* the first text */
    bool is_compound; /* it has more than one term */
    bool is_linked;
};

static struct str text_of(const xmlNode *node)
{
    return str_of(node && node_is_text(node) ? (const char *)node->content : NULL);
}

static bool is_word_character(char c)
{
    return ascii_is_digit(c) || ascii_is_alpha(c);
}

/* Whether a term follows an operator that is not the first sign. `seen` counts earlier bytes. */
static bool has_second_term(struct str text, size_t seen)
{
    for (size_t i = seen ? 0 : 1; i < text.len; i++) {
        bool is_last = i + 1 == text.len;
        if ((strchr("+-*/=,", text.ptr[i]) && (seen || !is_last)) ||
            str_starts(str_skip(text, i), MINUS)) {
            return true;
        }
    }
    return false;
}

static struct content read_content(const xmlNode *root)
{
    struct content content = {.is_linked = node_is(root->parent, "a") && !root->prev};
    const xmlNode *node = root;
    for (int i = 0; node && i < MOST_NODES; i++, node = node_next(node, root)) {
        struct str text = str_trim(text_of(node));
        content.is_compound |= has_second_term(text, content.first.len);
        content.is_linked |= node_is(node, "a") && !content.first.len;
        content.first = content.first.len ? content.first : text;
    }
    return content;
}

/* The first character after the element within its parent, or 0. */
static char next_character(const xmlNode *node)
{
    node = node->next;
    while (node && node->type == XML_ELEMENT_NODE && !superscript_is(node)) {
        node = node->children;
    }
    struct str text = text_of(node);
    return (char)(text.len ? text.ptr[0] : 0);
}

static bool is_suffix(struct str text, char last)
{
    static const char *const ORDINALS[] = {"st", "nd",  "rd",  "th", "e", "er",
                                           "re", "ère", "ème", "o",  "a"};
    for (size_t i = 0; ascii_is_digit(last) && i < COUNT_OF(ORDINALS); i++) {
        if (str_is_nocase(text, ORDINALS[i])) {
            return true;
        }
    }
    return str_is(text, "TM") || str_is(text, "SM");
}

static bool is_numerator(const xmlNode *node)
{
    struct str bar = text_of(node->next);
    const xmlNode *below = str_is(bar, "/") || str_is(bar, "\u2044") ? node->next->next : NULL;
    struct str denominator = text_of(below && node_is(below, "sub") ? below->children : NULL);
    return denominator.len && ascii_is_digit(denominator.ptr[0]);
}

struct superscript_marks superscript_mark(const xmlNode *node, char last)
{
    struct content content = read_content(node);
    struct str text = content.first;
    bool is_raised = node_is(node, "sup");
    bool would_join =
        last && !ascii_is_space(last) && text.len &&
        (is_word_character(text.ptr[0]) || text.ptr[0] == '-' || str_starts(text, MINUS));
    if (!would_join || (is_raised && is_suffix(text, last))) {
        return (struct superscript_marks){0};
    }
    if (is_raised && is_numerator(node)) {
        return (struct superscript_marks){.before = STR(" ")};
    }
    if (is_raised && content.is_linked) {
        return (struct superscript_marks){STR("["), STR("]")};
    }
    if (content.is_compound) {
        return (struct superscript_marks){is_raised ? STR("^(") : STR("_("), STR(")")};
    }
    /* A count of atoms reads well unmarked, as in H2O, and so does a denominator. */
    char next = next_character(node);
    if (!is_raised && ascii_is_digit(text.ptr[0]) && !ascii_is_digit(last) &&
        !ascii_is_digit(next)) {
        return (struct superscript_marks){0};
    }
    return (struct superscript_marks){is_raised ? STR("^") : STR("_"),
                                      is_word_character(next) ? STR(" ") : STR_NONE};
}
