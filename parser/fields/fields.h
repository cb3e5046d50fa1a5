/* Takes fields, items and links out of a page with selectors; docs/fields.md has the syntax.
 * One thread at a time may use a `struct fields`. Extracting claims the signal SIGVTALRM. */
#pragma once

#include <libxml/tree.h>

#include "common/core/url/url.h"

/* For one page. */
enum {
    FIELDS_TIME_LIMIT_MS = 2000, /* of processor time */
    FIELDS_MAX_OUTPUT_BYTES = 8 * 1024 * 1024,
};

struct fields_page {
    const struct url *url;
    const struct url *base; /* NULL means `url` */
    const char *encoding;   /* for url_parse_in() */
    xmlDocPtr dom;          /* HTML, which is left as it was; or NULL */
    struct str json;        /* or absent */
    struct str language;    /* for typed fields; or absent */
};

/* Zeroed, it is ready; it can be extracted into again and again. */
struct fields_result {
    struct buf fields; /* a JSON object; empty if no field applies */
    struct buf items;  /* a JSON array of objects; empty if there are none */
    bool limits_links; /* a rule with `follow` matched: only `links` are taken */
    struct buf links;  /* absolute URLs, each ended by \n; one may come more than once */

    struct buf keys; /* see common/core/refresh/item.h; empty if no rule with items applies */
    struct buf next; /* the URL of the next page, by the last rule with `next`; or empty */
    bool is_counted; /* that URL was made by counting, so the page may not exist */

    /* Names, each ended by \n. An item's field is listed once for each item, and "items" stands
     * for the selector that finds them. */
    struct buf empty;      /* those that had no value */
    struct buf tried;      /* all that were evaluated */
    struct buf unreadable; /* those whose text could not be read as their type */
    struct buf keyless;    /* the key of each item that has no value for it */
    struct buf example;    /* the first unreadable text, after its name and ": " */

    bool cut_short; /* a limit was reached: the rest is well-formed, but values are missing */
};

/* `specs` are NAME=SELECTOR or NAME[]=SELECTOR. `rules_json` is crawl.yaml's `rules` as JSON, and
 * may be absent. NULL if either is bad: `err` names the field and the position of the fault. */
struct fields *fields_new(const char *const *specs, size_t count, struct str rules_json,
                          struct error *err);
void fields_free(struct fields *fields);

/* `spec` is NAME=TYPE. */
bool fields_set_type(struct fields *fields, const char *spec, struct error *err);

/* Whether a rule has items with a key for `url`, whatever the page turns out to be. */
bool fields_have_key_for(const struct fields *fields, struct str url);

/* Replaces FIELDS_TIME_LIMIT_MS. */
void fields_set_time_limit(struct fields *fields, int limit_ms);

/* Whether there is anything to extract from the HTML, or JSON, page at `url`. */
bool fields_apply_to(const struct fields *fields, struct str url, bool json);

void fields_extract(struct fields *fields, const struct fields_page *page,
                    struct fields_result *result);
void fields_result_clear(struct fields_result *result);
