#include "parser/fields/content_rules.h"

#include "common/core/base/mem.h"
#include "parser/fields/fields.h"
#include "parser/fields/rules.h"

struct content_rules {
    struct rules rules; /* the first is made of the settings */
    struct evaluator evaluator;
};

/* The work on one page. */
struct search {
    struct evaluator *evaluator;
    xmlDocPtr dom;
    bool has_begun;
};

struct content_rules *content_rules_new(const struct settings *settings, struct error *err)
{
    struct content_rules *rules = mem_new(sizeof *rules);
    evaluator_init(&rules->evaluator);
    if (!rules_add_content(&rules->rules, &rules->evaluator, settings->content,
                           settings->content_exclude, settings->markdown_links, err) ||
        (settings->rules &&
         !rules_add_json(&rules->rules, &rules->evaluator, str_of(settings->rules), err))) {
        content_rules_free(rules);
        return NULL;
    }
    return rules;
}

void content_rules_free(struct content_rules *rules)
{
    if (rules) {
        rules_clear(&rules->rules);
        evaluator_clear(&rules->evaluator);
        free(rules);
    }
}

bool content_rules_are_all(const struct content_rules *rules)
{
    for (size_t i = 0; i < rules->rules.count; i++) {
        if (rules->rules.rules[i].has_fields) {
            return false;
        }
    }
    return rules->rules.count > 1;
}

static bool applies(const struct rule *rule, struct str url)
{
    return (rule->has_content || rule->content_exclude.count || rule->has_markdown_links) &&
           (!rule->url || pattern_matches(rule->url, url));
}

/* The evaluator's timer takes system calls, which a page with no selector is spared. */
static void search_for(struct search *search, const struct field_list *list, struct match_sink sink)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!search->has_begun) {
            evaluator_begin(search->evaluator, search->dom, FIELDS_TIME_LIMIT_MS);
            search->has_begun = true;
        }
        selector_each(&list->fields[i].selector, search->evaluator,
                      &(struct match){.node = (xmlNode *)search->dom}, true, sink);
    }
}

struct content_rules_result content_rules_apply(struct content_rules *rules, struct str url,
                                                xmlDocPtr dom, struct match_sink chosen,
                                                struct match_sink excluded)
{
    struct content_rules_result result = {0};
    struct search search = {.evaluator = &rules->evaluator, .dom = dom};
    const struct field_list *content = NULL;
    for (size_t i = 0; i < rules->rules.count; i++) {
        const struct rule *rule = &rules->rules.rules[i];
        if (applies(rule, url)) {
            content = rule->has_content ? &rule->content : content;
            result.drops_links =
                rule->has_markdown_links ? !rule->markdown_links : result.drops_links;
            search_for(&search, &rule->content_exclude, excluded);
        }
    }
    if (content) {
        result.has_selector = content->count > 0;
        search_for(&search, content, chosen);
    }
    if (search.has_begun) {
        evaluator_end(search.evaluator);
        result.cut_short = search.evaluator->cut_short;
    }
    return result;
}
