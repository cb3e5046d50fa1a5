#include "fetcher/attempt/site_report.h"

#include <sys/param.h>

#include "common/core/http/header.h"
#include "common/core/policy/backoff.h"
#include "common/core/refresh/look.h"

/* An origin is probed after eight strikes. A failure to connect is a surer sign that the origin is
 * down than one bad answer is. */
enum {
    STRIKES_UNREACHED = 3,
    STRIKES_UNANSWERED = 1,
    STRIKES_CLEARED = -1,
    LARGEST_WITNESS = 2 << 20
};

static int64_t strikes_of(const struct job *job, const struct result *result)
{
    if (job->flags & JOB_ANY_PROBE || result->is_final || result->stale || result->unprocessed ||
        result->falls_back || result->is_free || result_has_error(result, "proxy")) {
        return 0;
    }
    if (!result->error && !result_status_is_gateway_failure(result->status)) {
        return STRIKES_CLEARED;
    }
    /* One URL that keeps failing is no sign that the others will. */
    return !result->sent ? STRIKES_UNREACHED : job->attempts == 1 ? STRIKES_UNANSWERED : 0;
}

/* Only a job's first attempt counts, because one URL that keeps failing says nothing of the site. A
 * host that cannot be reached at all is left to the probes. */
static bool suggests_strain(const struct job *job, const struct result *result)
{
    if (job->flags & JOB_ANY_PROBE || job->attempts != 1 || !result->sent || result->is_free) {
        return false;
    }
    return result->error
               ? !result->is_final && !result->stale && !result->unprocessed && !result->falls_back
               : result_status_is_failure(result->status);
}

static int64_t first_byte_us_of(const struct job *job, const struct result *result)
{
    if (job->flags & JOB_ANY_PROBE || result->error || result_status_is_failure(result->status)) {
        return 0;
    }
    return MAX(result->at_us[AT_FIRST_BYTE] - MAX(result->at_us[AT_WRITTEN], 0), 1);
}

static bool may_be_witness(const struct job *job, const struct result *result)
{
    return (result->status / 100 == 2 || result->status == 304) &&
           result->capture.len + (size_t)result->file.bytes <= LARGEST_WITNESS &&
           !look_may_exceed(job->look, LARGEST_WITNESS) &&
           !(job->flags & (JOB_SITEMAP | JOB_LOGIN | JOB_CHECK)) &&
           (!job->given || (job_is_get(job) && !job->spec.reply_to && !job_uses_hosts(job)));
}

enum lease_sign site_report_sign(const struct job *job, const struct result *result,
                                 const struct retry_decision *decision)
{
    if (job->flags & JOB_ANY_PROBE || decision->is_free || result_has_error(result, "address") ||
        result_has_error(result, "file")) {
        return SIGN_NONE;
    }
    if (!decision->error) {
        return may_be_witness(job, result) ? SIGN_WITNESS : SIGN_ANSWERED;
    }
    if (!result->sent) {
        return SIGN_UNREACHED;
    }
    if (!job_is_idempotent(job)) {
        return SIGN_NONE; /* It may not be sent again, so its failure stands. */
    }
    if (job->attempts > 1 && (decision->retry || !result->error)) {
        return SIGN_FAILED_AGAIN;
    }
    bool is_unreached =
        result->error ? !result->is_final : result_status_is_gateway_failure(result->status);
    return is_unreached ? SIGN_UNREACHED : SIGN_FAILED;
}

void site_report_fill(struct lease_result *lease_result, const struct job *job,
                      const struct result *result, const struct settings *settings, int64_t now_ms)
{
    lease_result->tried = result->tried;
    lease_result->sent = result->sent;
    lease_result->reused = result->sent && result->reused;
    lease_result->bytes =
        result->streamed_bytes +
        (int64_t)(result->capture.len - MIN(result->request_bytes, result->capture.len));
    lease_result->response_us =
        result->error || job->flags & JOB_ANY_PROBE ? 0 : result->at_us[AT_COMPLETED];
    lease_result->strikes = strikes_of(job, result);
    lease_result->failed = suggests_strain(job, result);
    lease_result->first_byte_us = first_byte_us_of(job, result);
    if (result->error || (result->status != 429 && result->status != 503)) {
        return;
    }
    lease_result->backoff_ms =
        backoff_retry_after_ms(header_find(result_capture(result).head, "Retry-After"), now_ms,
                               settings->max_retry_after_ms);
    lease_result->asked = lease_result->backoff_ms >= 0;
    if (!lease_result->asked) {
        lease_result->backoff_ms = settings->backoff_ms;
        lease_result->escalating = job->attempts == 1;
    }
}
