#include "fetcher/attempt/retry.h"

#include <sys/param.h>

#include "common/core/policy/backoff.h"

enum {
    ONE_FREE_RETRY = JOB_FREE_RETRIES & -JOB_FREE_RETRIES /* the count's lowest bit */
};

static int64_t attempts_allowed(const struct job *job, const struct settings *settings)
{
    if (job->spec.retries != SPEC_UNSET) {
        return job->spec.retries + 1;
    }
    return MAX(settings->retries + 1, job_uses_hosts(job) ? (int64_t)job->spec.host_count : 0);
}

/* Returns whether the failure says nothing about the job, and the job still has a free retry for
 * it. If so, counts that retry in `flags`. */
static bool take_free_retry(const struct job *job, const struct result *result, int64_t *flags)
{
    if (result->is_free) {
        return true;
    }
    /* A server may close an idle connection just as it is reused. */
    if (result->stale && job_is_idempotent(job) && !(*flags & JOB_RESENT)) {
        *flags |= JOB_RESENT;
        return true;
    }
    /* A busy server may refuse a job several times, and each fetcher learns of a fallback alone. */
    if ((result->unprocessed || (result->falls_back && job_is_idempotent(job))) &&
        (*flags & JOB_FREE_RETRIES) != JOB_FREE_RETRIES) {
        *flags += ONE_FREE_RETRY;
        return true;
    }
    return false;
}

struct retry_decision retry_decide(const struct job *job, const struct result *result,
                                   const struct settings *settings, uint64_t random)
{
    struct retry_decision decision = {.error = result->error, .flags = job->flags};
    if (result->error) {
        decision.detail = result->detail;
    } else if (result_status_is_failure(result->status)) {
        decision.error = "http_status";
        error_set(&decision.detail, "the server answered %d", (int)result->status);
    } else {
        return decision;
    }
    if (result->sent && !result->unprocessed && !job_is_idempotent(job) && job->spec.retries <= 0) {
        bool broke_off = result_has_error(result, "network") || result->falls_back;
        decision.error = broke_off ? "interrupted" : decision.error;
        return decision;
    }
    /* A server may hold a page's request open on purpose, and a browser's tab waits meanwhile. */
    if (job->flags & JOB_RESOURCE && result->sent && result_has_error(result, "timeout")) {
        return decision;
    }
    if (take_free_retry(job, result, &decision.flags)) {
        decision.retry = decision.is_free = true;
        return decision;
    }
    int64_t hosts = job_uses_hosts(job) ? (int64_t)job->spec.host_count : 1;
    bool has_untried_host = job->attempts < hosts;
    decision.retry =
        job->attempts < attempts_allowed(job, settings) && (!result->is_final || has_untried_host);
    if (!has_untried_host) {
        decision.wait_ms = backoff_wait_ms(settings->backoff_ms, job->attempts / hosts, random);
    }
    return decision;
}
