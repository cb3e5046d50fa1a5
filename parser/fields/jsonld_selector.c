#include "parser/fields/jsonld_selector.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "parser/dom/json_ld.h"
#include "parser/fields/json_path.h"

struct jsonld_selector {
    char *type;
    struct json_path *path;
};

struct search {
    const struct jsonld_selector *selector;
    struct evaluator *evaluator;
    const xmlNode *scope;
    struct match_sink sink;
    bool wants_nested;
};

struct jsonld_selector *jsonld_selector_new(struct cursor *cursor)
{
    cursor_skip_space(cursor);
    struct str type = {cursor->at, strcspn(cursor->at, ".[] ")};
    if (type.len == 0) {
        cursor_fail(cursor, "expected a type, as in jsonld:Product.name");
        return NULL;
    }
    cursor->at += type.len;
    struct json_path *path =
        json_path_new(*cursor->at ? cursor : &(struct cursor){"$", "$", cursor->err});
    if (!path) {
        return NULL;
    }
    struct jsonld_selector *selector = mem_new(sizeof *selector);
    *selector = (struct jsonld_selector){str_dup(type), path};
    return selector;
}

void jsonld_selector_free(struct jsonld_selector *selector)
{
    if (selector) {
        free(selector->type);
        json_path_free(selector->path);
        free(selector);
    }
}

static struct str resolve(void *ctx, struct str reference)
{
    const struct search *search = ctx;
    return evaluator_has_time(search->evaluator) ? json_ld_resolve(search->scope, reference)
                                                 : STR_NONE;
}

static bool on_thing(void *ctx, struct str thing, bool is_nested)
{
    struct search *search = ctx;
    return evaluator_has_time(search->evaluator) &&
           (is_nested != search->wants_nested || !json_ld_has_type(thing, search->selector->type) ||
            json_path_each_linked(search->selector->path, thing, resolve, search, search->sink));
}

void jsonld_selector_each(const struct jsonld_selector *selector, struct evaluator *evaluator,
                          const xmlNode *scope, struct match_sink sink)
{
    struct search search = {selector, evaluator, scope, sink, false};
    if (json_ld_each(scope, on_thing, &search)) {
        search.wants_nested = true;
        json_ld_each(scope, on_thing, &search);
    }
}
