#include "common/core/base/mem.h"
#include "common/core/refresh/change.h"
#include "common/core/refresh/refresh_state.h"
#include "tests/unit/support/unit.h"

#define TEN "{\"price\":\"10\"}"
#define ELEVEN "{\"price\":\"11\"}"

/* One answer of a page. A status of 0 is a timeout. */
struct visit {
    int64_t round, status;
    const char *fields, *body;
    int64_t settings_digest;
    const char *pushed;
};

/* Judges the visit against `row`, which is zeroed if the page has none, and replaces the row. */
static void store(struct record *row, struct visit visit)
{
    struct stage_job job;
    struct error err;
    char at[32];
    stage_job_init(&job);
    assert_ok(job_from_push(&job.job, str_of(visit.pushed ? visit.pushed : "http://a.test/"),
                            "trawl", 0, &err),
              err);
    job.job.etag = visit.status == 304 ? mem_strdup("\"x\"") : NULL;
    stage_job_begin_record(&job.job, visit.round, &job.record);
    snprintf(at, sizeof at, "day %d", (int)visit.round);
    record_set_text(&job.record, RECORD_FETCHED_AT, at);
    stage_job_fail(&job, visit.status ? "fetched" : "failed", visit.status ? NULL : "timeout",
                   NULL);
    if (visit.status) {
        record_set_int(&job.record, RECORD_STATUS, visit.status);
    }
    record_set_text(&job.record, RECORD_FIELDS, visit.fields);
    refresh_state_note(&job, &(struct settings){.settings_digest = visit.settings_digest + 1},
                       STR_NONE, str_of(visit.body));
    change_judge(&job, row->present ? row : NULL, STR("sid"));
    record_copy(row, &job.record);
    stage_job_clear(&job);
}

static const char *value(const struct record *row, enum record_key key)
{
    return record_get(row, key).ptr ? record_get(row, key).ptr : "null";
}

static void expect(const struct record *row, const char *change, const char *changed_at,
                   const char *fields, const char *previous)
{
    assert_string_equal(value(row, RECORD_CHANGE), change);
    assert_string_equal(value(row, RECORD_CHANGED_AT), changed_at);
    assert_string_equal(value(row, RECORD_FIELDS), fields);
    assert_string_equal(value(row, RECORD_PREVIOUS), previous);
    assert_string_equal(value(row, RECORD_FIRST_SEEN_AT), "day 1");
}

static struct record first_round(void)
{
    struct record row = {0};
    store(&row, (struct visit){1, 200, TEN, "advert 1"});
    expect(&row, "new", "day 1", TEN, "null");
    return row;
}

TEST(a_page_with_fields_is_judged_by_them_and_not_by_its_body)
{
    struct record row = first_round();
    store(&row, (struct visit){2, 200, TEN, "advert 2"});
    expect(&row, "unchanged", "day 1", TEN, "null");
    store(&row, (struct visit){3, 200, ELEVEN, "advert 2, eleven"});
    expect(&row, "changed", "day 3", ELEVEN, TEN);
    assert_string_equal(value(&row, RECORD_DIFFERENCES), "[[\"price\",\"10\",\"11\"]]");
    store(&row, (struct visit){4, 200, ELEVEN, "advert 3"});
    expect(&row, "unchanged", "day 3", ELEVEN, "null");
    assert_string_equal(value(&row, RECORD_DIFFERENCES), "null");
    record_clear(&row);
}

TEST(a_page_without_fields_is_judged_by_its_body)
{
    struct record row = {0};
    store(&row, (struct visit){1, 200, NULL, "a"});
    store(&row, (struct visit){2, 200, NULL, "a"});
    expect(&row, "unchanged", "day 1", "null", "null");
    store(&row, (struct visit){3, 200, NULL, "b"});
    expect(&row, "changed", "day 3", "null", "{}");
    record_clear(&row);
}

TEST(a_304_keeps_the_content_and_its_status)
{
    struct record row = first_round();
    store(&row, (struct visit){2, 304});
    expect(&row, "unchanged", "day 1", TEN, "null");
    assert_string_equal(value(&row, RECORD_STATUS), "200");
    record_clear(&row);
}

TEST(a_failure_keeps_the_last_good_content_for_the_next_round_to_compare_with)
{
    struct record row = first_round();
    store(&row, (struct visit){2, 0});
    expect(&row, "unchanged", "day 1", TEN, "null");
    assert_string_equal(value(&row, RECORD_ERROR), "timeout");
    store(&row, (struct visit){3, 200, ELEVEN, ""});
    expect(&row, "changed", "day 3", ELEVEN, TEN);
    record_clear(&row);
}

TEST(a_page_that_is_gone_differs_once)
{
    struct record row = first_round();
    store(&row, (struct visit){2, 404, NULL, "not here"});
    expect(&row, "gone", "day 2", "null", TEN);
    store(&row, (struct visit){3, 410, NULL, "gone for good"});
    expect(&row, "gone", "day 2", "null", "null");
    record_clear(&row);
}

TEST(a_job_that_is_replayed_gets_the_same_verdict)
{
    struct record row = first_round();
    for (int replay = 0; replay < 3; replay++) {
        store(&row, (struct visit){2, 200, ELEVEN, "eleven"});
        expect(&row, "changed", "day 2", ELEVEN, TEN);
    }
    store(&row, (struct visit){2, 200, TEN, ""});
    expect(&row, "unchanged", "day 1", TEN, "null");
    record_clear(&row);
}

TEST(a_new_field_is_no_change_but_a_new_value_of_an_old_field_is)
{
    const char *more = "{\"price\":\"10\",\"name\":\"Lamp\"}";
    struct record row = first_round();
    store(&row, (struct visit){2, 200, more, "advert 2", .settings_digest = 1});
    expect(&row, "unchanged", "day 1", more, "null");
    store(&row, (struct visit){3, 200, ELEVEN, "advert 3", .settings_digest = 2});
    expect(&row, "changed", "day 3", ELEVEN, more);
    record_clear(&row);
}

TEST(a_change_that_a_request_between_rounds_found_shows_in_the_next_round)
{
    const char *asking = "{\"url\":\"http://a.test/\",\"reply_to\":\"trawl:reply:x\"}";
    struct record row = first_round();
    store(&row, (struct visit){2, 200, TEN, ""});
    store(&row, (struct visit){2, 200, ELEVEN, "eleven", .pushed = asking});
    store(&row, (struct visit){3, 200, ELEVEN, "eleven"});
    assert_string_equal(value(&row, RECORD_CHANGE), "changed");
    assert_string_equal(value(&row, RECORD_PREVIOUS), TEN);
    record_clear(&row);
}

TEST(a_post_is_not_judged)
{
    struct record row = {0};
    store(&row, (struct visit){1, 200, TEN, "",
                               .pushed = "{\"url\":\"http://a.test/\",\"method\":\"POST\"}"});
    assert_string_equal(value(&row, RECORD_CHANGE), "null");
    record_clear(&row);
}

TEST(a_body_that_is_only_read_in_another_way_is_no_change)
{
    struct record row = first_round();
    store(&row, (struct visit){2, 200, ELEVEN, "advert 1"});
    expect(&row, "unchanged", "day 1", ELEVEN, "null");
    record_clear(&row);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_with_fields_is_judged_by_them_and_not_by_its_body),
        cmocka_unit_test(a_page_without_fields_is_judged_by_its_body),
        cmocka_unit_test(a_304_keeps_the_content_and_its_status),
        cmocka_unit_test(a_failure_keeps_the_last_good_content_for_the_next_round_to_compare_with),
        cmocka_unit_test(a_page_that_is_gone_differs_once),
        cmocka_unit_test(a_job_that_is_replayed_gets_the_same_verdict),
        cmocka_unit_test(a_new_field_is_no_change_but_a_new_value_of_an_old_field_is),
        cmocka_unit_test(a_change_that_a_request_between_rounds_found_shows_in_the_next_round),
        cmocka_unit_test(a_post_is_not_judged),
        cmocka_unit_test(a_body_that_is_only_read_in_another_way_is_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
