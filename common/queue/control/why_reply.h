/* What Redis knows about one URL or one site, for `trawl why`. The strings in these structs are
 * valid until the next call on `control`. */
#pragma once

#include "common/core/url/url.h"
#include "common/queue/control/control.h"
#include "common/queue/control/site_status.h"

enum {
    WHY_REPLY_MOST_ROOTS = 1000, /* lua/lib/frontier/admission.lua keeps no more on a shard */
    WHY_REPLY_MOST_ORIGINS = 42
};

struct why_reply_url {
    bool is_seen;
    struct str place;    /* a word of lua/scripts/inspect/why_url.lua, such as "inbox"; or absent */
    bool has_renderer;   /* set only if that place is "rendering" */
    bool may_be_waiting; /* no place was found, but a queue was too long to search to its end */
    struct str process;  /* the fetcher that has it in flight, or absent */
    int64_t position;    /* in its site's queue, from 1; or 0 */
    int64_t due_ms;      /* when a job that waits for a time is due; or 0 */
    struct str dead;     /* its entry in the dead list, or absent */

    struct site_status site;
    struct str robots_text; /* of its origin; absent if Redis has none */

    /* What the caps on links have counted so far. */
    int64_t pages, site_pages, query_variants;

    const redisReply *tallies; /* private */
};

struct why_reply_origin {
    struct str name;    /* as frontier entries spell it */
    struct str failure; /* why its last probe failed, or absent */
    bool is_asking, has_robots_txt;
    int64_t expires_ms; /* when its robots.txt is asked for again; 0 if it was never fetched */
    int64_t crawl_delay_ms;
};

struct why_reply_site {
    bool has_crawl; /* if not, nothing else is set */
    struct site_status site;
    struct why_reply_origin origins[WHY_REPLY_MOST_ORIGINS];
    size_t origin_count;
    int64_t missing_pages; /* of this round */
    struct str missing_detail;
};

/* Appends to the array `roots` the first folders that scope is measured from. */
bool why_reply_read_roots(json_t *roots, struct control *control, struct error *err);

bool why_reply_read_url(struct why_reply_url *found, struct control *control,
                        const struct settings *settings, const struct url *url, struct error *err);

/* The count of a tally such as "skipped:depth" on the shard of that URL. */
int64_t why_reply_tally(const struct why_reply_url *found, const char *name);

/* For the site of `url`. `roots` suggest which origins it may have. */
bool why_reply_read_site(struct why_reply_site *found, struct control *control,
                         const struct settings *settings, const struct url *url,
                         const json_t *roots, struct error *err);
