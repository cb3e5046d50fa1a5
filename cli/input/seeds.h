/* The jobs that an operator gives: as arguments, in a file, or in crawl.yaml. All are checked
 * before any is queued. */
#pragma once

#include "cli/input/seed_merge.h"
#include "common/io/flags.h"

extern const struct flag SEEDS_FLAGS[];

/* Which logins in URLs become the setting basic-auth. Only as that do they serve later rounds. */
enum seeds_logins {
    SEEDS_NO_LOGINS,
    SEEDS_FOLLOWED_LOGINS, /* in a fleet, others' jobs must not get the login of a single request */
    SEEDS_ALL_LOGINS,
};

/* Set `crawl_name` and `takes`, and zero the other members. */
struct seeds {
    const char *crawl_name;
    enum seeds_logins takes;
    struct buf lines; /* one job a line */
    uint64_t digest;  /* of the seeds as they were given; set by seeds_gather() */
    struct seed_merge merge;
    size_t count, invalid;
    size_t following, not_following; /* how many say so themselves */
    char *first_host;
    bool first_has_path;
    json_t *hosts;   /* as keys */
    json_t *origins; /* as keys: those that the crawl's credentials are bound to */
};

/* Adds one job, or logs why it is bad after `where`. */
void seeds_add(struct seeds *seeds, struct str text, const char *where);

/* Adds those of the operands and of -i. Returns an exit code, having logged any failure. */
int seeds_gather(struct seeds *seeds, const struct flags *flags);

/* Makes one job of the rows for one page. It comes after seeds_gather(), once the settings say
 * whether a route names a page. Returns an exit code likewise. */
int seeds_merge(struct seeds *seeds, const struct settings *settings);

/* Adds to the edits of settings a basic-auth for each login that seeds_gather() took from a URL. */
void seeds_add_logins(const struct seeds *seeds, json_t *edits);

void seeds_clear(struct seeds *seeds);
