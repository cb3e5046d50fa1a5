#include "parser/content/label.h"

#include "common/core/base/mem.h"

struct word {
    const char *text;
    enum label label;
};

/* Words of class names and ids, in alphabetical order. A plural counts as its singular. */
static const struct word WORDS[] = {
    {"ad", LABEL_BOILERPLATE},          {"adsense", LABEL_BOILERPLATE},
    {"advert", LABEL_BOILERPLATE},      {"advertisement", LABEL_BOILERPLATE},
    {"advertising", LABEL_BOILERPLATE}, {"author", LABEL_ACCESSORY},
    {"banner", LABEL_ACCESSORY},        {"bio", LABEL_ACCESSORY},
    {"breadcrumb", LABEL_BOILERPLATE},  {"byline", LABEL_ACCESSORY},
    {"caption", LABEL_ACCESSORY},       {"comment", LABEL_DISCUSSION},
    {"commentlist", LABEL_DISCUSSION},  {"consent", LABEL_BOILERPLATE},
    {"cookie", LABEL_BOILERPLATE},      {"copyright", LABEL_ACCESSORY},
    {"credit", LABEL_ACCESSORY},        {"cta", LABEL_ACCESSORY},
    {"date", LABEL_ACCESSORY},          {"dateline", LABEL_ACCESSORY},
    {"discussion", LABEL_DISCUSSION},   {"footer", LABEL_BOILERPLATE},
    {"gallery", LABEL_ACCESSORY},       {"masthead", LABEL_BOILERPLATE},
    {"menu", LABEL_BOILERPLATE},        {"meta", LABEL_ACCESSORY},
    {"modal", LABEL_BOILERPLATE},       {"more", LABEL_ACCESSORY},
    {"nav", LABEL_BOILERPLATE},         {"navbar", LABEL_BOILERPLATE},
    {"navfooter", LABEL_BOILERPLATE},   {"navheader", LABEL_BOILERPLATE},
    {"navigation", LABEL_BOILERPLATE},  {"newsletter", LABEL_BOILERPLATE},
    {"pager", LABEL_BOILERPLATE},       {"pagination", LABEL_BOILERPLATE},
    {"popular", LABEL_ACCESSORY},       {"popup", LABEL_BOILERPLATE},
    {"print", LABEL_ACCESSORY},         {"promo", LABEL_ACCESSORY},
    {"rating", LABEL_ACCESSORY},        {"recommended", LABEL_ACCESSORY},
    {"related", LABEL_ACCESSORY},       {"reply", LABEL_DISCUSSION},
    {"respond", LABEL_DISCUSSION},      {"share", LABEL_BOILERPLATE},
    {"sharing", LABEL_BOILERPLATE},     {"sidebar", LABEL_BOILERPLATE},
    {"signup", LABEL_BOILERPLATE},      {"skip", LABEL_BOILERPLATE},
    {"slideshow", LABEL_ACCESSORY},     {"social", LABEL_BOILERPLATE},
    {"sponsor", LABEL_ACCESSORY},       {"sponsored", LABEL_ACCESSORY},
    {"subscribe", LABEL_BOILERPLATE},   {"subscription", LABEL_ACCESSORY},
    {"tag", LABEL_ACCESSORY},           {"teaser", LABEL_ACCESSORY},
    {"timestamp", LABEL_ACCESSORY},     {"tool", LABEL_ACCESSORY},
    {"toolbar", LABEL_BOILERPLATE},     {"topbar", LABEL_BOILERPLATE},
    {"trending", LABEL_ACCESSORY},      {"widget", LABEL_ACCESSORY},
};

static const char *const BOILERPLATE_ROLES[] = {
    "alertdialog", "banner",     "complementary", "contentinfo", "dialog",  "menu",
    "menubar",     "navigation", "search",        "toolbar",     "tooltip",
};

/* Whole class names that style sheets commonly keep out of sight or out of print. */
static const char *const UNSEEN_CLASSES[] = {
    "screen-reader-text", "sr-only", "visually-hidden", "visuallyhidden", "noprint", "no-print",
};

static enum label stronger(enum label a, enum label b)
{
    return a > b ? a : b;
}

static bool is_listed(struct str name, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (name.len && ascii_lower(name.ptr[0]) == list[i][0] && str_is_nocase(name, list[i])) {
            return true;
        }
    }
    return false;
}

static int compare_word(const void *key, const void *row)
{
    const char *a = key;
    const char *b = ((const struct word *)row)->text;
    return a[0] != b[0] ? a[0] - b[0] : strcmp(a, b);
}

static enum label label_of_word(struct str word)
{
    char lower[16] = "";
    word.len -= word.len > 2 && ascii_lower(word.ptr[word.len - 1]) == 's';
    for (size_t i = 0; i < word.len && word.len < sizeof lower; i++) {
        lower[i] = ascii_lower(word.ptr[i]);
    }
    const struct word *row = bsearch(lower, WORDS, COUNT_OF(WORDS), sizeof WORDS[0], compare_word);
    return row ? row->label : LABEL_NONE;
}

struct str label_cut_word(struct str *name)
{
    while (name->len && !ascii_is_alpha(name->ptr[0])) {
        *name = str_skip(*name, 1);
    }
    struct str word = str_head(*name, 1);
    while (word.len < name->len && ascii_is_alpha(word.ptr[word.len]) &&
           !(word.ptr[word.len - 1] >= 'a' && word.ptr[word.len] < 'a')) {
        word.len++;
    }
    *name = str_skip(*name, word.len);
    return word;
}

/* "has-sidebar" and "tag-cookies" describe an element, and do not say what it is. A
 * "social-embed" is quoted by the text around it. */
static enum label label_of_name(struct str name)
{
    static const char *const QUALIFIERS[] = {"has", "with", "no", "without", "tag", "category"};
    if (is_listed(name, UNSEEN_CLASSES, COUNT_OF(UNSEEN_CLASSES))) {
        return LABEL_BOILERPLATE;
    }
    enum label label = LABEL_NONE;
    while (name.len) {
        struct str word = label_cut_word(&name);
        if (str_is_nocase(word, "embed")) {
            return LABEL_NONE;
        }
        if (name.len && is_listed(word, QUALIFIERS, COUNT_OF(QUALIFIERS))) {
            break;
        }
        label = stronger(label, label_of_word(word));
    }
    return label;
}

/* The id of a section, a heading or a term is made from its text, which may be about anything. */
static bool has_descriptive_id(const struct part *part)
{
    bool container = part->element->kind == ELEMENT_BLOCK || part->element->kind == ELEMENT_LIST ||
                     part->element->kind == ELEMENT_CELL || part->element->kind == ELEMENT_TABLE;
    return container && !element_is(part->element, "section") && !part->classes.len;
}

static enum label label_of_element(const struct part *part)
{
    const struct element *element = part->element;
    struct str role = outline_attribute(part, "role");
    if (element_is(element, "nav") || element_is(element, "dialog") ||
        element_is(element, "search") ||
        is_listed(role, BOILERPLATE_ROLES, COUNT_OF(BOILERPLATE_ROLES))) {
        return LABEL_BOILERPLATE;
    }
    if (str_is(role, "note") || str_starts(role, "doc-")) {
        return LABEL_NONE;
    }
    if (element_is(element, "header") || element_is(element, "footer") ||
        element_is(element, "aside")) {
        return part->in_section ? LABEL_ACCESSORY : LABEL_BOILERPLATE;
    }
    return element_is(element, "figcaption") || element_is(element, "form") ? LABEL_ACCESSORY
                                                                            : LABEL_NONE;
}

/* A section's own heading, or a box set into its text, whatever the class says. */
static bool belongs_to_section(const struct part *part)
{
    if (!element_is(part->parent->element, "section") || !part->parent->parent->in_section) {
        return false;
    }
    return element_is(part->element, "header") || element_is(part->element, "aside");
}

static enum label label_of(const struct part *part)
{
    if (part->text.ptr || part->in_code || !part->parent || element_is(part->element, "body")) {
        return LABEL_NONE;
    }
    if (belongs_to_section(part)) {
        return LABEL_NONE;
    }
    enum label label = label_of_element(part);
    for (struct str classes = part->classes; classes.len;) {
        label = stronger(label, label_of_name(attribute_cut_word(&classes)));
    }
    if (has_descriptive_id(part)) {
        label = stronger(label, label_of_name(outline_attribute(part, "id")));
    }
    return label;
}

bool label_is_by_name(const struct part *part)
{
    return label_of_element(part) < part->label;
}

/* The "¶" or "#" beside a heading, which links to it. */
static bool is_section_mark(const struct part *part)
{
    if (part->element->kind != ELEMENT_LINK || part->end != part + 2 || part[1].letters > 1) {
        return false;
    }
    struct str mark = str_trim(part[1].text);
    return (str_is(mark, "¶") || str_is(mark, "#") || str_is(mark, "§")) &&
           str_starts(outline_attribute(part, "href"), "#");
}

void label_all(struct outline *outline)
{
    bool has_marks = false;
    for (struct part *part = outline->root; part < outline->root->end; part = outline_next(part)) {
        part->label = (unsigned char)label_of(part);
        if (is_section_mark(part)) {
            has_marks = part->dropped = part->is_hidden = true;
        }
    }
    if (has_marks) {
        outline_measure(outline);
    }
}

static bool declares_article(const xmlNode *element)
{
    if (!node_is(element, "meta")) {
        return attribute_has_word(element, "itemprop", "articleBody");
    }
    return attribute_has_word(element, "property", "article:published_time") ||
           (attribute_has_word(element, "property", "og:type") &&
            attribute_has_word(element, "content", "article"));
}

bool label_page_is_article(xmlDocPtr doc)
{
    for (const xmlNode *node = xmlDocGetRootElement(doc); node;
         node = node_next(node, (const xmlNode *)doc)) {
        if (node->type == XML_ELEMENT_NODE && declares_article(node)) {
            return true;
        }
    }
    return false;
}
