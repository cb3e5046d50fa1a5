#include "common/core/base/units.h"
#include "common/io/zone.h"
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
    zone_plan_week(&window, at(from), &week);
    return week;
}

static void expect_span(const struct window_week *week, size_t index, const char *opens,
                        const char *closes)
{
    assert_true(index < week->count);
    assert_int_equal(week->spans[index].opens_ms, at(opens));
    assert_int_equal(week->spans[index].closes_ms, at(closes));
}

TEST(a_window_keeps_to_the_zones_clocks_when_they_go_forward)
{
    struct window_week week = plan("20:00-06:00 Europe/Berlin", "2027-03-27T12:00:00Z");
    expect_span(&week, 0, "2027-03-27T19:00:00Z", "2027-03-28T04:00:00Z");
    expect_span(&week, 1, "2027-03-28T18:00:00Z", "2027-03-29T04:00:00Z");
    week = plan("01:00-02:30 Europe/Berlin", "2027-03-27T12:00:00Z");
    expect_span(&week, 0, "2027-03-28T00:00:00Z", "2027-03-28T01:00:00Z");
}

TEST(an_hour_that_comes_twice_is_open_twice)
{
    struct window_week week = plan("02:10-02:30 Europe/Berlin", "2027-10-30T12:00:00Z");
    expect_span(&week, 0, "2027-10-31T00:10:00Z", "2027-10-31T00:30:00Z");
    expect_span(&week, 1, "2027-10-31T01:10:00Z", "2027-10-31T01:30:00Z");
}

TEST(planning_leaves_the_zone_of_the_process_as_it_was)
{
    setenv("TZ", "Asia/Tokyo", true);
    plan("20:00-06:00 Europe/Berlin", "2027-03-27T12:00:00Z");
    assert_string_equal(getenv("TZ"), "Asia/Tokyo");
    unsetenv("TZ");
    plan("20:00-06:00 Europe/Berlin", "2027-03-27T12:00:00Z");
    assert_null(getenv("TZ"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_keeps_to_the_zones_clocks_when_they_go_forward),
        cmocka_unit_test(an_hour_that_comes_twice_is_open_twice),
        cmocka_unit_test(planning_leaves_the_zone_of_the_process_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
