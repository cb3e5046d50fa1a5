#include "parser/content/outline.h"

#include "common/core/base/mem.h"
#include "parser/content/streamed.h"
#include "parser/dom/document.h"
#include "parser/dom/dom_limits.h"
#include "parser/dom/formula.h"
#include "parser/dom/superscript.h"

enum {
    SENTENCE_LETTERS = 50,
    MOST_WRAPPERS = 4 /* around an element's first text */
};

struct builder {
    struct outline *outline;
    struct streamed streamed;
    struct part *next; /* the first place that is free */
    char last;         /* the last character of the line so far, or 0 */
    int depth;
};

/* The attributes that matter to every element, read in one pass. */
struct markup {
    struct str classes, id, role, style, hidden;
    bool has_href, controls;
};

static const struct element SHOWN_INLINE = {"", ELEMENT_INLINE, 0};
static const struct element SHOWN_NOSCRIPT = {"noscript", ELEMENT_BLOCK, 0};

static bool style_hides(struct str style)
{
    while (style.ptr) {
        struct str value = str_cut(&style, ';');
        struct str property = str_trim(str_cut(&value, ':'));
        value = str_trim(value);
        if ((str_is_nocase(property, "display") && str_starts_nocase(value, "none")) ||
            (str_is_nocase(property, "visibility") && str_starts_nocase(value, "hidden"))) {
            return true;
        }
    }
    return false;
}

static struct markup read_markup(const xmlNode *element)
{
    struct markup markup = {0};
    for (const xmlAttr *each = element->properties; each; each = each->next) {
        const char *name = (const char *)each->name;
        const char *value = each->children ? (const char *)each->children->content : "";
        struct str *kept = name[0] == 'c' && strcmp(name, "class") == 0    ? &markup.classes
                           : name[0] == 'i' && strcmp(name, "id") == 0     ? &markup.id
                           : name[0] == 'r' && strcmp(name, "role") == 0   ? &markup.role
                           : name[0] == 's' && strcmp(name, "style") == 0  ? &markup.style
                           : name[1] == 'i' && strcmp(name, "hidden") == 0 ? &markup.hidden
                                                                           : NULL;
        if (kept) {
            *kept = str_of(value ? value : "");
        }
        markup.has_href |= name[0] == 'h' && strcmp(name, "href") == 0;
        markup.controls |= name[0] == 'a' && (strcmp(name, "aria-controls") == 0 ||
                                              strcmp(name, "aria-expanded") == 0);
    }
    return markup;
}

/* A page that hides its whole body does so only until its scripts have run. A tab's panel is one
 * click away. */
static bool hides(const xmlNode *node, const struct markup *markup)
{
    bool does = (markup->hidden.ptr && !str_is_nocase(markup->hidden, "until-found")) ||
                style_hides(markup->style) || node_is(node, "noscript");
    return does && !node_is(node, "html") && !node_is(node, "body") &&
           !str_is_nocase(markup->role, "tabpanel");
}

static int count_letters(struct str text)
{
    int letters = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.ptr[i];
        letters += (c > ' ' && c < 0x80) + (c >= 0xC3) + (c >= 0xE3);
    }
    return letters;
}

static struct part *add_part(struct builder *builder, struct part *parent, const xmlNode *node,
                             const struct element *element)
{
    struct part *part = builder->next++;
    *part = (struct part){
        .node = node,
        .element = element,
        .parent = parent,
        .end = part + 1,
        .block = !parent || element_is_block(element) ? part : parent->block,
        .in_link = parent && parent->in_link,
        .in_code = parent && parent->in_code,
        .in_section = parent && parent->in_section,
    };
    return part;
}

static struct part *add_text(struct builder *builder, struct part *parent, const xmlNode *node,
                             struct str text)
{
    struct part *part = add_part(builder, parent, node, &SHOWN_INLINE);
    part->text = text;
    part->letters = count_letters(text);
    builder->last = (char)(text.len ? text.ptr[text.len - 1] : builder->last);
    return part;
}

static void add_formula(struct builder *builder, struct part *parent, const xmlNode *node)
{
    struct outline *outline = builder->outline;
    struct buf formula = {0};
    bool is_tex = formula_add(&formula, node);
    outline->formulas = mem_grow(outline->formulas, &outline->formula_capacity,
                                 outline->formula_count, sizeof *outline->formulas);
    char *text = outline->formulas[outline->formula_count++] = buf_take(&formula);
    add_text(builder, parent, node, str_of(text))->is_tex = is_tex;
}

static bool has_words(const xmlNode *node)
{
    return node && node_is_text(node) && str_trim(str_of((const char *)node->content)).len;
}

/* A button that opens a section is that section's heading, and one between words is part of their
 * sentence. Returns NULL for what is not shown. */
static const struct element *element_as_shown(const xmlNode *node, const struct part *parent,
                                              const struct markup *markup)
{
    const struct element *element = document_element_of(node);
    if (element->kind != ELEMENT_UNSEEN) {
        return element;
    }
    if (element_is(element, "button")) {
        bool heads = markup->controls || parent->block->element->kind == ELEMENT_HEADING;
        return heads || (has_words(node->prev) && has_words(node->next)) ? &SHOWN_INLINE : NULL;
    }
    return element_is(element, "noscript") ? &SHOWN_NOSCRIPT : NULL;
}

static void add_node(struct builder *builder, struct part *parent, const xmlNode *node);

static void add_children(struct builder *builder, struct part *parent, const xmlNode *node)
{
    builder->depth++;
    for (const xmlNode *child = node->children; child; child = child->next) {
        const xmlNode *filling =
            builder->streamed.count && builder->depth < DOM_MAX_DEPTH && node_is(child, "template")
                ? streamed_take(&builder->streamed, child, &child)
                : NULL;
        if (filling) {
            add_children(builder, parent, filling);
        } else if (node_is(child, "head")) {
            add_children(builder, parent, child); /* A page may begin with its noscript. */
        } else if (builder->depth <= 2 * DOM_MAX_DEPTH) {
            add_node(builder, parent, child);
        }
    }
    builder->depth--;
}

/* The first character within the element, or 0. */
static char first_character(const xmlNode *node)
{
    for (int depth = 0; node && node->type == XML_ELEMENT_NODE && depth < MOST_WRAPPERS; depth++) {
        node = node->children;
    }
    return (char)(node && node_is_text(node) ? node->content[0] : 0);
}

/* Neighbours that only a style sheet keeps apart, such as a price and a count or two tags, would
 * run together. `last` is the character before the element. */
static bool is_another_item(const struct part *part, char last)
{
    const xmlNode *before = part->node->prev;
    bool ends_word = ascii_is_digit(last) || (last >= 'a' && last <= 'z');
    if (!ends_word || !before) {
        return false;
    }
    char first = first_character(part->node);
    bool is_capital = first >= 'A' && first <= 'Z';
    if (before->type != XML_ELEMENT_NODE) {
        return part->classes.len && ascii_is_digit(last) && is_capital;
    }
    if (part->element->kind == ELEMENT_LINK && node_is(before, "a")) {
        return (ascii_is_alpha(first) || ascii_is_digit(first)) &&
               !str_equal(attribute_get(before, "href"), outline_attribute(part, "href"));
    }
    struct str classes = attribute_get(before, "class");
    if (!part->classes.len || !classes.len) {
        return false;
    }
    return ascii_is_digit(first) ? !ascii_is_digit(last) || !str_equal(classes, part->classes)
                                 : is_capital;
}

static void add_element(struct builder *builder, struct part *parent, const xmlNode *node,
                        const struct element *element, const struct markup *markup)
{
    struct part *part = add_part(builder, parent, node, element);
    part->classes = markup->classes;
    part->in_link |= element->kind == ELEMENT_LINK && markup->has_href;
    part->in_code |= element->kind == ELEMENT_CODE || element->kind == ELEMENT_PREFORMATTED;
    part->is_main = element_is(element, "main") || str_is_nocase(markup->role, "main");
    part->in_section |=
        element_is(element, "section") || element_is(element, "article") || part->is_main;
    part->dropped = part->is_hidden = hides(node, markup);
    builder->outline->has_hidden |= part->is_hidden;
    bool breaks = element_is_block(element) || element->kind == ELEMENT_BREAK;
    struct superscript_marks marks = {0};
    if (superscript_is(node)) {
        marks = superscript_mark(node, builder->last);
    } else if (!breaks && !part->in_code && is_another_item(part, builder->last)) {
        marks.before = STR(" ");
    }
    builder->last = (char)(breaks ? 0 : builder->last);
    if (marks.before.len) {
        add_text(builder, part, node, marks.before);
    }
    add_children(builder, part, node);
    if (marks.after.len) {
        add_text(builder, part, node, marks.after);
    }
    builder->last = (char)(breaks ? 0 : builder->last);
    part->end = builder->next;
}

/* As deep as twice DOM_MAX_DEPTH. */
static void add_node(struct builder *builder, struct part *parent, const xmlNode *node)
{
    if (node->type == XML_TEXT_NODE) {
        add_text(builder, parent, node, str_of((const char *)node->content));
    }
    if (node->type != XML_ELEMENT_NODE) {
        return;
    }
    struct markup markup = read_markup(node);
    enum formula_role role = formula_role_of(node, markup.classes);
    if (role == FORMULA_WHOLE) {
        add_formula(builder, parent, node);
    }
    const struct element *element = role ? NULL : element_as_shown(node, parent, &markup);
    if (element && !(markup.classes.len && node_is_gutter(node, markup.classes)) &&
        !(markup.hidden.ptr && streamed_pass(&builder->streamed, markup.id))) {
        add_element(builder, parent, node, element, &markup);
    }
}

void outline_init(struct outline *outline, xmlDocPtr doc)
{
    struct builder builder = {.outline = outline};
    const xmlNode *html = xmlDocGetRootElement(doc);
    size_t count = 1;
    for (const xmlNode *node = html->children; node; node = node_next(node, html)) {
        bool follows_element = node->prev && node->prev->type == XML_ELEMENT_NODE;
        count += superscript_is(node) ? 3U : 1U + follows_element; /* with the marks around it */
        if (node->type == XML_ELEMENT_NODE && node_attribute(node, "hidden")) {
            streamed_note(&builder.streamed, node, attribute_get(node, "id"));
        }
    }
    streamed_sort(&builder.streamed);
    builder.next = mem_resize(NULL, count, sizeof(struct part));
    *outline = (struct outline){.doc = doc, .root = builder.next};
    add_element(&builder, NULL, html, element_find("html"), &(struct markup){0});
    streamed_clear(&builder.streamed);
    outline_measure(outline);
}

void outline_clear(struct outline *outline)
{
    for (size_t i = 0; i < outline->formula_count; i++) {
        free(outline->formulas[i]);
    }
    free(outline->formulas);
    free(outline->root);
    *outline = (struct outline){0};
}

static void add_amount(struct amount *sum, struct amount more)
{
    sum->letters += more.letters;
    sum->linked += more.linked;
    sum->prose += more.prose;
}

static int count_prose(const struct part *block)
{
    int unlinked = block->own.letters - block->own.linked;
    bool sentences = unlinked >= SENTENCE_LETTERS && unlinked > block->own.linked / 2;
    return sentences && block->element->kind != ELEMENT_HEADING ? unlinked : 0;
}

void outline_measure(struct outline *outline)
{
    struct part *root = outline->root;
    for (struct part *part = root; part < root->end; part++) {
        part->own = part->all = (struct amount){0};
    }
    for (struct part *part = root; part < root->end; part = outline_next(part)) {
        if (!part->dropped) {
            part->all = (struct amount){part->letters, part->in_link ? part->letters : 0, 0};
            add_amount(&part->block->own, part->all);
        }
    }
    for (struct part *part = root->end - 1; part > root; part--) {
        part->own.prose = count_prose(part);
        part->all.prose += part->own.prose;
        add_amount(&part->parent->all, part->all);
    }
}
