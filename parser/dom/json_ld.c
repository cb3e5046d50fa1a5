#include "parser/dom/json_ld.h"

#include "common/core/base/json_text.h"
#include "parser/dom/attribute.h"

enum {
    MOST_DEPTH = 16
};

struct visit {
    bool (*on_thing)(void *ctx, struct str thing, bool is_nested);
    void *ctx;
};

struct str json_ld_of_script(const xmlNode *node)
{
    if (!node_is(node, "script") || !node->children || !node_is_text(node->children)) {
        return STR_NONE;
    }
    struct str type = attribute_get(node, "type");
    return str_is_nocase(str_trim(str_cut(&type, ';')), "application/ld+json")
               ? str_of((const char *)node->children->content)
               : STR_NONE;
}

static bool visit_value(const struct visit *visit, struct str json, int depth, bool is_nested)
{
    struct str key = STR("@graph");
    struct str value;
    bool is_object = str_starts(json, "{");
    if (depth == MOST_DEPTH || !(is_object || str_starts(json, "["))) {
        return true;
    }
    bool goes_on = !is_object || visit->on_thing(visit->ctx, json, is_nested);
    while (goes_on &&
           (is_object ? json_text_member(&json, &key, &value) : json_text_element(&json, &value))) {
        goes_on = visit_value(visit, value, depth + 1, is_nested || !str_is(key, "@graph"));
    }
    return goes_on;
}

bool json_ld_each(const xmlNode *scope,
                  bool (*on_thing)(void *ctx, struct str thing, bool is_nested), void *ctx)
{
    struct visit visit = {on_thing, ctx};
    bool goes_on = true;
    for (const xmlNode *node = scope; goes_on && node; node = node_next(node, scope)) {
        struct str text = json_ld_of_script(node);
        /* Some sites wrap it in a comment or a CDATA section. */
        size_t start = text.ptr && !str_starts(str_trim(text), "[") ? str_find(text, '{') : 0;
        goes_on = visit_value(&visit, str_trim(str_skip(text, start)), 0, false);
    }
    return goes_on;
}

static bool names_type(struct str quoted, const char *type)
{
    size_t len = strlen(type);
    struct str name = str_head(quoted, quoted.len - 1);
    return quoted.len >= len + 2 && str_is_nocase(str_skip(name, name.len - len), type) &&
           strchr("\"/:#", name.ptr[name.len - len - 1]);
}

bool json_ld_has_type(struct str thing, const char *type)
{
    struct str types = json_text_get(thing, "@type");
    if (!str_starts(types, "[")) {
        return names_type(types, type);
    }
    for (struct str each; json_text_element(&types, &each);) {
        if (names_type(each, type)) {
            return true;
        }
    }
    return false;
}

struct resolution {
    struct str id, found;
};

static bool on_candidate(void *ctx, struct str thing, bool is_nested)
{
    struct resolution *resolution = ctx;
    (void)is_nested;
    if (thing.len > resolution->found.len &&
        str_equal(json_text_get(thing, "@id"), resolution->id)) {
        resolution->found = thing;
    }
    return true;
}

struct str json_ld_resolve(const xmlNode *scope, struct str reference)
{
    struct resolution resolution = {json_text_get(reference, "@id"), reference};
    if (resolution.id.ptr) {
        json_ld_each(scope, on_candidate, &resolution);
    }
    return resolution.found.ptr == reference.ptr ? STR_NONE : resolution.found;
}
