#include "fetcher/attempt/attempt.h"

#include "fetcher/attempt/site_report.h"
#include "fetcher/attempt/timeline.h"

struct retry_decision attempt_conclude(const struct attempt *attempt, const struct result *result)
{
    struct job *job = &attempt->stage_job->job;
    job->attempts++;
    if (job->spec.reply_to || attempt->settings->keep & RECORD_BIT(RECORD_TIMELINE)) {
        timeline_add(job, &attempt->request->url, result, attempt->began_ms);
    }
    struct retry_decision decision = retry_decide(job, result, attempt->settings, attempt->random);
    if (attempt->lease_result) {
        site_report_fill(attempt->lease_result, job, result, attempt->settings, attempt->ended_ms);
        attempt->lease_result->sign = site_report_sign(job, result, &decision);
    } else {
        decision.retry = false;
    }
    job->flags = decision.flags;
    if (decision.is_free) {
        job->attempts--;
    } else if (!decision.retry) {
        job->flags &= ~JOB_FREE_RETRIES; /* A hop, or the next round, counts anew. */
    }
    if (!decision.retry && !(job->flags & JOB_ANY_PROBE)) {
        result_make_record(result, attempt->stage_job, attempt->round, attempt->ended_ms,
                           decision.error, decision.error ? decision.detail.text : NULL);
    }
    return decision;
}
