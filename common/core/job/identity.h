/* Who a request is made as: the crawl, a named jar, or one caller's chain of redirects.
 *
 * Everything that depends on that is decided here: which credentials and cookies are sent, where
 * new cookies go, which row is written, and what a page's links inherit. Pure. */
#pragma once

#include "common/core/job/job.h"
#include "common/core/settings/settings.h"

enum identity_jar {
    IDENTITY_CRAWL_JAR,
    IDENTITY_NAMED_JAR, /* spec.jar, which the fleet shares as it does the crawl's */
    IDENTITY_CHAIN_JAR, /* job.cookies, which lasts only through the job's retries and redirects */

    /* The job has a login of its own. It sends the crawl's cookies too, but those that it gets go
     * to job.cookies, or the whole crawl would be logged in as that job. */
    IDENTITY_CHAIN_OVER_CRAWL_JAR,
};

enum identity_jar identity_jar(const struct job *job);

/* What a job's `jar` must be for it to have the same cookies; NULL if its cookies are its own. */
const char *identity_jar_name(const struct job *job);

/* Whether nothing but a jar that the fleet shares tells who the job is. */
bool identity_has_only_jar(const struct job *job);

/* The same for jobs that are made as the same someone. It must not be stored. */
uint64_t identity_digest(const struct job *job);

/* Makes `resource`, which has only its URL, a request of `page` in a renderer. Only in the page's
 * own origin does it get credentials: the crawl's when it is sent, and the job's in `headers`.
 * Returns whether it does. */
bool identity_lend(const struct job *page, struct job *resource, struct buf *headers);

/* Notes in the job whether the attempt that it is about to make has other cookies than the crawl
 * would send. `crawl_cookies` are the lines that the crawl's jar has for that host. */
void identity_note_cookies(struct job *job, struct str crawl_cookies);

/* Whether the job gets the answer that the crawl itself would. Only such a job may write the URL's
 * shared row, use its validators, or be repeated by a round (RFC 9111, 3.3 and 3.5). */
bool identity_is_crawl(const struct job *job);

/* Whether a cookie that the job is given may be a login, which no stored record may show. */
bool identity_may_be_logged_in(const struct job *job, const struct settings *settings);

/* Whether the job only serves a caller, as someone other than the crawl. The crawl's `require` and
 * its changes are not about such a job. */
bool identity_is_private(const struct job *job);

/* Whether the job may wait in the store. It must hold no secret, be safe to send twice, and have
 * no caller waiting. Any header or body might be a secret. */
bool identity_may_be_stored(const struct job *job);

/* With the URL, the key of the job's row in the store; 0 for the shared row. No secret goes into
 * it. */
int64_t identity_row(const struct job *job);

/* What the seen set knows the job by. Each identity has its own view of what has been seen. */
uint64_t identity_fingerprint(const struct job *job);

/* Whether a seed or the job itself named the origin of `target`, rather than a link or a redirect.
 */
bool identity_has_named(const struct job *job, const struct url *target);

/* Appends the job's own headers and the crawl's, as far as each may go to `target`. `settings` are
 * the whole crawl's. */
void identity_add_headers(const struct job *job, const struct settings *settings,
                          const struct url *target, struct buf *headers);

/* JOB_UNNAMED_ROOT if that holds of the job, or else 0. A later round must keep this flag. */
int64_t identity_lasting_flags(const struct job *job);

/* Makes `link`, which has its URL and flags, go on as the job that found it: with its named jar,
 * and within its origin with the login of its URL. Whatever `link` had inherited before is
 * released. */
void identity_pass_on(const struct job *job, struct job *link);

/* Releases what identity_pass_on() gave to a link that is not cleared as a whole. */
void identity_take_back(struct job *link);
