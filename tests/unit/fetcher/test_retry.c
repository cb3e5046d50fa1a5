#include "common/core/base/mem.h"
#include "fetcher/attempt/retry.h"
#include "fetcher/attempt/site_report.h"
#include "tests/unit/support/unit.h"

#define GET "http://a.test/"
#define POST "{\"url\":\"http://a.test/\",\"method\":\"POST\"}"

static const struct settings SETTINGS = {
    .retries = 2, .backoff_ms = 1000, .max_retry_after_ms = 60000};

static const struct result REFUSED = {.error = "connect", .tried = true};
static const struct result RESET = {.error = "network", .tried = true, .sent = true};
static const struct result STALE = {.error = "network", .sent = true, .stale = true};
static const struct result UNPROCESSED = {.error = "network", .sent = true, .unprocessed = true};
static const struct result FALLS_BACK = {.error = "protocol", .sent = true, .falls_back = true};
static const struct result BAD_CERTIFICATE = {.error = "tls", .is_final = true};

static struct job job_of(const char *pushed, int64_t attempts)
{
    struct job job;
    struct error err;
    job_init(&job);
    assert_ok(job_from_push(&job, str_of(pushed), "trawl", 0, &err), err);
    job.attempts = attempts;
    return job;
}

static struct retry_decision decide(const char *pushed, int64_t attempts, struct result result)
{
    struct job job = job_of(pushed, attempts);
    struct retry_decision decision = retry_decide(&job, &result, &SETTINGS, 12345);
    job_clear(&job);
    return decision;
}

static struct result answered(int64_t status)
{
    return (struct result){.status = status, .tried = true, .sent = true};
}

TEST(only_a_timeout_an_overload_or_a_server_error_is_retried)
{
    for (int64_t status = 200; status < 600; status++) {
        struct retry_decision decision = decide(GET, 1, answered(status));
        bool is_failure = status == 408 || status == 429 || status >= 500;
        assert_int_equal(decision.retry, is_failure);
        assert_string_equal(decision.error ? decision.error : "", is_failure ? "http_status" : "");
    }
}

TEST(a_job_gets_its_retries_and_no_more)
{
    const char *own = "{\"url\":\"http://a.test/\",\"retries\":0}";
    assert_true(decide(GET, 2, REFUSED).retry);
    assert_false(decide(GET, 3, REFUSED).retry);
    assert_string_equal(decide(GET, 3, REFUSED).error, "connect");
    assert_false(decide(own, 1, REFUSED).retry);
    assert_false(decide(GET, 1, BAD_CERTIFICATE).retry);
}

TEST(the_wait_grows_with_each_attempt)
{
    int64_t first = decide(GET, 1, REFUSED).wait_ms;
    assert_in_range(first, 500, 1500);
    assert_true(decide(GET, 2, REFUSED).wait_ms > first);
}

TEST(a_post_is_sent_again_only_if_it_never_left_or_asks_for_retries)
{
    const char *asks = "{\"url\":\"http://a.test/\",\"method\":\"POST\",\"retries\":1}";
    assert_true(decide(POST, 1, REFUSED).retry);
    assert_false(decide(POST, 1, answered(503)).retry);
    assert_false(decide(POST, 1, STALE).retry);
    assert_string_equal(decide(POST, 1, RESET).error, "interrupted");
    assert_true(decide(asks, 1, RESET).retry);
    assert_false(decide(asks, 1, STALE).is_free);
}

TEST(a_dead_idle_connection_is_retried_for_free_but_only_once)
{
    struct job job = job_of(GET, 3);
    struct retry_decision decision = retry_decide(&job, &STALE, &SETTINGS, 0);
    assert_true(decision.retry && decision.is_free);
    assert_int_equal(decision.wait_ms, 0);
    job.flags |= JOB_RESENT;
    assert_false(retry_decide(&job, &STALE, &SETTINGS, 0).retry);
    job_clear(&job);
}

TEST(a_request_that_was_not_processed_is_retried_for_free_but_not_for_ever)
{
    struct job job = job_of(POST, 1);
    int64_t own_flags = job.flags;
    struct retry_decision decision;
    int free_retries = 0;
    while ((decision = retry_decide(&job, &UNPROCESSED, &SETTINGS, 0)).is_free) {
        assert_in_range(++free_retries, 1, 15);
        job.flags = decision.flags;
    }
    assert_int_equal(free_retries, 15);
    assert_int_equal(job.flags & ~JOB_FREE_RETRIES, own_flags);
    assert_true(decision.retry && decision.wait_ms > 0);
    job_clear(&job);
}

TEST(a_fallback_to_http_1_1_repeats_a_get_for_free_and_a_post_never)
{
    assert_true(decide(GET, 3, FALLS_BACK).is_free);
    assert_false(decide(POST, 1, FALLS_BACK).retry);
    assert_string_equal(decide(POST, 1, FALLS_BACK).error, "interrupted");
}

TEST(every_one_of_the_hosts_is_tried_at_once_before_any_wait)
{
    const char *four = "{\"url\":\"http://a.test/\",\"hosts\":[\"b\",\"c\",\"d\",\"e\"]}";
    struct retry_decision decision = decide(four, 3, BAD_CERTIFICATE);
    assert_true(decision.retry);
    assert_int_equal(decision.wait_ms, 0);
    assert_false(decide(four, 4, REFUSED).retry);
}

static struct lease_result report(int64_t attempts, struct result result, const char *head)
{
    struct lease_result lease_result = {0};
    struct job job = job_of(GET, attempts);
    buf_add_text(&result.capture, head);
    result.head_bytes = result.capture.len;
    site_report_fill(&lease_result, &job, &result, &SETTINGS, 0);
    buf_clear(&result.capture);
    job_clear(&job);
    return lease_result;
}

TEST(only_what_points_at_the_whole_origin_is_a_strike)
{
    assert_int_equal(report(1, REFUSED, "").strikes, 3);
    assert_int_equal(report(1, answered(502), "").strikes, 1);
    assert_int_equal(report(2, answered(502), "").strikes, 0);
    assert_int_equal(report(1, STALE, "").strikes, 0);
    assert_int_equal(report(1, UNPROCESSED, "").strikes, 0);
    assert_int_equal(report(1, FALLS_BACK, "").strikes, 0);
    assert_int_equal(report(1, answered(500), "").strikes, -1);
}

TEST(an_overloaded_site_gets_its_retry_after_or_a_growing_back_off)
{
    struct lease_result asked = report(1, answered(429), "HTTP/1.1 429\r\nRetry-After: 7\r\n\r\n");
    assert_true(asked.asked && !asked.escalating);
    assert_int_equal(asked.backoff_ms, 7000);
    struct lease_result silent = report(1, answered(503), "HTTP/1.1 503\r\n\r\n");
    assert_true(!silent.asked && silent.escalating);
    assert_int_equal(silent.backoff_ms, 1000);
    assert_int_equal(report(1, answered(500), "HTTP/1.1 500\r\n\r\n").backoff_ms, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_timeout_an_overload_or_a_server_error_is_retried),
        cmocka_unit_test(a_job_gets_its_retries_and_no_more),
        cmocka_unit_test(the_wait_grows_with_each_attempt),
        cmocka_unit_test(a_post_is_sent_again_only_if_it_never_left_or_asks_for_retries),
        cmocka_unit_test(a_dead_idle_connection_is_retried_for_free_but_only_once),
        cmocka_unit_test(a_request_that_was_not_processed_is_retried_for_free_but_not_for_ever),
        cmocka_unit_test(a_fallback_to_http_1_1_repeats_a_get_for_free_and_a_post_never),
        cmocka_unit_test(every_one_of_the_hosts_is_tried_at_once_before_any_wait),
        cmocka_unit_test(only_what_points_at_the_whole_origin_is_a_strike),
        cmocka_unit_test(an_overloaded_site_gets_its_retry_after_or_a_growing_back_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
