#include "common/core/base/units.h"
#include "tests/unit/support/unit.h"

typedef bool parse_fn(struct str text, int64_t *value, struct error *err);

/* -1 if it is refused, with a message that quotes it. */
static int64_t parsed(parse_fn *parse, const char *text)
{
    struct error err;
    int64_t value;
    if (parse(str_of(text), &value, &err)) {
        return value;
    }
    assert_contains(err.text, text);
    return -1;
}

TEST(a_duration_needs_its_unit_unless_it_is_0)
{
    assert_int_equal(parsed(units_parse_duration, "250ms"), 250);
    assert_int_equal(parsed(units_parse_duration, " 1.5 s"), 1500);
    assert_int_equal(parsed(units_parse_duration, "7d"), 604800000);
    assert_int_equal(parsed(units_parse_duration, "0"), 0);
    const char *const refused[] = {"5", "s", "-1s", "1e3s", "1,5s", "99999999999999999d"};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        assert_int_equal(parsed(units_parse_duration, refused[i]), -1);
    }
}

TEST(sizes_are_powers_of_1024)
{
    assert_int_equal(parsed(units_parse_size, "10MB"), 10 << 20);
    assert_int_equal(parsed(units_parse_size, "1.5kb"), 1536);
    assert_int_equal(parsed(units_parse_size, "100"), -1);
}

TEST(a_rate_is_the_time_between_requests)
{
    assert_int_equal(parsed(units_parse_rate, "10/s"), 100000);
    assert_int_equal(parsed(units_parse_rate, "30/m"), 2000000);
    assert_int_equal(parsed(units_parse_rate, "1/2s"), 2000000);
    assert_int_equal(parsed(units_parse_rate, "0/s"), -1);
    assert_int_equal(parsed(units_parse_rate, "10"), -1);
}

TEST(a_time_needs_its_zone_and_a_day_that_exists)
{
    int64_t ms = parsed(units_parse_time, "2027-01-02T05:00:01.25+02:00");
    assert_string_equal(units_time(ms).text, "2027-01-02T03:00:01.250Z");
    assert_int_equal(parsed(units_parse_time, "2027-01-02T03:00:00"), -1);
    assert_int_equal(parsed(units_parse_time, "2027-02-30T03:00:00Z"), -1);
}

TEST(a_time_may_be_written_as_databases_print_it)
{
    static const char *const TIMES[] = {
        "2027-01-02 03:00:00Z",    "2027-01-02t03:00:00z",
        "2027-01-02 05:00:00+02",  "2027-01-02 03:00:00.000000+00:00",
        "2027-01-02 03:00:00 UTC", "2027-01-01 22:00:00 -0500",
    };
    for (size_t i = 0; i < sizeof TIMES / sizeof *TIMES; i++) {
        assert_string_equal(units_time(parsed(units_parse_time, TIMES[i])).text,
                            "2027-01-02T03:00:00.000Z");
    }
    assert_int_equal(parsed(units_parse_time, "2027-01-02 03:00:00"), -1);
    assert_int_equal(parsed(units_parse_time, "2027-01-02"), -1);
}

TEST(durations_are_rounded_for_reading)
{
    assert_string_equal(units_duration(1540).text, "1.5s");
    assert_string_equal(units_duration(192000).text, "3m12s");
    assert_string_equal(units_duration(90000000).text, "1d01h");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_duration_needs_its_unit_unless_it_is_0),
        cmocka_unit_test(sizes_are_powers_of_1024),
        cmocka_unit_test(a_rate_is_the_time_between_requests),
        cmocka_unit_test(a_time_needs_its_zone_and_a_day_that_exists),
        cmocka_unit_test(a_time_may_be_written_as_databases_print_it),
        cmocka_unit_test(durations_are_rounded_for_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
