#include "parser/content/author.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "parser/content/byline.h"
#include "parser/content/declared.h"
#include "parser/dom/attribute.h"
#include "parser/dom/document.h"
#include "parser/dom/json_ld.h"
#include "parser/html/entity.h"

enum {
    MOST_AUTHORS = 10,
    MOST_DECLARED_BYTES = 200,
    MOST_SHOWN_WORDS = 6,
    MOST_BYLINE_NODES = 40,
    MOST_NAME_NODES = 8,
    MOST_NAME_DEPTH = 3,
};

#define META_NAMES "author article:author dc.creator dcterms.creator parsely-author sailthru.author"

struct search {
    xmlDocPtr doc;
    struct buf *names;
    int meta_count;
    int references;     /* that were resolved, each by a search of the page */
    bool follows_label; /* the last text was a label, such as "By", and nothing else */
};

/* What follows a label such as "Written by"; absent if the text does not begin with one. */
static struct str after_label(struct str text)
{
    static const char *const LABELS[] = {"by",           "written by",      "posted by",
                                         "published by", "started by",      "authors",
                                         "author",       "about the author"};
    for (size_t i = 0; i < COUNT_OF(LABELS); i++) {
        struct str rest = str_skip(text, strlen(LABELS[i]));
        if (str_starts_nocase(text, LABELS[i]) &&
            (!rest.len || ascii_is_space(rest.ptr[0]) || rest.ptr[0] == ':' ||
             str_starts(rest, "\u00A0"))) {
            rest = str_skip(rest, str_starts(rest, ":"));
            return str_trim(str_skip(rest, str_starts(rest, "\u00A0") ? 2 : 0));
        }
    }
    return STR_NONE;
}

static bool has_letter(struct str text)
{
    for (size_t i = 0; i < text.len; i++) {
        /* In UTF-8, 0xC2 and 0xE2 begin punctuation and signs. */
        uint8_t byte = (uint8_t)text.ptr[i];
        if (ascii_is_alpha(text.ptr[i]) || (byte > 0xC2 && byte != 0xE2)) {
            return true;
        }
    }
    return false;
}

static bool add_name(struct buf *names, struct str name)
{
    name = after_label(name).ptr ? after_label(name) : name;
    if (name.len < 2 || name.len > MOST_DECLARED_BYTES || !has_letter(name) ||
        str_contains_nocase(name, "://") || strchr("/,", name.ptr[0])) {
        return false;
    }
    const char *gap = names->len ? ", " : "";
    for (struct str word; (word = attribute_cut_word(&name)).len; gap = " ") {
        buf_add_text(names, gap);
        buf_add(names, word);
    }
    return true;
}

static void add_json_name(struct search *search, struct str author)
{
    struct str name = author;
    if (str_starts(author, "{")) {
        name = json_text_get(author, "name");
        if (!name.ptr && search->references++ < MOST_AUTHORS) {
            name = json_text_get(json_ld_resolve((xmlNode *)search->doc, author), "name");
        }
    }
    struct buf text = {0};
    struct buf scratch = {0};
    if (json_text_unquote(&text, name)) {
        add_name(search->names, str_trim(entity_decode(buf_str(&text), ENTITY_IN_TEXT, &scratch)));
    }
    buf_clear(&text);
    buf_clear(&scratch);
}

static bool take_json(void *ctx, struct str authors)
{
    struct search *search = ctx;
    if (str_starts(authors, "[")) {
        struct str author;
        for (int i = 0; i < MOST_AUTHORS && json_text_element(&authors, &author); i++) {
            add_json_name(search, author);
        }
    } else {
        add_json_name(search, authors);
    }
    return search->names->len > 0;
}

static bool take_meta(void *ctx, struct str name)
{
    return add_name(((struct search *)ctx)->names, name);
}

/* A paper has one meta element for each of its authors. */
static bool take_each_meta(void *ctx, struct str name)
{
    struct search *search = ctx;
    return add_name(search->names, name) && ++search->meta_count == MOST_AUTHORS;
}

/* A byline often goes on after the name, with a date or a role. */
static struct str before_separator(struct str text)
{
    static const char *const SEPARATORS[] = {"|",   "·",   "•",    "»",  "—", "–",
                                             " - ", " / ", " on ", "\n", ","};
    for (size_t i = 0; text.len && i < COUNT_OF(SEPARATORS); i++) {
        const char *at = memmem(text.ptr, text.len, SEPARATORS[i], strlen(SEPARATORS[i]));
        text.len = at ? (size_t)(at - text.ptr) : text.len;
    }
    return str_trim(text);
}

static bool starts_in_lower_case(struct str text)
{
    return text.len && text.ptr[0] >= 'a' && text.ptr[0] <= 'z';
}

/* A name is one word, as a user's is, or a few whose last is not in lower case. */
static bool add_shown_name(struct buf *names, struct str text)
{
    struct str name = before_separator(after_label(text).ptr ? after_label(text) : text);
    struct str rest = name;
    struct str last = STR_NONE;
    int words = 0;
    for (struct str word; (word = attribute_cut_word(&rest)).len; words++) {
        if (ascii_is_digit(word.ptr[0]) || str_ends(word, ":") || str_is_nocase(word, "by") ||
            str_is_nocase(word, "posted") || str_is_nocase(word, "published") ||
            str_is_nocase(word, "updated")) {
            return false;
        }
        last = word;
    }
    return words <= MOST_SHOWN_WORDS && (words == 1 || !starts_in_lower_case(last)) &&
           add_name(names, name);
}

static bool is_name_part(const xmlNode *node)
{
    static const char *const PROPERTIES[] = {"givenName", "additionalName", "familyName"};
    for (size_t i = 0; i < COUNT_OF(PROPERTIES); i++) {
        if (attribute_has_word(node, "itemprop", PROPERTIES[i])) {
            return true;
        }
    }
    return byline_is_marked(node, "first given middle othername last family surname fname lname");
}

/* Whether `text` may be more of the name that `first` begins. A role or a date beside a name has a
 * class or a link of its own, and a name of two words is whole unless its markup says otherwise. */
static bool continues_name(const xmlNode *first, const xmlNode *text)
{
    if (is_name_part(first->parent) && is_name_part(text->parent)) {
        return true;
    }
    struct str begun = byline_text(first);
    begun = after_label(begun).ptr ? after_label(begun) : begun;
    struct str more = before_separator(byline_text(text));
    struct str classes = attribute_get(text->parent, "class");
    bool is_alike = text->parent == first->parent->parent ||
                    (!node_is(text->parent, "a") && !node_is(text->parent, "time") &&
                     (!classes.len || str_equal(classes, attribute_get(first->parent, "class"))));
    return is_alike && !node_is(first->parent, "a") && str_find(begun, ' ') == begun.len &&
           !starts_in_lower_case(begun) && more.len && str_find(more, ' ') == more.len &&
           !starts_in_lower_case(more) && has_letter(more);
}

static bool breaks_line(const xmlNode *node)
{
    const struct element *element =
        node->type == XML_ELEMENT_NODE ? document_element_of(node) : NULL;
    return element && (element_is_block(element) || element->kind == ELEMENT_BREAK);
}

/* Adds the name that begins in the text node `first`, and may go on in others within `scope`. */
static bool add_name_from(struct buf *names, const xmlNode *first, const xmlNode *scope)
{
    struct buf whole = {0};
    buf_add(&whole, byline_text(first));
    const xmlNode *node = node_next(first, scope);
    for (int i = 0; node && !breaks_line(node) && i < MOST_NAME_NODES;
         i++, node = node_next(node, scope)) {
        if (byline_text(node).len && !continues_name(first, node)) {
            break;
        }
        if (byline_text(node).len) {
            buf_add_char(&whole, ' ');
            buf_add(&whole, byline_text(node));
        }
    }
    bool is_added =
        add_shown_name(names, buf_str(&whole)) || add_shown_name(names, byline_text(first));
    buf_clear(&whole);
    return is_added;
}

/* The nearest block, or what lies a few levels up. */
static const xmlNode *line_of(const xmlNode *text)
{
    const xmlNode *line = text->parent;
    for (int i = 0; i < MOST_NAME_DEPTH && !breaks_line(line) && line->parent; i++) {
        line = line->parent;
    }
    return line;
}

static bool add_first_name_within(struct buf *names, const xmlNode *element)
{
    const xmlNode *node = element;
    for (int i = 0; node && i < MOST_BYLINE_NODES; i++, node = node_next(node, element)) {
        struct str text = node_is(node, "meta") &&
                                  (node == element || attribute_has_word(node, "itemprop", "name"))
                              ? str_trim(attribute_get(node, "content"))
                              : byline_text(node);
        if (text.len > MOST_DECLARED_BYTES) {
            return false;
        }
        const xmlNode *line = node_is_text(node) ? line_of(node) : NULL;
        if (text.len &&
            (line ? add_name_from(names, node, byline_holds(element, line) ? line : element)
                  : add_shown_name(names, text))) {
            return true;
        }
    }
    return false;
}

static bool take_microdata(void *ctx, const xmlNode *node)
{
    return (attribute_has_word(node, "itemprop", "author") ||
            attribute_has_word(node, "rel", "author")) &&
           add_first_name_within(((struct search *)ctx)->names, node);
}

static bool take_labelled(void *ctx, const xmlNode *node)
{
    struct search *search = ctx;
    struct str text = byline_text(node);
    if (!text.len) {
        return false;
    }
    struct str rest = after_label(text);
    bool is_name = search->follows_label || (rest.len && !starts_in_lower_case(rest));
    search->follows_label = rest.ptr && !rest.len;
    return is_name && add_name_from(search->names, node, line_of(node));
}

/* The classes of an element that holds the whole page tell of the page, as "single-author" does. */
static bool take_marked(void *ctx, const xmlNode *node)
{
    bool holds_page = node_is(node, "html") || node_is(node, "body") || node_is(node, "main") ||
                      node_is(node, "article");
    bool is_marked = byline_is_marked(node, "author Author byline Byline username") &&
                     !byline_is_marked(node, "uthoriz uthoris uthorit");
    bool is_profile =
        node_is(node, "a") && str_contains_nocase(attribute_get(node, "href"), "/author/");
    return ((is_marked && !holds_page) || is_profile) &&
           add_first_name_within(((struct search *)ctx)->names, node);
}

bool author_find(xmlDocPtr doc, struct byline_places *places, struct buf *names)
{
    struct search search = {.doc = doc, .names = names};
    if (declared_in_json_ld(doc, "author", take_json, &search)) {
        return true;
    }
    declared_in_meta(doc, "citation_author", take_each_meta, &search);
    return names->len || declared_in_meta(doc, META_NAMES, take_meta, &search) ||
           byline_search(places, BYLINE_ANYWHERE, take_microdata, &search) ||
           byline_search(places, BYLINE_NEAR_TITLE, take_labelled, &search) ||
           byline_search(places, BYLINE_NEAR_TITLE, take_marked, &search) ||
           byline_search(places, BYLINE_ANYWHERE, take_marked, &search);
}
