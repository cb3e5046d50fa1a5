#include "cli/report/bottleneck.h"
#include "common/core/base/mem.h"
#include "tests/unit/support/unit.h"

enum {
    NOW_MS = 1000000
};

struct scene {
    struct status status;
    struct settings settings;
    struct report_reply_process processes[2];
    struct report_reply details;
};

/* A running crawl with nothing wrong. */
static void stage(struct scene *scene)
{
    *scene = (struct scene){
        .status = {.state = "running", .workers = {1, 1, 1}, .counts = {[COUNT_WAITING] = 5}},
        .settings = {.max_connections = SETTING_NONE, .results_list = "out"},
        .processes = {{.role = ROLE_FETCHER, .capacity = 10}, {.role = ROLE_UPDATER}},
        .details = {.processes = scene->processes, .process_count = 2, .site_count = 1},
    };
    scene->details.sites[0] = (struct site_status){
        .name = STR("a.test"), .waiting = 5, .connections = 2, .now_ms = NOW_MS};
}

static void expect(const struct scene *scene, const char *kind, const char *words)
{
    struct bottleneck found =
        bottleneck_find(&(struct symptoms){&scene->status, &scene->details, &scene->settings});
    assert_string_equal(found.kind, kind);
    assert_contains(found.sentence.text, words);
}

TEST(each_graver_trouble_takes_the_place_of_the_last)
{
    struct scene scene;
    struct report_reply *details = &scene.details;
    stage(&scene);
    expect(&scene, "none", "nothing");
    details->sites[0].delay_ms = 1000;
    expect(&scene, "delay", "a.test is held by its delay of 1s: lower delay");
    details->is_due = true;
    scene.processes[0].leases = details->in_flight = 10;
    expect(&scene, "connections", "raise --connections");
    scene.processes[0].cpu_permille = 950;
    expect(&scene, "fetcher_cpu", "add fetchers");
    scene.settings.max_connections = 10;
    expect(&scene, "max_connections", "max-connections of 10");
    details->is_frontier_full = true;
    expect(&scene, "frontier_full", "raise max-frontier");
    scene.status.counts[COUNT_PARSING] = details->parsing_rise = 500;
    expect(&scene, "parse_queue", "the parse queue is growing: add parsers");
    scene.status.counts[COUNT_UPDATING] = 600;
    expect(&scene, "store_slow", "the store is slow");
    details->is_backlog_full = true;
    expect(&scene, "backlog_full", "speed up the store, or raise max-backlog");
    scene.processes[1].stall = STR("disk full");
    expect(&scene, "store_stalled", "(disk full)");
    details->is_results_full = true;
    expect(&scene, "results_full", "out is full");
    scene.status.workers[ROLE_UPDATER] = 0;
    expect(&scene, "no_updater", "no updater is running");
    snprintf(scene.status.state, sizeof scene.status.state, "paused");
    expect(&scene, "paused", "trawl resume");
    scene.status.auto_paused = json_pack("[s]", "its login failed");
    expect(&scene, "halted", "its login failed");
    json_decref(scene.status.auto_paused);
}

TEST(a_queue_that_a_fast_crawl_drains_in_a_moment_is_no_bottleneck)
{
    struct scene scene;
    stage(&scene);
    scene.status.counts[COUNT_PARSING] = scene.status.counts[COUNT_UPDATING] = 500;
    scene.details.pages_per_s = 5000;
    expect(&scene, "none", "nothing");
}

TEST(full_fetchers_are_no_bottleneck_while_no_host_is_due)
{
    struct scene scene;
    stage(&scene);
    scene.processes[0].leases = scene.details.in_flight = 10;
    scene.status.counts[COUNT_WAITING] = 0;
    expect(&scene, "servers", "in flight");
}

TEST(a_redis_near_its_maxmemory_changes_the_cure)
{
    struct scene scene;
    stage(&scene);
    scene.details.is_low_on_memory = scene.details.is_frontier_full = true;
    expect(&scene, "frontier_full", "maxmemory");
    scene.details.is_frontier_full = false;
    scene.details.sites[0].fetching = 2;
    expect(&scene, "redis_memory", "raise maxmemory");
}

TEST(jobs_that_wait_for_a_time_say_when)
{
    struct scene scene;
    stage(&scene);
    scene.details.later = 5;
    scene.details.later_in_ms = 30000;
    expect(&scene, "scheduled", "due in 30s");
}

TEST(a_host_is_held_by_the_slowest_of_its_limits)
{
    const struct {
        const char *kind;
        struct site_status host;
    } cases[] = {
        {"delay", {.delay_ms = 2000, .crawl_delay_ms = 1000, .interval_us = 500000}},
        {"crawl_delay", {.delay_ms = 1000, .crawl_delay_ms = 10000}},
        {"rate", {.delay_ms = 1000, .interval_us = 2000000}},
        {"delay", {.delay_ms = 1000, .fetching = 2, .last_ms = NOW_MS, .response_us = 50000}},
        {"host_connections",
         {.delay_ms = 10, .fetching = 2, .last_ms = NOW_MS, .response_us = 900000}},
        {"host_connections", {.delay_ms = 1000, .last_ms = NOW_MS, .response_us = 3000000}},
        {"delay", {.delay_ms = 10, .fetching = 2, .last_ms = NOW_MS - 50, .response_us = 5000}},
        {"host_connections",
         {.delay_ms = 10, .fetching = 2, .last_ms = NOW_MS - 5000, .response_us = 5000}},
        {"outage", {.outage = STR("502")}},
        {"wall", {.outage = STR("403"), .is_walled = true}},
        {"retry_after", {.delay_ms = 1000, .backoff_ms = NOW_MS + 1, .is_retry_after = true}},
        {"delay", {.delay_ms = 1000, .backoff_ms = NOW_MS, .is_retry_after = true}},
        {"backoff", {.backoff_ms = NOW_MS + 1}},
        {"robots_retry", {.is_asking = true, .failure = STR("timed out")}},
        {"robots", {.is_asking = true, .fetching = 1}},
        {"window", {.opens_ms = NOW_MS + 1, .backoff_ms = NOW_MS + 1}},
        {"fetchers", {.delay_ms = 1000, .ready_ms = NOW_MS - 5000}},
        {"host_paused", {.is_paused = true, .opens_ms = NOW_MS + 1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct site_status host = cases[i].host;
        host.now_ms = NOW_MS;
        host.waiting = host.connections = 2;
        assert_str(str_of(host_limit_find(&host).kind), cases[i].kind);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_graver_trouble_takes_the_place_of_the_last),
        cmocka_unit_test(a_queue_that_a_fast_crawl_drains_in_a_moment_is_no_bottleneck),
        cmocka_unit_test(full_fetchers_are_no_bottleneck_while_no_host_is_due),
        cmocka_unit_test(a_redis_near_its_maxmemory_changes_the_cure),
        cmocka_unit_test(jobs_that_wait_for_a_time_say_when),
        cmocka_unit_test(a_host_is_held_by_the_slowest_of_its_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
