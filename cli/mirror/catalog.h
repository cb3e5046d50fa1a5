/* What a mirror is to have: an entry for each URL that has a row in the store, or a file from an
 * earlier run. It holds their URLs and names, and no bodies. */
#pragma once

#include "common/core/url/url.h"
#include "common/store/store.h"

enum catalog_state {
    CATALOG_GOOD,     /* its row has its content */
    CATALOG_UNSURE,   /* its row has none and says nothing against it, so an earlier file stays */
    CATALOG_MOVED,    /* it redirects, or is a folder whose index.html has the same body */
    CATALOG_GONE,     /* the site says so */
    CATALOG_ONLY_FILE /* it has no row */
};

/* It owns its strings. */
struct catalog_entry {
    uint64_t fingerprint; /* of its URL */
    char *url;
    enum catalog_state state;
    char *name;     /* of its file; NULL if it has none */
    uint64_t owner; /* the `id` of the catalog that wrote the file */

    /* From its row. */
    int64_t cursor, body_bytes, body_digest;
    char *type;      /* that a browser is to take the file for, or NULL */
    uint64_t target; /* the fingerprint of where it has moved */
    bool is_seed;    /* or a seed's hop, that leads no further */
    bool is_own_row; /* of one job, and not the URL's shared one */
};

/* Zeroed is empty. */
struct catalog {
    struct catalog_entry *entries; /* after catalog_settle(), one for each URL */
    size_t count, capacity;
    int64_t lost_files; /* saved files that their folder no longer has */
    uint64_t id;        /* tells the crawl from others that write into the folder: its least seed */
};

void catalog_clear(struct catalog *catalog);

/* `files` is the folder of the saved files. */
bool catalog_add_rows(struct catalog *catalog, struct store *store, const char *files,
                      struct error *err);
void catalog_add_file(struct catalog *catalog, const struct url *url, struct str name,
                      uint64_t owner);

/* Joins the entries of each URL, and readies the catalog for the functions below. */
void catalog_settle(struct catalog *catalog);

/* NULL if there is none. */
const struct catalog_entry *catalog_find(const struct catalog *catalog, uint64_t fingerprint);

/* The entry that has the file for a URL, at the end of any redirects; or NULL. */
const struct catalog_entry *catalog_find_file(const struct catalog *catalog, uint64_t fingerprint);

/* Whether the entry's file is a page. */
bool catalog_is_page(const struct catalog_entry *entry);
