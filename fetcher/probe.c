#include "fetcher/probe.h"

#include "common/core/base/mem.h"
#include "common/core/http/body.h"
#include "common/core/policy/robots.h"

enum {
    MOST_HOPS = 5 /* RFC 9309, section 2.3.1.2 */
};

/* Sets `origin` to the origin that is being probed, and returns its settings. */
static const struct settings *origin_settings(const struct probe *probe, struct url *origin)
{
    url_parse(origin, str_of(probe->job->root), NULL);
    return settings_for_url(probe->settings, origin);
}

static bool needs_robots_txt(const struct settings *settings)
{
    return settings->robots == ROBOTS_OBEY || settings->sitemaps;
}

void probe_prepare(const struct probe *probe, bool is_last)
{
    struct url origin = {0};
    const struct settings *settings = origin_settings(probe, &origin);
    if (is_last) {
        probe->job->attempts = settings->retries;
    }
    if (!needs_robots_txt(settings)) {
        probe->request->method = "HEAD";
        url_copy(&probe->request->url, &origin);
    }
    url_clear(&origin);
}

static bool follow_redirect(const struct probe *probe, const struct result *result)
{
    const struct job *job = probe->job;
    struct url target = {0};
    struct str location = result_location(result);
    bool follows =
        location.ptr && job_hops(job) < MOST_HOPS && url_parse(&target, location, &job->url);
    if (follows) {
        struct job hop;
        job_redirect(&hop, job, &target, result->status);
        hop.attempts = job->attempts - 1;
        leaser_requeue(probe->leaser, probe->lease_result, &hop, 0);
        job_clear(&hop);
    }
    url_clear(&target);
    return follows;
}

static void report_up(const struct probe *probe, const struct url *origin,
                      const struct settings *settings, const struct result *result)
{
    struct leaser *leaser = probe->leaser;
    struct capture capture = result_capture(result);
    struct body body = {0};
    if (result->status / 100 == 2) {
        body_open(&body, &capture, ROBOTS_MAX_BYTES);
    }
    struct robots *robots = robots_parse(body.bytes, str_of(settings->agent));
    if (body.result == CODING_DAMAGED) {
        error_wrap(&body.fault, "robots.txt");
        leaser_origin_failing(leaser, origin, "encoding", body.fault.text, true);
    } else {
        leaser_origin_up(leaser, origin, body.bytes,
                         settings->robots == ROBOTS_OBEY ? robots_crawl_delay_ms(robots) : 0);
    }
    leaser_release(leaser, probe->lease_result);
    robots_free(robots);
    body_clear(&body);
}

static void report_failing(const struct probe *probe, const struct url *origin,
                           const struct retry_decision *decision)
{
    struct leaser *leaser = probe->leaser;
    struct error detail = decision->detail;
    if (str_is(str_of(decision->error), "http_status")) {
        error_wrap(&detail, "%.*s", STR_ARG(str_skip(url_path(&probe->request->url), 1)));
    }
    if (!decision->is_free) {
        leaser_origin_failing(leaser, origin, decision->error, detail.text, !decision->retry);
    }
    if (decision->retry) {
        leaser_requeue(leaser, probe->lease_result, probe->job, decision->wait_ms);
    } else {
        leaser_release(leaser, probe->lease_result);
    }
}

/* A probe of a page has one attempt, since Redis decides when the next probe is due. */
static void conclude_witness(const struct probe *probe, const struct result *result,
                             const struct retry_decision *decision)
{
    if (decision->is_free) {
        leaser_requeue(probe->leaser, probe->lease_result, probe->job, 0);
        return;
    }
    if (!decision->error) {
        leaser_origin_answers(probe->leaser, &probe->job->url);
    } else {
        leaser_origin_failing(probe->leaser, &probe->job->url,
                              result_has_error(result, "robots") ? NULL : decision->error,
                              decision->detail.text, true);
    }
    leaser_release(probe->leaser, probe->lease_result);
}

void probe_conclude(const struct probe *probe, const struct result *result,
                    const struct retry_decision *decision)
{
    if (probe->job->flags & JOB_WITNESS) {
        conclude_witness(probe, result, decision);
        return;
    }
    struct url origin = {0};
    const struct settings *settings = origin_settings(probe, &origin);
    /* If the crawl ignores robots.txt, any answer from the server itself shows that it is up. */
    bool is_failure = settings->robots == ROBOTS_OBEY
                          ? decision->error && result->status != 408
                          : result_status_is_gateway_failure(result->status);
    if (result->error || is_failure) {
        report_failing(probe, &origin, decision);
    } else if (!needs_robots_txt(settings) || !follow_redirect(probe, result)) {
        report_up(probe, &origin, settings, result);
    }
    url_clear(&origin);
}
