/* What a `trawl crawl` is asked to do. All of it is checked before anything is touched. */
#pragma once

#include "cli/input/seeds.h"
#include "cli/local/crawl_dir.h"
#include "common/export/export.h"

extern const struct flag CRAWL_OPTIONS_FLAGS[];

struct crawl_options {
    struct seeds seeds;
    json_t *file_origins; /* for a round: those of the seeds in crawl.yaml */
    json_t *edits;        /* to the settings */
    struct crawl_dir dir;
    const char *store;
    /* Set when the folder is claimed. */
    char *warc;   /* the archive's folder, or NULL */
    char *mirror; /* the offline copy's, or NULL */
    char *files;  /* the folder of the saved files */

    struct export_request output; /* its path is NULL without -o */
    bool streams;                 /* -o - */
    bool fresh, checks_links;
    int64_t max_time_ms;
};

/* Returns an exit code, having logged any failure. Clear `options` either way. */
int crawl_options_read(struct crawl_options *options, const struct flags *flags);
void crawl_options_clear(struct crawl_options *options);

/* Takes the folder, empties it if the crawl is to be fresh, and notes the seeds' hosts there. */
bool crawl_options_claim(struct crawl_options *options, const struct flags *flags,
                         struct error *err);
