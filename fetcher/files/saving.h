/* Which answers are saved as files. Pure. */
#pragma once

#include "common/core/job/stage_job.h"
#include "common/core/settings/settings.h"

enum saving {
    SAVING_NEVER,
    SAVING_LARGE_PDF, /* one that outgrows max-body */
    SAVING_LARGE,     /* likewise, anything but a page */
    SAVING_NO_PAGE,   /* anything but a page: a URL that matches `download` has redirected here */
    SAVING_ALWAYS,
};

/* `settings` are the whole crawl's. */
enum saving saving_of(const struct job *job, const struct settings *settings);

/* For a job that matches `download` and redirects to `location`. It may make the hops its own. */
void saving_note_redirect(struct job *job, struct str location, const struct settings *settings);

/* The name of the job's file, for free(). */
char *saving_name(const struct job *job);

/* For a 200. `capture` has the start of its body, and `is_large` says that it outgrows max-body. */
bool saving_takes(enum saving saving, const struct capture *capture, bool is_large);

enum saving_coding {
    SAVING_AS_SENT,
    SAVING_UNPACKED, /* from gzip */
    SAVING_UNREADABLE,
};

/* How to undo the Content-Encoding of a body that begins with `start`. */
enum saving_coding saving_coding_of(const struct url *url, struct str head, struct str start);
