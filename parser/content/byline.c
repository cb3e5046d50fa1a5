#include "parser/content/byline.h"

#include "common/core/base/mem.h"
#include "parser/dom/attribute.h"

enum {
    BYTES_BEFORE_TITLE = 60, /* of text */
    BYTES_AFTER_TITLE = 600,
    LEAST_TITLE_BYTES = 10,
    MOST_TEASER_NODES = 80,
    MOST_HEADING_NODES = 8,
    MOST_MARK_BYTES = 300,
};

struct str byline_text(const xmlNode *node)
{
    return node->type == XML_TEXT_NODE ? str_trim(str_of((const char *)node->content)) : STR_NONE;
}

bool byline_is_marked(const xmlNode *node, const char *parts)
{
    struct str class = str_head(attribute_get(node, "class"), MOST_MARK_BYTES);
    struct str id = str_head(attribute_get(node, "id"), MOST_MARK_BYTES);
    for (struct str rest = str_of(class.len || id.len ? parts : NULL); rest.len;) {
        struct str part = attribute_cut_word(&rest);
        if (memmem(class.ptr ? class.ptr : "", class.len, part.ptr, part.len) ||
            memmem(id.ptr ? id.ptr : "", id.len, part.ptr, part.len)) {
            return true;
        }
    }
    return false;
}

static bool is_one_of(const xmlNode *element, const char *names)
{
    for (struct str rest = str_of(names); rest.len;) {
        if (str_is(attribute_cut_word(&rest), (const char *)element->name)) {
            return true;
        }
    }
    return false;
}

bool byline_holds(const xmlNode *outer, const xmlNode *inner)
{
    while (inner && inner != outer) {
        inner = inner->parent;
    }
    return inner != NULL;
}

static const xmlNode *first_text(const xmlNode *element)
{
    const xmlNode *node = element;
    for (int i = 0; node && i < MOST_HEADING_NODES; i++, node = node_next(node, element)) {
        if (byline_text(node).len) {
            return node;
        }
    }
    return NULL;
}

/* The first h1 may be the site's name, so the heading that has the most of <title> is preferred. */
static const xmlNode *find_title(const xmlNode *root)
{
    struct str title = STR("");
    const xmlNode *best = NULL;
    size_t best_len = LEAST_TITLE_BYTES;
    for (const xmlNode *node = root; node; node = node_next(node, root)) {
        bool is_h1 = node_is(node, "h1");
        const xmlNode *first =
            is_h1 || node_is(node, "h2") || node_is(node, "title") ? first_text(node) : NULL;
        struct str text = first ? str_head(byline_text(first), MOST_MARK_BYTES) : STR_NONE;
        if (!text.len || node_is(node, "title")) {
            title = title.len || !text.len ? title : text;
        } else if (text.len > best_len && (is_h1 || 2 * text.len > title.len) &&
                   memmem(title.ptr, title.len, text.ptr, text.len)) {
            best = node;
            best_len = text.len;
        } else if (is_h1 && !best) {
            best = node;
        }
    }
    return best;
}

static bool is_linked_heading(const xmlNode *heading, const xmlNode *within)
{
    const xmlNode *node = first_text(heading);
    while (node && node != within && !node_is(node, "a")) {
        node = node->parent;
    }
    /* In a forum, the heading of a post is its author's name or a link to the post itself. */
    struct str href = node_is(node, "a") ? attribute_get(node, "href") : STR_NONE;
    return href.len && str_find(href, '#') == href.len &&
           !byline_is_marked(heading, "name author user");
}

/* Whether the element is an entry of a list, whose first heading links to another page. */
static bool is_teaser(const xmlNode *element)
{
    if (!is_one_of(element, "article li a") && !byline_is_marked(element, "card item teaser")) {
        return false;
    }
    const xmlNode *node = element;
    for (int i = 0; node && i < MOST_TEASER_NODES; i++, node = node_next(node, element)) {
        if (node_is(node, "h2") || node_is(node, "h3") || node_is(node, "h4")) {
            return is_linked_heading(node, element);
        }
    }
    return false;
}

/* The authors and dates in a citation are those of another work. */
static bool is_citation(const xmlNode *element)
{
    return byline_is_marked(element, "biblio citation references ref-list csl-") ||
           str_is(attribute_get(element, "role"), "doc-bibliography") ||
           attribute_has_word(element, "itemprop", "citation");
}

static int heading_level(const xmlNode *node)
{
    const xmlChar *name = node->type == XML_ELEMENT_NODE ? node->name : (const xmlChar *)"";
    return name[0] == 'h' && name[1] >= '1' && name[1] <= '6' && !name[2] ? name[1] - '0' : 0;
}

static bool heads_bibliography(const xmlNode *heading)
{
    static const char *const NAMES[] = {"references", "bibliography",    "works cited",
                                        "sources",    "further reading", "literature"};
    const xmlNode *first = first_text(heading);
    struct str text = first ? byline_text(first) : STR("");
    while (text.len && !ascii_is_alpha(text.ptr[0])) {
        text = str_skip(text, 1);
    }
    text.len -= str_ends(text, ":");
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (str_is_nocase(text, NAMES[i])) {
            return true;
        }
    }
    return false;
}

/* A bibliography that only its heading marks ends with that heading's parent, or at the next
 * heading that is no lower. Returns the last node of it. */
static const xmlNode *end_of_bibliography(const xmlNode *heading)
{
    const xmlNode *last = heading;
    while (last->next &&
           !(heading_level(last->next) && heading_level(last->next) <= heading_level(heading))) {
        last = last->next;
    }
    return last;
}

static bool is_apart(const xmlNode *node)
{
    if (node->type != XML_ELEMENT_NODE || is_one_of(node, "html body main")) {
        return false;
    }
    struct str type = attribute_get(node, "itemtype");
    return is_one_of(node, "nav title script style select blockquote figcaption pre code") ||
           (node_is(node, "aside") && !node_is(node->parent, "article")) ||
           str_ends(type, "/Review") || str_ends(type, "/Comment") ||
           byline_is_marked(node, "comment related reviews testimonial footer menu-") ||
           is_citation(node) || is_teaser(node);
}

static const xmlNode *next_outside(const xmlNode *node, const xmlNode *root)
{
    while (node != root && !node->next) {
        node = node->parent;
    }
    return node == root ? NULL : node->next;
}

/* A page with no heading counts as having one at its start. */
static void find_near_title(struct byline_places *places)
{
    places->near_start = places->near_end = places->title;
    for (size_t bytes = 0; places->near_start > 0 && bytes < BYTES_BEFORE_TITLE;) {
        bytes += byline_text(places->nodes[--places->near_start]).len;
    }
    for (size_t bytes = 0; places->near_end < places->count && bytes < BYTES_AFTER_TITLE;) {
        bytes += byline_text(places->nodes[places->near_end++]).len;
    }
}

static void find_places(struct byline_places *places)
{
    const xmlNode *root = xmlDocGetRootElement(places->doc);
    const xmlNode *title = find_title(root);
    for (const xmlNode *node = root; node;) {
        if (node == title) {
            places->title = places->count;
        }
        if (heading_level(node) && heads_bibliography(node)) {
            node = next_outside(end_of_bibliography(node), root);
            continue;
        }
        if (node == title || (is_apart(node) && !byline_holds(node, title))) {
            node = next_outside(node, root);
            continue;
        }
        if (node->type == XML_ELEMENT_NODE || byline_text(node).len) {
            places->nodes =
                mem_grow(places->nodes, &places->capacity, places->count, sizeof *places->nodes);
            places->nodes[places->count++] = node;
        }
        node = node_next(node, root);
    }
    find_near_title(places);
    places->are_found = true;
}

void byline_clear(struct byline_places *places)
{
    free(places->nodes);
    *places = (struct byline_places){0};
}

static bool search_between(const struct byline_places *places, size_t start, size_t end,
                           byline_take_fn *take, void *ctx)
{
    for (size_t i = start; i < end; i++) {
        if (take(ctx, places->nodes[i])) {
            return true;
        }
    }
    return false;
}

bool byline_search(struct byline_places *places, enum byline_reach reach, byline_take_fn *take,
                   void *ctx)
{
    if (!places->are_found) {
        find_places(places);
    }
    bool is_near = reach == BYLINE_NEAR_TITLE;
    return search_between(places, places->title, is_near ? places->near_end : places->count, take,
                          ctx) ||
           search_between(places, is_near ? places->near_start : 0, places->title, take, ctx);
}
