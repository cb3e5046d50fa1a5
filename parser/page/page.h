/* The working memory in which a response is read, and what was found in the last one. */
#pragma once

#include "common/core/http/body.h"
#include "common/core/settings/settings.h"
#include "parser/duplicates/visible_text.h"
#include "parser/fields/content_rules.h"
#include "parser/fields/fields.h"
#include "parser/fields/types/conventions.h"
#include "parser/html/scanner.h"
#include "parser/links/links.h"

#define PAGE_LACKS_CONTENT "the content selectors match nothing, so the main content is guessed"

/* Zeroed is ready for page_configure(). It keeps its memory from one response to the next. */
struct page {
    /* Of the last response. */
    struct body body;
    struct links links;
    struct url location;
    bool redirects;        /* to `location` */
    bool forwards;         /* to `location`, by a refresh; see forward.h */
    struct str head;       /* of the response */
    bool is_extracted;     /* `extracted` is of this response */
    bool is_barren;        /* if it has a link LINK_IS_NEXT: it has none of its items or fields */
    int64_t values_digest; /* and what that link's job is to have as `after` */
    bool is_noindex;
    bool lacks_content; /* it has `content` selectors, and they matched no element */
    struct buf text;    /* see digests_read_text() */
    struct buf tallies; /* names to count, one a line */

    const struct settings *settings;
    struct fields *fields; /* NULL if the settings have none */
    struct fields_result extracted;
    struct content_rules *content_rules;
    struct conventions_cache conventions;
    struct scanner scanner;
    struct visible_text visible;
    struct url base;
    struct buf scratch;
};

/* Compiles the settings' selectors. `settings` must last for as long as pages are read. */
bool page_configure(struct page *page, const struct settings *settings, struct error *err);
void page_clear(struct page *page);
