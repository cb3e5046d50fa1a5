#include "common/core/base/units.h"
#include "common/core/policy/window.h"
#include "tests/unit/support/unit.h"

static int64_t at(const char *time)
{
    struct error err;
    int64_t ms = 0;
    assert_true(units_parse_time(str_of(time), &ms, &err));
    return ms;
}

static struct window_week plan(const char *text, const char *from)
{
    struct window window;
    struct window_week week;
    struct error err;
    assert_true(window_parse(&window, str_of(text), &err));
    window_plan_week(&window, at(from), gmtime_r, &week);
    return week;
}

static void expect_span(const struct window_week *week, size_t index, const char *opens,
                        const char *closes)
{
    assert_true(index < week->count);
    assert_int_equal(week->spans[index].opens_ms, at(opens));
    assert_int_equal(week->spans[index].closes_ms, at(closes));
}

/* 2027-01-04 is a Monday. */
TEST(a_window_without_days_or_zone_opens_daily_in_utc)
{
    struct window_week week = plan("01:00-06:00", "2027-01-04T00:00:00Z");
    assert_int_equal(week.count, 7);
    expect_span(&week, 6, "2027-01-10T01:00:00Z", "2027-01-10T06:00:00Z");
}

TEST(past_midnight_a_window_belongs_to_the_day_on_which_it_opened)
{
    struct window_week week = plan("Sat,Sun 22:00-04:00", "2027-01-04T03:00:00Z");
    assert_int_equal(week.count, 3);
    expect_span(&week, 0, "2027-01-04T03:00:00Z", "2027-01-04T04:00:00Z");
    expect_span(&week, 1, "2027-01-09T22:00:00Z", "2027-01-10T04:00:00Z");
}

TEST(days_may_run_over_the_weekend_and_whole_days_join_up)
{
    struct window_week week = plan("friday-Mon 0:00 - 24:00", "2027-01-05T00:00:00Z");
    assert_int_equal(week.count, 1);
    expect_span(&week, 0, "2027-01-08T00:00:00Z", "2027-01-12T00:00:00Z");
}

TEST(an_unknown_zone_is_refused_by_name)
{
    struct window window;
    struct error err;
    assert_true(window_parse(&window, STR("01:00-06:00 Europe/Berlin"), &err));
    assert_true(window_check_zone(&window, &err));
    assert_true(window_parse(&window, STR("01:00-06:00 Europe/Atlantis"), &err));
    assert_false(window_check_zone(&window, &err));
    assert_contains(err.text, "\"Europe/Atlantis\" is not a time zone");
}

TEST(a_window_is_open_from_its_first_moment_and_shut_at_its_end)
{
    struct window_week week = plan("Mon-Fri 01:00-06:00", "2027-01-04T00:00:00Z");
    assert_int_equal(window_next_open_ms(&week, at("2027-01-04T01:00:00Z")),
                     at("2027-01-04T01:00:00Z"));
    assert_int_equal(window_next_open_ms(&week, at("2027-01-04T05:59:59.999Z")),
                     at("2027-01-04T05:59:59.999Z"));
    assert_int_equal(window_next_open_ms(&week, at("2027-01-04T06:00:00Z")),
                     at("2027-01-05T01:00:00Z"));
    assert_int_equal(window_next_open_ms(&week, at("2027-01-08T06:00:00Z")),
                     at("2027-01-11T01:00:00Z"));
}

TEST(work_carries_on_at_each_opening_for_weeks)
{
    const int64_t hour_ms = 3600 * 1000;
    struct window_week week = plan("Mon-Fri 01:00-06:00", "2027-01-04T00:00:00Z");
    assert_int_equal(window_finish_ms(&week, 25 * hour_ms), at("2027-01-08T06:00:00Z"));
    assert_int_equal(window_finish_ms(&week, 56 * hour_ms), at("2027-01-19T02:00:00Z"));
    assert_int_equal(window_open_time_ms(&week, at("2027-01-19T02:00:00Z")), 56 * hour_ms);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_without_days_or_zone_opens_daily_in_utc),
        cmocka_unit_test(past_midnight_a_window_belongs_to_the_day_on_which_it_opened),
        cmocka_unit_test(days_may_run_over_the_weekend_and_whole_days_join_up),
        cmocka_unit_test(an_unknown_zone_is_refused_by_name),
        cmocka_unit_test(a_window_is_open_from_its_first_moment_and_shut_at_its_end),
        cmocka_unit_test(work_carries_on_at_each_opening_for_weeks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
