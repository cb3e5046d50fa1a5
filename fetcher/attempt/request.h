/* What one attempt at a job sends, and under which limits. Pure. */
#pragma once

#include "common/core/job/job.h"
#include "common/core/settings/settings.h"

/* Zeroed is empty. A request borrows from the job and the settings that it was made from. */
struct request {
    struct url url;
    const char *method;
    struct buf headers;   /* a block of lines, in the order in which they are sent */
    size_t unarchived_at; /* in `headers`, where those begin that ask for a file's rest; or 0 */
    struct str body;      /* absent if the request has none */
    enum spec_http http;
    const char *proxy;   /* or NULL */
    const char *address; /* the one to try first, if its host still has it; or NULL */

    bool keeps_cookies;
    char *cookies; /* the lines that request_add_cookies() took, or NULL */

    int64_t start_in_ms; /* the least time to wait before anything is done; no timeout counts it */
    int64_t connect_timeout_ms, timeout_ms;
    int64_t send_timeout_ms; /* or SPEC_UNSET */
    int64_t body_limit;
    bool may_be_sitemap; /* if the body looks like a sitemap, its limit is raised */
};

/* `request_number` grows with each request, and so rotates through the proxies. */
void request_make(struct request *request, const struct job *job, const struct settings *crawl,
                  uint64_t request_number);
void request_clear(struct request *request);

void request_drop_header(struct request *request, const char *name);

/* Gives the request a jar's lines, of which libcurl sends those that apply. A cookie of the
 * request's own Cookie header wins over the jar's of that name, and a later line over an earlier
 * one. */
void request_add_cookies(struct request *request, struct str lines);

/* Appends the request's head as an archive may show it: without its credentials. */
void request_write_head(const struct request *request, struct buf *out);
