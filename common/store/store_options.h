/* How a store is opened, and which of its records a read takes. */
#pragma once

#include "common/core/base/error.h"
#include "common/core/job/record.h"

enum store_mode {
    STORE_READ, /* never creates or migrates */
    STORE_WRITE,
};

/* Links for the store to remember, unless they have a row; see frontier.h. */
struct store_links {
    const char *crawl;
    struct str list; /* as found_link_add() makes it */
    bool is_decided; /* their reasons replace any that the store has */
};

/* Zeroed, it lets every record through. */
struct store_filter {
    int64_t after;       /* only rows first written after this cursor */
    const char *status;  /* a comma list of the likes of "404" and "4xx" */
    const char *outcome; /* a comma list */
    const char *host;    /* without a port */
    int64_t changed_in;  /* only the pages that this round found new, changed or gone */
    enum {
        STORE_ANY_PAGE,
        STORE_ONLY_LISTINGS, /* the pages that a rule with a `key` applies to */
        STORE_ALSO_LISTINGS, /* those pages pass `changed_in`, since their items may have changed */
    } listings;

    /* Leaves out the extra keys. RECORD_LASTMODS is then the latest time that any sitemap gives
     * the page. */
    bool lean;
};
