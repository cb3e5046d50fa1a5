/* The settings that hold selectors, and crawl.yaml's `rules`, checked and compiled. */
#pragma once

#include "parser/fields/selector.h"
#include "parser/fields/value.h"

enum {
    RULES_MAX_SELECTORS = 1000,
    RULES_MAX_NAME_BYTES = 100,
};

struct field {
    char *name;
    bool all; /* every match rather than the first */
    struct selector selector;
    struct value_form form;
    bool has_own_type;
};

struct field_list {
    struct field *fields;
    size_t count;
    size_t capacity;
};

struct rule {
    struct pattern *url; /* NULL matches every page */
    struct field_list fields;
    struct field_list items; /* one nameless field that selects them, or none */
    struct field_list item_fields;
    char *key;              /* the name of the item's field that identifies it; or NULL */
    struct field_list next; /* one nameless field that gives the next page's cursor, or none */
    char *next_param;       /* that takes the cursor or, without one, is counted up; or NULL */
    int64_t next_start, next_step;
    struct field_list follow; /* nameless */
    bool follows_nothing;     /* follow: [] */
    bool has_fields;          /* or items, follow or next: it is about more than the content */

    struct field_list content, content_exclude; /* nameless */
    bool has_content;                           /* even as [], which asks for the guess */
    bool has_markdown_links, markdown_links;
};

/* Zeroed, it is empty. */
struct rules {
    struct rule *rules;
    size_t count;
    size_t capacity;
    size_t selectors;
};

/* Adds one rule for every page, from settings of the form NAME=SELECTOR or NAME[]=SELECTOR. */
bool rules_add_settings(struct rules *rules, struct evaluator *evaluator, const char *const *specs,
                        size_t count, struct error *err);

/* Adds one rule for every page, from the settings of these names. The lists may be NULL. */
bool rules_add_content(struct rules *rules, struct evaluator *evaluator, const json_t *content,
                       const json_t *content_exclude, bool markdown_links, struct error *err);

/* Adds a JSON array of rules. */
bool rules_add_json(struct rules *rules, struct evaluator *evaluator, struct str json,
                    struct error *err);

/* Gives a type to the fields of a name that have none of their own. `spec` is NAME=TYPE. */
bool rules_set_type(struct rules *rules, const char *spec, struct error *err);

void rules_clear(struct rules *rules);
