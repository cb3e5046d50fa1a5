#include "parser/sitemap/sitemap_items.h"

#include "common/core/base/mem.h"

enum {
    MAX_ITEM_DEPTH = 3, /* rss, channel, item */
    MAX_FIELD_BYTES = 2 * SITEMAP_MAX_URL_BYTES,
};

#define DUBLIN_CORE "http://purl.org/dc/elements/1.1/"

/* Sites get the sitemap namespace wrong in every way, so only roots that other vocabularies use too
 * must declare one. */
static const struct sitemap_format {
    const char *root;
    const char *namespace_part;
    const char *item;
    const char *fields[SITEMAP_FIELD_COUNT];
    bool lists_sitemaps;
    bool url_in_href;
} formats[] = {
    {"urlset", NULL, "url", {"loc", NULL, "lastmod", NULL}, false, false},
    {"sitemapindex", NULL, "sitemap", {"loc", NULL, "lastmod", NULL}, true, false},
    {"rss", NULL, "item", {"link", "guid", "pubDate", NULL}, false, false},
    {"RDF", "purl.org/rss/1.0", "item", {"link", NULL, NULL, NULL}, false, false},
    {"RDF", "netscape.com/rdf/simple", "item", {"link", NULL, NULL, NULL}, false, false},
    {"feed", "/atom", "entry", {"link", NULL, "updated", "published"}, false, true},
};

static bool is_called(const struct sitemap_element *element, const char *name)
{
    return name && strcasecmp(element->name, name) == 0;
}

static bool declares(const struct sitemap_element *element, const char *namespace_part)
{
    for (size_t i = 0; i < element->namespace_count; i++) {
        const char *uri = (const char *)element->namespaces[2 * i + 1];
        if (str_contains_nocase(str_of(uri), namespace_part)) {
            return true;
        }
    }
    return false;
}

static struct str attribute(const struct sitemap_element *element, const char *name)
{
    for (size_t i = 0; i < element->attribute_count; i++) {
        const xmlChar **parts = element->attributes + 5 * i;
        if (!parts[1] && strcmp((const char *)parts[0], name) == 0) {
            return (struct str){(const char *)parts[3], (size_t)(parts[4] - parts[3])};
        }
    }
    return STR_NONE;
}

static void open_root(struct sitemap_items *items, const struct sitemap_element *root)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *part = formats[i].namespace_part;
        if (is_called(root, formats[i].root) && (!part || declares(root, part))) {
            items->format = &formats[i];
            items->sink->result = SITEMAP_OK;
            return;
        }
    }
    items->sink->stopped = true;
}

static void add_text(struct buf *field, struct str text)
{
    while (field->len == 0 && text.len && ascii_is_space(text.ptr[0])) {
        text = str_skip(text, 1);
    }
    buf_add(field, str_head(text, MAX_FIELD_BYTES - field->len));
}

/* With expansion off, libxml2 leaves each '&' in an attribute as "&#38;". */
static void add_attribute_text(struct buf *field, struct str value)
{
    while (value.ptr) {
        add_text(field, str_cut(&value, '&'));
        if (value.ptr) {
            add_text(field, STR("&"));
            value = str_skip(value, str_starts(value, "#38;") ? strlen("#38;") : 0);
        }
    }
}

/* An extension's element, such as image:loc or atom:link, is in another namespace than its item. */
static struct buf *find_field(struct sitemap_items *items, const struct sitemap_element *element)
{
    if (!xmlStrEqual(element->uri, items->item_uri) ||
        (!element->uri && !xmlStrEqual(element->prefix, items->item_prefix))) {
        bool is_date =
            is_called(element, "date") && xmlStrEqual(element->uri, BAD_CAST DUBLIN_CORE);
        return is_date ? &items->fields[SITEMAP_SPARE_DATE] : NULL;
    }
    for (size_t i = 0; i < SITEMAP_FIELD_COUNT; i++) {
        if (is_called(element, items->format->fields[i])) {
            return &items->fields[i];
        }
    }
    return NULL;
}

static void open_field(struct sitemap_items *items, const struct sitemap_element *element)
{
    struct buf *field = find_field(items, element);
    if (!field || field->len > 0) {
        return;
    }
    if (items->format->url_in_href && field == &items->fields[SITEMAP_URL]) {
        struct str rel = attribute(element, "rel");
        if (!rel.ptr || str_is(rel, "alternate")) {
            add_attribute_text(field, attribute(element, "href"));
        }
    } else {
        items->open_field = field;
    }
}

void sitemap_items_open(struct sitemap_items *items, const struct sitemap_element *element)
{
    items->depth++;
    if (items->depth == 1) {
        open_root(items, element);
    } else if (items->item_depth && items->depth == items->item_depth + 1) {
        open_field(items, element);
    } else if (!items->item_depth && items->depth <= MAX_ITEM_DEPTH &&
               is_called(element, items->format->item)) {
        items->item_depth = items->depth;
        items->item_prefix = element->prefix;
        items->item_uri = element->uri;
    }
}

void sitemap_items_text(struct sitemap_items *items, struct str text)
{
    if (items->open_field) {
        add_text(items->open_field, text);
    } else if (items->item_depth && items->depth == items->item_depth &&
               !items->format->fields[SITEMAP_SPARE_URL]) {
        /* Some generators leave out the loc element and put the URL straight into the item. */
        add_text(&items->fields[SITEMAP_SPARE_URL], text);
    }
}

/* Returns whether there were any. */
static bool restore_ampersands(struct buf *field)
{
    bool found = false;
    for (size_t i = 0;
         (i += str_find(str_skip(buf_str(field), i), SITEMAP_BARE_AMPERSAND)) < field->len;) {
        field->ptr[i] = '&';
        found = true;
    }
    return found;
}

static void close_item(struct sitemap_items *items)
{
    struct buf *fields = items->fields;
    struct buf *url = &fields[fields[SITEMAP_URL].len ? SITEMAP_URL : SITEMAP_SPARE_URL];
    struct buf *date = &fields[fields[SITEMAP_DATE].len ? SITEMAP_DATE : SITEMAP_SPARE_DATE];
    struct sitemap_entry entry = {
        .url = str_trim(buf_str(url)),
        .lastmod = date->len ? str_trim(buf_str(date)) : STR_NONE,
        .is_sitemap = items->format->lists_sitemaps,
    };
    restore_ampersands(date);
    if (restore_ampersands(url) && items->has_entities) {
        items->skipped_entity = true;
    } else if (url == &fields[SITEMAP_URL] || sitemap_sink_is_url(entry.url)) {
        sitemap_sink_add(items->sink, entry);
    }
    for (size_t i = 0; i < SITEMAP_FIELD_COUNT; i++) {
        buf_truncate(&fields[i], 0);
    }
    items->item_depth = 0;
}

void sitemap_items_close(struct sitemap_items *items)
{
    if (items->depth == items->item_depth) {
        close_item(items);
    } else if (items->depth == items->item_depth + 1) {
        items->open_field = NULL;
    }
    if (--items->depth > 0) {
        return;
    }
    if (items->skipped_entity) {
        sitemap_sink_stop(items->sink, SITEMAP_DAMAGED,
                          "the sitemap's URLs use entities, which are never expanded");
    }
    /* Whatever follows, such as a cache's banner, is of no account. */
    items->sink->stopped = true;
}

void sitemap_items_clear(struct sitemap_items *items)
{
    for (size_t i = 0; i < SITEMAP_FIELD_COUNT; i++) {
        buf_clear(&items->fields[i]);
    }
}
