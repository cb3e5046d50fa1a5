/* Which stored pages a round takes. Pure. */
#pragma once

#include "common/core/refresh/refresh_state.h"

/* A stored format. As a round or a walk is asked for, in JSON, with each key optional:
 *
 *     {"include": [REGEX...], "older_than": MS, "due": true, "in_full": true,
 *      "only": "read" | "cut" | "stale" | "failed" | "missed", "error": WORD, "host": HOST} */
struct revisit {
    struct settings_patterns include;
    int64_t older_than_ms;
    bool only_due; /* as `revisit adaptive` has it */
    bool in_full;  /* no request is conditional */
    enum revisit_only {
        REVISIT_ALL,
        REVISIT_READ,   /* pages that may have links, and redirects */
        REVISIT_CUT,    /* those that are `truncated` */
        REVISIT_STALE,  /* those that other `field`, `rules` or `keep` would give another record */
        REVISIT_FAILED, /* with `error` and on `host`, where those are given */
        REVISIT_MISSED, /* those that have failed because their host stayed down */
    } only;
    char *error, *host;
    int64_t began_ms;
};

/* Takes the pages that must be read again for links that the store does not remember. */
#define REVISIT_FOR_LINKS "{\"only\":\"read\",\"in_full\":true}"

bool revisit_read(struct revisit *revisit, struct str json, int64_t began_ms, struct error *err);
void revisit_clear(struct revisit *revisit);

/* `record` is from a lean read of the store, and `job` repeats it. */
bool revisit_takes(const struct revisit *revisit, const struct settings *settings,
                   const struct record *record, const struct refresh_state *state,
                   const struct job *job);

/* The time from one round that `every` starts to the next, or SETTING_NONE. */
int64_t revisit_round_interval_ms(const struct settings *settings);

struct revisit_history {
    int64_t first_seen_ms, changed_ms, fetched_ms;
    int64_t lastmod_ms; /* by a sitemap; 0 if none says */
};

/* How long after its last fetch a page is due, under `revisit adaptive`. */
int64_t revisit_interval_ms(const struct settings *settings, const struct revisit_history *page);
