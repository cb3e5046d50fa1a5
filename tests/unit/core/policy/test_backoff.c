#include "common/core/policy/backoff.h"
#include "tests/unit/support/unit.h"

enum {
    HOUR_MS = 3600 * 1000
};

/* Sun, 06 Nov 1994 08:49:30 GMT */
#define NOW_MS INT64_C(784111770000)

static int64_t retry_after(const char *value)
{
    return backoff_retry_after_ms(str_of(value), NOW_MS, HOUR_MS);
}

TEST(backoff_doubles_and_jitter_only_lengthens_it)
{
    uint64_t seed = 1;
    for (int64_t attempts = 1; attempts <= 8; attempts++) {
        int64_t least_ms = INT64_C(500) << attempts;
        assert_int_equal(backoff_wait_ms(1000, attempts, 0), least_ms);
        assert_in_range(backoff_wait_ms(1000, attempts, seeded_below(&seed, SIZE_MAX)), least_ms,
                        least_ms * 5 / 4);
    }
    assert_int_equal(backoff_wait_ms(1000, 100, 0), HOUR_MS);
    assert_int_equal(backoff_wait_ms(0, 100, 7), 0);
}

TEST(retry_after_is_seconds_however_much_it_looks_like_a_date)
{
    assert_int_equal(retry_after(" 120 "), 120000);
    assert_int_equal(retry_after("20200101"), HOUR_MS);
    assert_int_equal(retry_after("99999999999999999999999999"), HOUR_MS);
}

TEST(retry_after_may_be_any_of_the_three_dates_of_http)
{
    assert_int_equal(retry_after("Sun, 06 Nov 1994 08:49:37 GMT"), 7000);
    assert_int_equal(retry_after("Sunday, 06-Nov-94 08:49:37 GMT"), 7000);
    assert_int_equal(retry_after("Sun Nov  6 08:49:37 1994"), 7000);
    assert_int_equal(retry_after("Sat, 05 Nov 1994 08:49:37 GMT"), 0);
}

TEST(anything_else_is_no_retry_after)
{
    assert_int_equal(retry_after(NULL), -1);
    assert_int_equal(retry_after("-5"), -1);
    assert_int_equal(retry_after("soon"), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(backoff_doubles_and_jitter_only_lengthens_it),
        cmocka_unit_test(retry_after_is_seconds_however_much_it_looks_like_a_date),
        cmocka_unit_test(retry_after_may_be_any_of_the_three_dates_of_http),
        cmocka_unit_test(anything_else_is_no_retry_after),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
