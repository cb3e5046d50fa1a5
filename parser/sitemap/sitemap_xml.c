#include "parser/sitemap/sitemap_xml.h"

#include <libxml/parser.h>

#include "common/core/base/mem.h"
#include "parser/sitemap/sitemap_items.h"

enum {
    LONGEST_REFERENCE = 12, /* "&#x0010FFFF;" */
    /* libxml2 compares a tag's attributes pairwise before it reports the tag. */
    MAX_UNREPORTED_EQUALS = 20000,
};

struct sitemap_xml {
    xmlParserCtxt *parser;
    struct sitemap_sink *sink;
    struct sitemap_items items;
    struct buf unfed;
    size_t fed_bytes;
    int error_count;
    struct {
        size_t bytes;
        size_t equals;
    } unreported;                          /* fed since the parser last reported anything */
    int namespaces[SITEMAP_MAX_DEPTH + 1]; /* in scope, by depth */
};

/* Parameters of this type became const in libxml2 2.12. */
#if LIBXML_VERSION >= 21200
typedef const xmlError parser_error;
#else
typedef xmlError parser_error;
#endif

static void on_error(void *ctx, parser_error *error)
{
    struct sitemap_xml *xml = ctx;
    xml->error_count++;
    if (error->level == XML_ERR_FATAL) {
        struct str message = str_of(error->message);
        message = str_cut(&message, '\n');
        sitemap_sink_stop(xml->sink, SITEMAP_DAMAGED, "the sitemap is not XML from line %d: %.*s",
                          error->line, STR_ARG(message));
    }
}

static void check_cap(struct sitemap_xml *xml, int count, int cap, const char *what)
{
    if (count > cap) {
        sitemap_sink_stop(xml->sink, SITEMAP_DAMAGED, "the sitemap has more than %d %s", cap, what);
    }
}

/* Returns whether the reading goes on. */
static bool note_progress(struct sitemap_xml *xml)
{
    xml->unreported.bytes = xml->unreported.equals = 0;
    if (xml->sink->stopped) {
        xmlStopParser(xml->parser);
    }
    return !xml->sink->stopped;
}

static void on_start(void *ctx, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int default_count, const xmlChar **attributes)
{
    struct sitemap_xml *xml = ctx;
    int depth = xml->items.depth;
    int in_scope = xml->namespaces[depth] + namespace_count;
    check_cap(xml, depth + 1, SITEMAP_MAX_DEPTH, "levels of elements");
    check_cap(xml, attribute_count, SITEMAP_MAX_ATTRIBUTES, "attributes on an element");
    check_cap(xml, in_scope, SITEMAP_MAX_NAMESPACES, "namespaces");
    (void)default_count;
    if (note_progress(xml)) {
        struct sitemap_element element = {
            .name = (const char *)name,
            .prefix = prefix,
            .uri = uri,
            .namespaces = namespaces,
            .namespace_count = (size_t)namespace_count,
            .attributes = attributes,
            .attribute_count = (size_t)attribute_count,
        };
        xml->namespaces[depth + 1] = in_scope;
        sitemap_items_open(&xml->items, &element);
    }
}

static void on_end(void *ctx, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    struct sitemap_xml *xml = ctx;
    (void)name, (void)prefix, (void)uri;
    if (note_progress(xml)) {
        sitemap_items_close(&xml->items);
    }
}

static void on_text(void *ctx, const xmlChar *text, int len)
{
    struct sitemap_xml *xml = ctx;
    xml->unreported.bytes = xml->unreported.equals = 0;
    sitemap_items_text(&xml->items, (struct str){(const char *)text, (size_t)len});
}

/* libxml2 hands over a little of an unfinished section at a time, and searches the rest anew. */
static void on_cdata(void *ctx, const xmlChar *text, int len)
{
    struct sitemap_xml *xml = ctx;
    xml->unreported.equals = 0;
    sitemap_items_text(&xml->items, (struct str){(const char *)text, (size_t)len});
}

static void on_comment(void *ctx, const xmlChar *text)
{
    struct sitemap_xml *xml = ctx;
    (void)text;
    xml->unreported.bytes = xml->unreported.equals = 0;
}

static void on_entity(void *ctx, const xmlChar *name, int type, const xmlChar *public_id,
                      const xmlChar *system_id, xmlChar *content)
{
    struct sitemap_xml *xml = ctx;
    (void)name, (void)type, (void)public_id, (void)system_id, (void)content;
    xml->items.has_entities = true;
}

/* Defaults from a DTD would be added to every element, at a cost that the file does not show. */
static void on_attribute_list(void *ctx, const xmlChar *element, const xmlChar *name, int type,
                              int mode, const xmlChar *value, xmlEnumeration *choices)
{
    struct sitemap_xml *xml = ctx;
    (void)element, (void)name, (void)type, (void)mode, (void)value;
    xmlFreeEnumeration(choices);
    xml->sink->stopped = true;
}

struct sitemap_xml *sitemap_xml_new(struct sitemap_sink *sink)
{
    /* With no handler that finds or loads an entity, none can be expanded. */
    xmlSAXHandler handlers = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .cdataBlock = on_cdata,
        .comment = on_comment,
        .entityDecl = on_entity,
        .attributeDecl = on_attribute_list,
        .serror = on_error,
    };
    struct sitemap_xml *xml = mem_new(sizeof *xml);
    xml->sink = xml->items.sink = sink;
    xml->parser = mem_check(xmlCreatePushParserCtxt(&handlers, xml, NULL, 0, NULL));
    xmlCtxtUseOptions(xml->parser, XML_PARSE_NONET);
    return xml;
}

static bool starts_with_reference(struct str text)
{
    static const char *const known[] = {"&amp;", "&#", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (str_starts(text, known[i])) {
            return memchr(text.ptr, ';', str_head(text, LONGEST_REFERENCE).len);
        }
    }
    return false;
}

/* Parses the first `len` unfed bytes. An unescaped '&' in a URL, or a control character in a title,
 * is fatal to XML and common in sitemaps, so both are replaced first. */
static void parse(struct sitemap_xml *xml, size_t len)
{
    char *bytes = xml->unfed.ptr;
    size_t equals = 0;
    for (size_t i = 0; i < len; i++) {
        equals += bytes[i] == '=';
        if (bytes[i] == '&' && !starts_with_reference(str_skip(buf_str(&xml->unfed), i))) {
            bytes[i] = SITEMAP_BARE_AMPERSAND;
        } else if ((uint8_t)bytes[i] < ' ' && bytes[i] != '\n') {
            bytes[i] = ' ';
        }
    }
    xml->unreported.equals += equals;
    xml->unreported.bytes += len;
    xml->fed_bytes += len;
    if (xmlParseChunk(xml->parser, bytes, (int)len, false) && !xml->parser->wellFormed) {
        sitemap_sink_stop(xml->sink, SITEMAP_DAMAGED, "the sitemap is not XML");
    }
    memmove(bytes, bytes + len, xml->unfed.len - len);
    buf_truncate(&xml->unfed, xml->unfed.len - len);
}

void sitemap_xml_feed(struct sitemap_xml *xml, struct str piece)
{
    buf_add(&xml->unfed, piece);
    /* The end may be half a reference, so it waits for the next piece. */
    if (xml->unfed.len > LONGEST_REFERENCE) {
        parse(xml, xml->unfed.len - LONGEST_REFERENCE);
    }
    check_cap(xml, xmlDictSize(xml->parser->dict), SITEMAP_MAX_NAMES, "distinct names");
    check_cap(xml, xml->error_count, SITEMAP_MAX_ERRORS, "namespace errors");
    check_cap(xml, (int)xml->unreported.bytes, SITEMAP_MAX_MARKUP_BYTES,
              "bytes in one tag, comment or CDATA section");
    if (xml->unreported.equals > MAX_UNREPORTED_EQUALS) {
        check_cap(xml, MAX_UNREPORTED_EQUALS, SITEMAP_MAX_ATTRIBUTES, "attributes on an element");
    }
    if (xml->sink->result == SITEMAP_NOT_ONE && xml->fed_bytes > SITEMAP_MAX_PROLOG_BYTES) {
        xml->sink->stopped = true;
    }
}

void sitemap_xml_flush(struct sitemap_xml *xml)
{
    if (!xml->sink->stopped) {
        parse(xml, xml->unfed.len);
    }
}

void sitemap_xml_finish(struct sitemap_xml *xml)
{
    sitemap_sink_stop(xml->sink, SITEMAP_DAMAGED, "the sitemap ends before its closing tag");
    /* libxml2 makes a document of its own to hold entity declarations. */
    xmlFreeDoc(xml->parser->myDoc);
    xmlFreeParserCtxt(xml->parser);
    sitemap_items_clear(&xml->items);
    buf_clear(&xml->unfed);
    free(xml);
}
