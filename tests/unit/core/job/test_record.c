#include "tests/unit/support/unit.h"

#include "common/core/base/json_text.h"
#include "common/core/job/record.h"

static void expect_written(void (*write)(const struct record *, struct buf *),
                           const struct record *record, const char *expected)
{
    struct buf out = {0};
    write(record, &out);
    assert_str(buf_str(&out), expected);
    buf_clear(&out);
}

TEST(an_empty_record_shows_the_standard_keys_as_null)
{
    expect_written(record_write, &(struct record){0},
                   "{\"url\":null,\"method\":null,\"outcome\":null,\"status\":null,\"title\":null,"
                   "\"content_type\":null,\"bytes\":null,\"truncated\":null,\"location\":null,"
                   "\"round\":null,\"depth\":null,\"parent\":null,\"fetched_at\":null,"
                   "\"elapsed_ms\":null,\"attempts\":null,\"error\":null,\"error_detail\":null,"
                   "\"id\":null,\"meta\":null,\"change\":null,\"first_seen_at\":null,"
                   "\"changed_at\":null,\"duplicate_of\":null,\"rendered\":null,\"file\":null,"
                   "\"sha256\":null}");
    expect_written(record_write_sparse, &(struct record){0}, "{}");
}

TEST(each_type_is_written_as_its_json)
{
    struct record record = {0};
    record_set(&record, RECORD_META, STR("{\"price\":19.990}"));
    record_set_bool(&record, RECORD_TRUNCATED, false);
    record_set_text(&record, RECORD_TITLE, "\"A\"\n");
    record_set_int(&record, RECORD_STATUS, 200);
    expect_written(record_write_sparse, &record,
                   "{\"status\":200,\"title\":\"\\\"A\\\"\\n\",\"truncated\":false,"
                   "\"meta\":{\"price\":19.990}}");
    assert_int_equal(record_get_int(&record, RECORD_STATUS), 200);
    assert_int_equal(record_get_int(&record, RECORD_DEPTH), 0);
    record_clear(&record);
}

TEST(an_extra_key_shows_only_if_it_is_kept_or_set)
{
    struct record record = {.kept = RECORD_BIT(RECORD_LINKS)};
    struct buf out = {0};
    record_set_text(&record, RECORD_TEXT, "t");
    record_write(&record, &out);
    assert_str(json_text_get(buf_str(&out), "links"), "null");
    assert_str(json_text_get(buf_str(&out), "text"), "\"t\"");
    assert_null(json_text_get(buf_str(&out), "body").ptr);
    buf_clear(&out);
    record_clear(&record);
}

TEST(empty_differs_from_null_and_the_last_value_wins)
{
    struct record record = {.row = 7, .kept = RECORD_BIT(RECORD_BODY)};
    record_set_text(&record, RECORD_TITLE, "old");
    record_set_text(&record, RECORD_TITLE, "");
    record_set_text(&record, RECORD_ERROR, "dns");
    record_set_text(&record, RECORD_ERROR, NULL);
    expect_written(record_write_sparse, &record, "{\"title\":\"\"}");
    record_reset(&record);
    assert_null(record_get(&record, RECORD_TITLE).ptr);
    assert_true(record.row == 0 && record.kept == 0);
    record_clear(&record);
}

TEST(text_is_valid_utf8_without_nuls_however_it_arrives)
{
    struct record record = {0};
    record_set(&record, RECORD_TITLE, STR("a\0b\xFF"));
    record_read(&record, STR("{\"text\":\"a\\u0000b\",\"body\":\"\xFF\"}"));
    assert_string_equal(record_get(&record, RECORD_TITLE).ptr, "a\uFFFDb\uFFFD");
    assert_string_equal(record_get(&record, RECORD_TEXT).ptr, "a\uFFFDb");
    assert_string_equal(record_get(&record, RECORD_BODY).ptr, "\uFFFD");
    record_clear(&record);
}

TEST(reading_skips_nulls_unknown_keys_and_text_that_is_no_string)
{
    struct record record = {0};
    record_read(&record,
                STR("{\"v\":{\"url\":\"x\"},\"\":1,\"error\":null,\"title\":5,\"id\":\"7\"}"));
    expect_written(record_write_sparse, &record, "{\"id\":\"7\"}");
    record_clear(&record);
}

TEST(every_key_is_found_by_name_and_survives_the_way_between_stages)
{
    static const char *const SAMPLES[] = {
        [RECORD_TYPE_TEXT] = "\"\u00E9\\\n",
        [RECORD_TYPE_INT] = "-12",
        [RECORD_TYPE_BOOL] = "true",
        [RECORD_TYPE_JSON] = "[1.0,{\"a\":\"]\"}]",
    };
    struct record sent = {0}, received = {0};
    struct buf json = {0};
    for (enum record_key key = 0, found; key < RECORD_KEY_COUNT; key++) {
        assert_true(record_key_find(str_of(record_key_name(key)), &found));
        assert_int_equal(found, key);
        record_set_text(&sent, key, SAMPLES[record_key_type(key)]);
    }
    record_write_sparse(&sent, &json);
    record_read(&received, buf_str(&json));
    for (enum record_key key = 0; key < RECORD_KEY_COUNT; key++) {
        assert_str(record_get(&received, key), SAMPLES[record_key_type(key)]);
    }
    buf_clear(&json);
    record_clear(&sent);
    record_clear(&received);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_record_shows_the_standard_keys_as_null),
        cmocka_unit_test(each_type_is_written_as_its_json),
        cmocka_unit_test(an_extra_key_shows_only_if_it_is_kept_or_set),
        cmocka_unit_test(empty_differs_from_null_and_the_last_value_wins),
        cmocka_unit_test(text_is_valid_utf8_without_nuls_however_it_arrives),
        cmocka_unit_test(reading_skips_nulls_unknown_keys_and_text_that_is_no_string),
        cmocka_unit_test(every_key_is_found_by_name_and_survives_the_way_between_stages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
