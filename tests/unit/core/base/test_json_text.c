#include "tests/unit/support/unit.h"

#include <jansson.h>

#include "common/core/base/json_text.h"
#include "common/core/base/text.h"

TEST(an_object_is_written_member_by_member)
{
    struct buf out = {0};
    buf_add_char(&out, '{');
    json_text_put_string(&out, "absent", STR_NONE);
    json_text_put_string(&out, "a", STR("["));
    json_text_put(&out, "b", STR("19.990"));
    json_text_put(&out, "absent", STR_NONE);
    json_text_put_int(&out, "c\"", -7);
    buf_add_char(&out, '}');
    assert_str(buf_str(&out), "{\"a\":\"[\",\"b\":19.990,\"c\\\"\":-7}");
    buf_clear(&out);
}

TEST(strings_are_escaped_and_made_valid)
{
    struct buf out = {0};
    json_text_string(&out, STR("\"\\\n\r\t\0\x1F\x7F/\u00E9\xC3\""));
    assert_str(buf_str(&out), "\"\\\"\\\\\\n\\r\\t\\u0000\\u001f\\u007f/\u00E9\uFFFD\\\"\"");
    buf_clear(&out);
}

TEST(compacting_keeps_strings_and_numbers_as_written)
{
    struct buf out = {0};
    json_text_compact(&out, STR(" {\"a b\" :\n[ 1.50 , \"\\\" \\\\\" , \" \" ] } "));
    assert_str(buf_str(&out), "{\"a b\":[1.50,\"\\\" \\\\\",\" \"]}");
    buf_clear(&out);
}

TEST(a_member_is_found_at_the_top_level_only)
{
    struct str object = STR(" { \"a\" : {\"b\":[1,{}]} , \"s\":\"\\\",\\\"b\\\":}\", \"b\": 2 } ");
    assert_str(json_text_get(object, "a"), "{\"b\":[1,{}]}");
    assert_str(json_text_get(object, "b"), "2");
    assert_null(json_text_get(object, "c").ptr);
    assert_null(json_text_get(STR("{}"), "a").ptr);
    assert_null(json_text_get(STR("[\"a\",1]"), "a").ptr);
    assert_null(json_text_get(STR_NONE, "a").ptr);
}

TEST(elements_come_in_order)
{
    struct str rest = STR("[ \"\", [1,2] ,null ]"), value;
    assert_true(json_text_element(&rest, &value));
    assert_str(value, "\"\"");
    assert_true(json_text_element(&rest, &value));
    assert_str(value, "[1,2]");
    assert_true(json_text_element(&rest, &value));
    assert_str(value, "null");
    assert_false(json_text_element(&rest, &value));
    rest = STR("[ ]");
    assert_false(json_text_element(&rest, &value));
}

TEST(only_a_whole_string_is_unquoted)
{
    char *text = json_text_dup(STR("\"\\ud83d\\ude00\\/\""));
    assert_string_equal(text, "\U0001F600/");
    free(text);
    assert_null(json_text_dup(STR("12")));
    assert_null(json_text_dup(STR("\"cut")));
    assert_null(json_text_dup(STR("\"\\x\"")));
    assert_null(json_text_dup(STR_NONE));
}

TEST(only_a_string_without_escapes_is_taken_in_place)
{
    assert_true(str_is(json_text_plain(STR("\"a b\"")), "a b"));
    assert_non_null(json_text_plain(STR("\"\"")).ptr);
    assert_null(json_text_plain(STR("\"a\\nb\"")).ptr);
    assert_null(json_text_plain(STR("\"open")).ptr);
    assert_null(json_text_plain(STR("12")).ptr);
}

TEST(the_first_byte_to_escape_is_found_at_any_place_in_a_text_of_any_length)
{
    char text[50];
    for (size_t len = 0; len < sizeof text; len++) {
        for (size_t at = 0; at <= len; at++) {
            memset(text, '\xE9', at);
            memset(text + at, at % 2 ? '"' : '\n', sizeof text - at);
            assert_int_equal(str_find_any((struct str){text, len}, "\"\\\x7F", ' '), at);
        }
    }
}

TEST(integers_are_read_over_their_whole_range)
{
    assert_int_equal(json_text_int(STR("9223372036854775807")), INT64_MAX);
    assert_int_equal(json_text_int(STR("-9223372036854775808")), INT64_MIN);
    assert_int_equal(json_text_int(STR("9223372036854775808")), 0);
    assert_int_equal(json_text_int(STR("1.5")), 0);
    assert_int_equal(json_text_int(STR("\"1\"")), 0);
}

static void make_junk(uint64_t *seed, struct buf *junk)
{
    static const char BYTES[] = "{}[]\"\"\\,: \n1a\xC3\xA9\xFF";
    buf_truncate(junk, 0);
    for (size_t len = seeded_below(seed, 16); len > 0; len--) {
        buf_add_char(junk, BYTES[seeded_below(seed, sizeof BYTES)]);
    }
}

TEST(any_bytes_make_a_string_that_jansson_reads_back)
{
    uint64_t seed = 1;
    for (int i = 0; i < 3000; i++) {
        struct buf junk = {0}, json = {0}, valid = {0}, back = {0};
        make_junk(&seed, &junk);
        json_text_string(&json, buf_str(&junk));
        text_add_utf8(&valid, buf_str(&junk));
        json_t *read = json_loadb(json.ptr, json.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        assert_non_null(read);
        assert_true(json_text_unquote(&back, buf_str(&json)));
        assert_true(str_equal(buf_str(&back), buf_str(&valid)));
        json_decref(read);
        buf_clear(&junk);
        buf_clear(&json);
        buf_clear(&valid);
        buf_clear(&back);
    }
}

TEST(a_walk_over_malformed_text_stays_inside_it_and_ends)
{
    struct buf junk = {0};
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        make_junk(&seed, &junk);
        size_t walked = 0;
        for (struct str rest = buf_str(&junk), key, value; json_text_member(&rest, &key, &value);) {
            walked += key.len + value.len;
            assert_true(walked < junk.len && value.ptr + value.len <= junk.ptr + junk.len);
        }
        walked = 0;
        for (struct str rest = buf_str(&junk), value; json_text_element(&rest, &value);) {
            walked += value.len;
            assert_true(walked < junk.len && value.ptr + value.len <= junk.ptr + junk.len);
        }
    }
    buf_clear(&junk);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_object_is_written_member_by_member),
        cmocka_unit_test(strings_are_escaped_and_made_valid),
        cmocka_unit_test(compacting_keeps_strings_and_numbers_as_written),
        cmocka_unit_test(a_member_is_found_at_the_top_level_only),
        cmocka_unit_test(elements_come_in_order),
        cmocka_unit_test(only_a_whole_string_is_unquoted),
        cmocka_unit_test(only_a_string_without_escapes_is_taken_in_place),
        cmocka_unit_test(the_first_byte_to_escape_is_found_at_any_place_in_a_text_of_any_length),
        cmocka_unit_test(integers_are_read_over_their_whole_range),
        cmocka_unit_test(any_bytes_make_a_string_that_jansson_reads_back),
        cmocka_unit_test(a_walk_over_malformed_text_stays_inside_it_and_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
