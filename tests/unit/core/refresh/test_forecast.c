#include <math.h>

#include "common/core/refresh/forecast.h"
#include "common/core/refresh/revisit.h"
#include "common/core/settings/setting_edits.h"
#include "tests/unit/support/unit.h"

#define DAY_MS INT64_C(86400000)
#define NOW_MS (20000 * DAY_MS)

/* From "NAME=VALUE;..." */
static struct settings *settings_of(const char *text)
{
    json_t *document = json_object();
    struct error err;
    for (struct str rest = str_of(text); rest.len;) {
        struct str value = str_cut(&rest, ';');
        struct str name = str_cut(&value, '=');
        assert_true(setting_edits_add(document, "", name, value, &err));
    }
    struct settings *settings = settings_new(document, &err);
    json_decref(document);
    return settings;
}

static void expect_period(const char *text, struct forecast_site site, double ms, const char *limit)
{
    struct settings *settings = settings_of(text);
    const char *found;
    assert_true(fabs(forecast_period_ms(settings, &site, &found) / ms - 1) < 0.02);
    assert_string_equal(found, limit);
    settings_release(settings);
}

TEST(the_slowest_rule_sets_the_pace_and_is_named)
{
    struct forecast_site site = {.response_ms = 100};
    expect_period("", site, 350, "delay");
    expect_period("rate=10/s", site, 100, "rate");
    expect_period("delay=80ms", site, 90, "delay"); /* two at a time, and then the gap */
    expect_period("rate=100/s", site, 50, "host-connections");
    expect_period("rate=10/s;delay=1s", site, 1100, "delay");
    site.crawl_delay_ms = 2000;
    expect_period("", site, 2100, "Crawl-delay");
    expect_period("robots=ignore", site, 350, "delay");
}

static void plan_in_utc(const struct window *window, int64_t from_ms, struct window_week *week)
{
    window_plan_week(window, from_ms, gmtime_r, week);
}

TEST(the_host_that_ends_last_is_the_bottleneck)
{
    struct settings *settings = settings_of("rate=1/s;window=00:00-01:00;deadline=1d");
    struct forecast forecast;
    forecast_init(&forecast, settings, NOW_MS, NOW_MS, plan_in_utc);
    forecast_add(&forecast, &(struct forecast_site){STR("a.test"), 3600, 0, 0});
    assert_false(forecast_is_late(&forecast));
    forecast_add(&forecast, &(struct forecast_site){STR("b.test"), 7200, 0, 0});
    forecast_add(&forecast, &(struct forecast_site){STR("c.test"), 10, 0, 0});
    assert_string_equal(forecast.site, "b.test");
    assert_int_equal(forecast.ends_ms, NOW_MS + DAY_MS + 3600000);
    assert_true(forecast_is_late(&forecast) && forecast.fitting_pages_per_s == 2);
    settings_release(settings);
}

TEST(hosts_share_max_connections)
{
    struct settings *settings = settings_of("delay=0;max-connections=2");
    struct forecast forecast;
    forecast_init(&forecast, settings, NOW_MS, NOW_MS, plan_in_utc);
    for (int i = 0; i < 10; i++) {
        forecast_add(&forecast, &(struct forecast_site){STR("a.test"), 100, 99, 0});
    }
    assert_string_equal(forecast.limit, "max-connections");
    assert_int_equal(forecast.ends_ms - NOW_MS, 50000);
    settings_release(settings);
}

static int64_t revisit_days(const struct settings *settings, int64_t changed, int64_t fetched,
                            int64_t lastmod)
{
    return revisit_interval_ms(
               settings,
               &(struct revisit_history){0, changed * DAY_MS, fetched * DAY_MS, lastmod * DAY_MS}) /
           DAY_MS;
}

TEST(an_adaptive_revisit_waits_as_long_as_the_page_has_stayed_the_same)
{
    struct settings *settings = settings_of("every=8d;revisit=adaptive");
    assert_int_equal(revisit_round_interval_ms(settings), 2 * DAY_MS);
    assert_int_equal(revisit_days(settings, 0, 0, 0), 8);
    assert_int_equal(revisit_days(settings, 50, 50, 0), 2);
    assert_int_equal(revisit_days(settings, 50, 56, 0), 6);
    assert_int_equal(revisit_days(settings, 50, 500, 0), 32);
    assert_int_equal(revisit_days(settings, 50, 500, 501), 2);
    assert_int_equal(revisit_days(settings, 50, 50, 49), 32);
    settings_release(settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slowest_rule_sets_the_pace_and_is_named),
        cmocka_unit_test(the_host_that_ends_last_is_the_bottleneck),
        cmocka_unit_test(hosts_share_max_connections),
        cmocka_unit_test(an_adaptive_revisit_waits_as_long_as_the_page_has_stayed_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
