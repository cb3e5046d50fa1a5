#include "parser/dom/document.h"

#include <libxml/HTMLtree.h>
#include <libxml/parserInternals.h>
#include <obstack.h>

#include "common/core/base/mem.h"
#include "parser/dom/dom_limits.h"
#include "parser/dom/node.h"

enum {
    ARENA_STEP_BYTES = 64 << 10
};

static void *allocate_step(long bytes)
{
    return mem_resize(NULL, (size_t)bytes, 1);
}

void document_init(struct document *document, struct str html)
{
    struct obstack *arena = mem_new(sizeof *arena);
    obstack_specify_allocation(arena, ARENA_STEP_BYTES, sizeof(void *), allocate_step, free);
    *document = (struct document){
        .doc = mem_check(htmlNewDocNoDtD(NULL, NULL)), .html = html, .plain = str_head(html, 0)};
    document->doc->encoding = mem_check(xmlStrdup(BAD_CAST "UTF-8"));
    document->doc->_private = arena;
}

/* One search serves all the slices before the next character that needs decoding. */
struct str document_decode(struct document *document, struct str raw, enum entity_context context)
{
    struct str *plain = &document->plain;
    if (raw.len && (raw.ptr < plain->ptr || raw.ptr + raw.len > plain->ptr + plain->len)) {
        *plain = str_skip(document->html, (size_t)(raw.ptr - document->html.ptr));
        plain->len = entity_plain_length(*plain);
        return plain->len < raw.len ? entity_decode(raw, context, &document->value) : raw;
    }
    return raw;
}

void document_free(xmlDocPtr doc)
{
    if (doc) {
        obstack_free(doc->_private, NULL);
        free(doc->_private);
        doc->children = doc->last = NULL;
        xmlFreeDoc(doc);
    }
}

/* glibc's macro aligns a pointer by adding to NULL, which UBSan would report. */
__attribute__((no_sanitize("pointer-overflow"))) static void *allocate(xmlDocPtr doc, size_t bytes)
{
    return obstack_alloc((struct obstack *)doc->_private, (int)bytes);
}

static xmlChar *copy_text(xmlDocPtr doc, struct str text)
{
    xmlChar *copy = allocate(doc, text.len + 1);
    memcpy(copy, text.len ? text.ptr : "", text.len);
    copy[text.len] = '\0';
    return copy;
}

static bool is_text(const xmlNode *node)
{
    return node && node->type == XML_TEXT_NODE;
}

static void join_text(xmlNode *first, struct buf *joined)
{
    buf_truncate(joined, 0);
    buf_add_text(joined, (const char *)first->content);
    while (is_text(first->next)) {
        xmlNode *next = first->next;
        buf_add_text(joined, (const char *)next->content);
        xmlUnlinkNode(next);
    }
    first->content = copy_text(first->doc, buf_str(joined));
}

xmlDocPtr document_finish(struct document *document)
{
    xmlNode *root = document->has_split_text ? (xmlNode *)document->doc : NULL;
    for (xmlNode *node = root; node; node = node_next(node, root)) {
        if (is_text(node) && is_text(node->next)) {
            join_text(node, &document->value);
        }
    }
    buf_clear(&document->value);
    return document->doc;
}

/* libxml2's own functions would join text to its neighbour each time, in quadratic time. */
void document_put(struct document_place place, xmlNode *node)
{
    if (node->parent) {
        xmlUnlinkNode(node);
    }
    node->parent = place.parent;
    node->next = place.before;
    node->prev = place.before ? place.before->prev : place.parent->last;
    *(node->prev ? &node->prev->next : &place.parent->children) = node;
    *(node->next ? &node->next->prev : &place.parent->last) = node;
}

static xmlNode *new_node(struct document *document, xmlElementType type, const xmlChar *name,
                         xmlChar *content)
{
    xmlNode *node = allocate(document->doc, sizeof *node);
    *node = (xmlNode){.type = type, .name = name, .doc = document->doc, .content = content};
    document->nodes++;
    return node;
}

static xmlNode *new_text(struct document *document, struct str text)
{
    return new_node(document, XML_TEXT_NODE, xmlStringText, copy_text(document->doc, text));
}

xmlNode *document_new_element(struct document *document, const char *name,
                              const struct element *element)
{
    bool is_known = element && *element->name;
    xmlNode *node =
        new_node(document, XML_ELEMENT_NODE,
                 is_known ? BAD_CAST element->name : copy_text(document->doc, str_of(name)), NULL);
    node->psvi = is_known ? (void *)element : NULL; /* which only a schema would use */
    return node;
}

const struct element *document_element_of(const xmlNode *node)
{
    return node->psvi ? node->psvi : element_find((const char *)node->name);
}

/* `name` must last as long as the document. */
static void add_attribute(struct document *document, xmlNode *element, const char *name,
                          struct str value)
{
    xmlAttr *attribute = allocate(document->doc, sizeof *attribute);
    *attribute = (xmlAttr){.type = XML_ATTRIBUTE_NODE,
                           .name = BAD_CAST name,
                           .parent = element,
                           .prev = element->properties,
                           .doc = document->doc};
    while (attribute->prev && attribute->prev->next) {
        attribute->prev = attribute->prev->next;
    }
    *(attribute->prev ? &attribute->prev->next : &element->properties) = attribute;
    attribute->children = attribute->last = new_text(document, value);
    attribute->children->parent = (xmlNode *)attribute;
}

xmlNode *document_copy_element(struct document *document, const xmlNode *element)
{
    xmlNode *copy = document_new_element(document, (const char *)element->name, element->psvi);
    document->copied_bytes += sizeof *copy;
    for (const xmlAttr *attribute = element->properties;
         attribute && document->copied_bytes < DOM_MAX_COPIED_BYTES; attribute = attribute->next) {
        const char *name = (const char *)attribute->name;
        struct str value = str_of((const char *)attribute->children->content);
        add_attribute(document, copy, name, value);
        document->copied_bytes += sizeof *attribute + sizeof *copy + strlen(name) + value.len;
    }
    return copy;
}

void document_add_attributes(struct document *document, xmlNode *element,
                             const struct html_tag *tag)
{
    size_t room = DOM_MAX_ATTRIBUTES;
    for (const xmlAttr *had = element->properties; had; had = had->next) {
        room--;
    }
    struct str more = tag->more;
    for (size_t i = 0; i < room; i++) {
        struct html_tag_attribute attribute;
        if (i < tag->count) {
            attribute = tag->attributes[i];
        } else if (!more.len || !html_tag_cut_attribute(&more, &attribute)) {
            return;
        }
        const char *name =
            str_write_lower(attribute.name, allocate(document->doc, attribute.name.len + 1));
        if (!node_attribute(element, name)) {
            add_attribute(document, element, name,
                          document_decode(document, attribute.value, ENTITY_IN_ATTRIBUTE));
        }
    }
}

void document_add_text(struct document *document, struct document_place place, struct str text)
{
    xmlNode *node = new_text(document, text);
    document_put(place, node);
    document->has_split_text |= is_text(node->prev);
}

void document_add_comment(struct document *document, xmlNode *parent, struct str text)
{
    document_put(
        (struct document_place){parent, NULL},
        new_node(document, XML_COMMENT_NODE, xmlStringComment, copy_text(document->doc, text)));
}
