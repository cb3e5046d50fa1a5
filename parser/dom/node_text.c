#include "parser/dom/node_text.h"

#include "common/core/base/mem.h"
#include "parser/dom/formula.h"
#include "parser/dom/superscript.h"

/* Sorted, for bsearch(). */
static const char BLOCKS[][sizeof "blockquote"] = {
    "address", "article", "aside", "blockquote", "br",         "caption", "dd",     "details",
    "div",     "dl",      "dt",    "fieldset",   "figcaption", "figure",  "footer", "form",
    "h1",      "h2",      "h3",    "h4",         "h5",         "h6",      "header", "hr",
    "legend",  "li",      "main",  "nav",        "ol",         "option",  "p",      "pre",
    "section", "summary", "table", "td",         "th",         "title",   "tr",     "ul",
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

struct writer {
    struct buf *out;
    size_t start;
    bool space_is_due, drops_struck;
};

static void write_text(struct writer *writer, const char *text)
{
    while (*text) {
        size_t word = strcspn(text, " \t\n\f\r");
        if (word) {
            bool spaced = writer->space_is_due && writer->out->len > writer->start;
            buf_add(writer->out, spaced ? STR(" ") : STR_NONE);
            buf_add(writer->out, (struct str){text, word});
        }
        writer->space_is_due = text[word] != '\0';
        text += word + writer->space_is_due;
    }
}

static void cross_tag(struct writer *writer, const xmlNode *node)
{
    if (!writer->space_is_due && node->type == XML_ELEMENT_NODE) {
        writer->space_is_due =
            bsearch(node->name, BLOCKS, COUNT_OF(BLOCKS), sizeof BLOCKS[0], compare_names) ||
            node_is_struck(node);
    }
}

/* Writes the element if it is a formula. Returns whether its children are still to be written. */
static bool enter(struct writer *writer, const xmlNode *node, bool is_root)
{
    if (node->type != XML_ELEMENT_NODE) {
        return is_root;
    }
    struct str classes = str_of(node_attribute(node, "class"));
    enum formula_role role = formula_role_of(node, classes);
    if (role == FORMULA_WHOLE) {
        struct buf formula = {0};
        formula_add(&formula, node);
        write_text(writer, buf_text(&formula));
        buf_clear(&formula);
        return false;
    }
    return is_root ||
           (role == FORMULA_NONE && !node_is(node, "script") && !node_is(node, "style") &&
            !node_is(node, "template") && !node_is_gutter(node, classes));
}

static void add_within(struct writer *writer, const xmlNode *root);

/* Returns whether the element's content was written too. As deep as the tree. */
static bool add_superscript(struct writer *writer, const xmlNode *node)
{
    struct buf *out = writer->out;
    bool is_joined = out->len > writer->start && !writer->space_is_due;
    struct superscript_marks marks =
        superscript_mark(node, (char)(is_joined ? out->ptr[out->len - 1] : 0));
    buf_add(out, marks.before);
    if (!marks.after.len) {
        return false;
    }
    add_within(writer, node);
    writer->space_is_due |= str_is(marks.after, " ");
    buf_add(out, str_trim(marks.after));
    return true;
}

static void add_within(struct writer *writer, const xmlNode *root)
{
    for (const xmlNode *node = root; node;) {
        bool has_text = node_is_text(node) || (node == root && node->type == XML_COMMENT_NODE);
        if (has_text && node->content) {
            write_text(writer, (const char *)node->content);
        }
        cross_tag(writer, node);
        writer->space_is_due |= node_is_next_listing(node);
        bool is_written = node != root && superscript_is(node) && add_superscript(writer, node);
        if (!is_written && enter(writer, node, node == root) && node->children &&
            (node == root || !(writer->drops_struck && node_is_struck(node)))) {
            node = node->children;
            continue;
        }
        while (node != root && !node->next) {
            node = node->parent;
            cross_tag(writer, node);
        }
        node = node == root ? NULL : node->next;
    }
}

void node_text_add(struct buf *out, const xmlNode *root)
{
    add_within(&(struct writer){.out = out, .start = out->len}, root);
}

void node_text_add_standing(struct buf *out, const xmlNode *root)
{
    add_within(&(struct writer){.out = out, .start = out->len, .drops_struck = true}, root);
}
