#include "cli/input/crawl_file.h"

#include "cli/input/yaml_source.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"

struct reading {
    struct yaml_source source;
    size_t expanded_bytes;
    struct error *err;
};

/* Where a node stands in the document. */
struct nesting {
    int depth;
    bool has_selectors;
};

static json_t *convert(struct reading *reading, const yaml_node_t *node, struct nesting nesting);

static json_t *refuse(struct reading *reading, const yaml_node_t *node, const char *problem)
{
    error_set(reading->err, "line %zu: %s", node->start_mark.line + 1, problem);
    return NULL;
}

static const yaml_node_t *node_at(struct yaml_source *source, int index)
{
    return yaml_document_get_node(&source->document, index);
}

/* Whether "#word" follows, which is a comment to YAML but an id to whoever wrote a selector. */
static bool id_follows(const struct yaml_source *source, const yaml_node_t *node)
{
    size_t i = node->end_mark.index;
    while (yaml_source_at(source, i) == ' ' || yaml_source_at(source, i) == '\t') {
        i++;
    }
    uint32_t next = yaml_source_at(source, i + 1);
    return yaml_source_at(source, i) == '#' && next > ' ' && next != '#';
}

static json_t *convert_scalar(struct reading *reading, const yaml_node_t *node,
                              struct nesting nesting)
{
    struct str text = yaml_source_text(node);
    bool plain = node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (plain && nesting.has_selectors && id_follows(&reading->source, node)) {
        return refuse(reading, node,
                      "YAML reads # and what follows as a comment; put the whole selector in "
                      "'single quotes' or, if it is a comment, a space after the #");
    }
    if (plain && (str_starts(text, "\u201C") || str_starts(text, "\u2018"))) {
        return refuse(reading, node, "YAML does not know curly quotes; use 'straight' ones");
    }
    if (str_find(text, '\0') < text.len) {
        return refuse(reading, node, "\\0 is a NUL here; put the value in 'single quotes'");
    }
    return yaml_source_is_null(node) ? json_null() : mem_check(json_stringn(text.ptr, text.len));
}

static json_t *convert_sequence(struct reading *reading, const yaml_node_t *node,
                                struct nesting nesting)
{
    json_t *array = mem_check(json_array());
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++) {
        json_t *value = convert(reading, node_at(&reading->source, *item), nesting);
        if (!value) {
            json_decref(array);
            return NULL;
        }
        json_array_append_new(array, value);
    }
    return array;
}

/* Keys that the mapping has itself win over merged ones, and earlier merges over later. */
static bool merge(json_t *object, json_t *from)
{
    if (!json_is_array(from)) {
        return json_object_update_missing(object, from) == 0;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(from); i++) {
        ok = json_object_update_missing(object, json_array_get(from, i)) == 0;
    }
    return ok;
}

static bool refuse_repeat(struct reading *reading, const yaml_node_t *key)
{
    struct buf name = {0};
    text_add_printable(&name, str_head(yaml_source_text(key), 100));
    error_set(reading->err, "line %zu: \"%s\" is given twice; keep one, or make its values a list",
              key->start_mark.line + 1, buf_text(&name));
    buf_clear(&name);
    return false;
}

static bool add_pair(struct reading *reading, json_t *object, const yaml_node_pair_t *pair,
                     struct nesting nesting)
{
    const yaml_node_t *key = node_at(&reading->source, pair->key);
    struct str name = yaml_source_text(key);
    if (!name.len || str_find(name, '\0') < name.len) {
        return refuse(
            reading, key,
            "a key must be a name; put a value that starts with [ or { in 'single quotes'");
    }
    if (json_object_get(object, name.ptr)) {
        return refuse_repeat(reading, key);
    }
    reading->expanded_bytes += name.len;
    nesting.has_selectors |=
        str_is(name, "field") || str_is(name, "rules") || str_starts(name, "content");
    json_t *value = convert(reading, node_at(&reading->source, pair->value), nesting);
    return value && json_object_set_new(object, name.ptr, value) == 0;
}

static json_t *convert_mapping(struct reading *reading, const yaml_node_t *node,
                               struct nesting nesting)
{
    json_t *object = mem_check(json_object());
    bool ok = true;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         ok && pair < node->data.mapping.pairs.top; pair++) {
        ok = add_pair(reading, object, pair, nesting);
    }
    json_t *merged = json_incref(json_object_get(object, "<<"));
    json_object_del(object, "<<");
    if (ok && merged && !merge(object, merged)) {
        ok = refuse(reading, node, "<< takes a mapping or a list of mappings");
    }
    json_decref(merged);
    if (!ok) {
        json_decref(object);
    }
    return ok ? object : NULL;
}

static json_t *convert(struct reading *reading, const yaml_node_t *node, struct nesting nesting)
{
    reading->expanded_bytes += 1 + yaml_source_text(node).len;
    if (reading->expanded_bytes > YAML_SOURCE_MAX_BYTES) {
        return refuse(reading, node, "aliases expand the file to over 1 MB; use fewer");
    }
    if (node->type == YAML_SCALAR_NODE) {
        return convert_scalar(reading, node, nesting);
    }
    if (++nesting.depth > YAML_SOURCE_MAX_DEPTH) {
        return refuse(reading, node, "nested over 32 deep; flatten it");
    }
    return node->type == YAML_SEQUENCE_NODE ? convert_sequence(reading, node, nesting)
                                            : convert_mapping(reading, node, nesting);
}

static json_t *convert_root(struct reading *reading)
{
    const yaml_node_t *root = yaml_document_get_root_node(&reading->source.document);
    if (root && root->type != YAML_MAPPING_NODE) {
        return refuse(reading, root,
                      "the file must be a mapping of settings, each written like \"delay: 1s\"");
    }
    return root ? convert(reading, root, (struct nesting){0}) : mem_check(json_object());
}

json_t *crawl_file_read(struct str bytes, struct error *err)
{
    struct reading reading = {.err = err};
    json_t *document =
        yaml_source_open(&reading.source, bytes, err) ? convert_root(&reading) : NULL;
    yaml_source_close(&reading.source);
    return document;
}

/* The value of `key` in `node`, or NULL. If there is one, `line` becomes the key's. */
static const yaml_node_t *descend(struct yaml_source *source, const yaml_node_t *node,
                                  const char *key, int *line)
{
    if (!node || node->type != YAML_MAPPING_NODE) {
        return NULL;
    }
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = node_at(source, pair->key);
        if (str_is(yaml_source_text(name), key)) {
            *line = (int)name->start_mark.line + 1;
            return node_at(source, pair->value);
        }
    }
    return NULL;
}

int crawl_file_line(struct str bytes, const char *host, const char *key)
{
    struct yaml_source source;
    struct error ignored;
    int line = 0;
    if (yaml_source_open(&source, bytes, &ignored)) {
        const yaml_node_t *node = yaml_document_get_root_node(&source.document);
        if (host) {
            int hosts_line;
            node = descend(&source, descend(&source, node, "hosts", &hosts_line), host, &line);
        }
        descend(&source, node, key, &line);
    }
    yaml_source_close(&source);
    return line;
}
