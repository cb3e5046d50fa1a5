#include "parser/content/declared.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "parser/dom/attribute.h"
#include "parser/dom/json_ld.h"

enum {
    MOST_OFFERS = 16 /* since taking one may cost a search of the page */
};

struct search {
    const char *property;
    declared_take_fn *take;
    void *ctx;
    bool wants_web_page;
    int offers;
};

static bool is_part(struct str thing)
{
    static const char *const TYPES[] = {"Review",      "Comment", "Answer",  "ImageObject",
                                        "VideoObject", "WebSite", "Product", "SoftwareApplication",
                                        "Book"};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (json_ld_has_type(thing, TYPES[i])) {
            return true;
        }
    }
    return false;
}

static bool offer(struct search *search, struct str thing)
{
    struct str value = json_text_get(thing, search->property);
    return value.ptr && !is_part(thing) &&
           json_ld_has_type(thing, "WebPage") == search->wants_web_page &&
           search->offers++ < MOST_OFFERS && search->take(search->ctx, value);
}

static bool on_thing(void *search, struct str thing, bool is_nested)
{
    return is_nested ||
           !(offer(search, thing) || offer(search, json_text_get(thing, "mainEntity")));
}

bool declared_in_json_ld(xmlDocPtr doc, const char *property, declared_take_fn *take, void *ctx)
{
    /* An article knows better than the web page that holds it. */
    struct search of_work = {property, take, ctx, false, 0};
    struct search of_page = {property, take, ctx, true, 0};
    return !json_ld_each((xmlNode *)doc, on_thing, &of_work) ||
           !json_ld_each((xmlNode *)doc, on_thing, &of_page);
}

static bool is_among(struct str name, struct str names)
{
    while (name.len && names.len) {
        if (str_equal_nocase(attribute_cut_word(&names), name)) {
            return true;
        }
    }
    return false;
}

bool declared_in_meta(xmlDocPtr doc, const char *names, declared_take_fn *take, void *ctx)
{
    const xmlNode *root = (xmlNode *)doc;
    for (const xmlNode *node = root; node; node = node_next(node, root)) {
        if (node_is(node, "meta") &&
            (is_among(attribute_get(node, "name"), str_of(names)) ||
             is_among(attribute_get(node, "property"), str_of(names))) &&
            take(ctx, str_trim(attribute_get(node, "content")))) {
            return true;
        }
    }
    return false;
}
