#include "parser/content/metadata.h"

#include <jansson.h>

#include "common/core/base/json_text.h"
#include "parser/content/author.h"
#include "parser/content/published.h"
#include "parser/dom/attribute.h"
#include "parser/dom/json_ld.h"

struct property {
    struct str name;
    struct str value;
};

struct metadata {
    struct str description;
    struct str canonical;
    struct str language;
    struct property open_graph[METADATA_MAX_PROPERTIES];
    size_t property_count;
    struct buf json_ld; /* the array so far */
};

static void keep_first(struct str *kept, struct str value)
{
    *kept = kept->len ? *kept : str_trim(value);
}

static void add_property(struct metadata *metadata, struct str name, struct str value)
{
    if (!value.len || metadata->property_count == METADATA_MAX_PROPERTIES) {
        return;
    }
    for (size_t i = 0; i < metadata->property_count; i++) {
        if (str_equal(metadata->open_graph[i].name, name)) {
            return;
        }
    }
    metadata->open_graph[metadata->property_count++] = (struct property){name, value};
}

static void read_meta(struct metadata *metadata, const xmlNode *meta)
{
    struct str content = str_trim(attribute_get(meta, "content"));
    struct str name = str_trim(attribute_get(meta, "name"));
    struct str property = str_trim(attribute_get(meta, "property"));
    property = property.len ? property : name;
    if (str_is_nocase(name, "description")) {
        keep_first(&metadata->description, content);
    }
    if (str_starts_nocase(property, "og:")) {
        add_property(metadata, str_skip(property, strlen("og:")), content);
    }
    if (attribute_has_word(meta, "http-equiv", "content-language")) {
        keep_first(&metadata->language, content);
    }
}

/* Readers of the record have limits of their own, and one page must not make it unreadable. */
static bool is_shallow(json_t *value, int levels)
{
    if (levels == 0) {
        return !json_is_array(value) && !json_is_object(value);
    }
    bool shallow = true;
    for (size_t i = 0; shallow && i < json_array_size(value); i++) {
        shallow = is_shallow(json_array_get(value, i), levels - 1);
    }
    for (void *at = json_object_iter(value); shallow && at; at = json_object_iter_next(value, at)) {
        shallow = is_shallow(json_object_iter_value(at), levels - 1);
    }
    return shallow;
}

static void read_script(struct metadata *metadata, const xmlNode *script)
{
    struct str source = json_ld_of_script(script);
    if (!source.len) {
        return;
    }
    json_t *value = json_loadb(source.ptr, source.len, JSON_DECODE_INT_AS_REAL, NULL);
    if (value && is_shallow(value, METADATA_MAX_JSON_DEPTH)) {
        json_text_next(&metadata->json_ld);
        json_text_compact(&metadata->json_ld, source);
    }
    json_decref(value);
}

static void read_node(struct metadata *metadata, const xmlNode *node)
{
    if (node_is(node, "html")) {
        keep_first(&metadata->language, attribute_get(node, "lang"));
        keep_first(&metadata->language, attribute_get(node, "xml:lang"));
    } else if (node_is(node, "meta")) {
        read_meta(metadata, node);
    } else if (node_is(node, "link") && attribute_has_word(node, "rel", "canonical")) {
        keep_first(&metadata->canonical, attribute_get(node, "href"));
    } else if (node_is(node, "script")) {
        read_script(metadata, node);
    }
}

static void put_string_or_null(struct buf *json, const char *key, struct str value)
{
    if (value.len) {
        json_text_put_string(json, key, value);
    } else {
        json_text_put(json, key, STR("null"));
    }
}

static void put_open_graph(struct buf *json, const struct metadata *metadata)
{
    json_text_put(json, "open_graph", STR("{"));
    for (size_t i = 0; i < metadata->property_count; i++) {
        json_text_next(json);
        json_text_string(json, metadata->open_graph[i].name);
        buf_add_char(json, ':');
        json_text_string(json, metadata->open_graph[i].value);
    }
    buf_add_char(json, '}');
}

static void put_byline(struct buf *json, xmlDocPtr doc, struct str language,
                       struct conventions_cache *cache)
{
    struct byline_places places = {.doc = doc};
    struct buf author = {0};
    struct buf date = {0};
    author_find(doc, &places, &author);
    published_find(doc, &places, language, cache, &date);
    put_string_or_null(json, "author", buf_str(&author));
    put_string_or_null(json, "published", buf_str(&date));
    buf_clear(&author);
    buf_clear(&date);
    byline_clear(&places);
}

void metadata_write(xmlDocPtr doc, const struct url *base, struct conventions_cache *cache,
                    struct buf *json)
{
    struct metadata metadata = {0};
    buf_add_char(&metadata.json_ld, '[');
    for (const xmlNode *node = xmlDocGetRootElement(doc); node;
         node = node_next(node, (const xmlNode *)doc)) {
        read_node(&metadata, node);
    }
    buf_add_char(&metadata.json_ld, ']');

    struct url canonical = {0};
    bool valid = metadata.canonical.len && url_parse(&canonical, metadata.canonical, base);
    buf_add_char(json, '{');
    put_string_or_null(json, "description", metadata.description);
    put_string_or_null(json, "canonical", valid ? url_href(&canonical) : STR_NONE);
    put_string_or_null(json, "language", metadata.language);
    put_byline(json, doc, metadata.language, cache);
    put_open_graph(json, &metadata);
    json_text_put(json, "json_ld", buf_str(&metadata.json_ld));
    buf_add_char(json, '}');
    url_clear(&canonical);
    buf_clear(&metadata.json_ld);
}
