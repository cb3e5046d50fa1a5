#include "tests/unit/support/unit.h"

#include "common/core/base/mem.h"
#include "common/core/base/text.h"

#define BAD "\uFFFD"

static void expect_decoded(const char *encoding, struct str bytes, const char *expected)
{
    struct buf out = {0};
    assert_true(text_add_decoded(&out, bytes, encoding));
    assert_str(buf_str(&out), expected);
    buf_clear(&out);
}

static void expect_added(void (*add)(struct buf *, struct str), struct str bytes,
                         const char *expected)
{
    struct buf out = {0};
    add(&out, bytes);
    assert_str(buf_str(&out), expected);
    buf_clear(&out);
}

static void make_bytes(uint64_t *seed, struct buf *bytes)
{
    buf_truncate(bytes, 0);
    for (size_t len = seeded_below(seed, 24); len > 0; len--) {
        buf_add_char(bytes, (char)seeded_below(seed, 256));
    }
}

TEST(other_character_sets_become_utf8)
{
    expect_decoded("WINDOWS-1252", STR("\xE9\x80"), "\u00E9\u20AC");
    expect_decoded("CP932", STR("\x95\x5C\x87\x40"), "\u8868\u2460");
    expect_decoded("UTF-16LE", STR("a\0\x3D\xD8\x00\xDE"), "a\U0001F600");
    expect_decoded("CP932", STR_NONE, "");
}

TEST(a_letter_that_the_converter_holds_back_is_not_lost)
{
    expect_decoded("WINDOWS-1258", STR("ca"), "ca");
}

TEST(undecodable_bytes_are_replaced_and_the_rest_is_kept)
{
    expect_decoded("CP932", STR("a\x95 b\x95"), "a" BAD " b" BAD);
    expect_decoded("UTF-16BE", STR("\xD8\x3D\0z\0"), BAD "z" BAD);
}

TEST(text_that_triples_in_size_is_decoded_whole)
{
    struct buf bytes = {0}, expected = {0};
    for (int i = 0; i < 10000; i++) {
        buf_add_text(&bytes, "\x80");
        buf_add_text(&expected, "\u20AC");
    }
    expect_decoded("WINDOWS-1252", buf_str(&bytes), expected.ptr);
    buf_clear(&bytes);
    buf_clear(&expected);
}

TEST(an_unknown_character_set_adds_nothing)
{
    struct buf out = {0};
    assert_false(text_add_decoded(&out, STR("a"), "utf-88"));
    assert_int_equal(out.len, 0);
}

TEST(overlong_forms_surrogates_and_values_past_unicode_are_not_utf8)
{
    assert_true(text_is_utf8(STR("a\0\u00E9\U0010FFFF")));
    assert_false(text_is_utf8(STR("\xC0\xAF")));
    assert_false(text_is_utf8(STR("\xED\xA0\x80")));
    assert_false(text_is_utf8(STR("\xF4\x90\x80\x80")));
    assert_true(text_is_ascii(STR("a\0\x7F")));
    assert_false(text_is_ascii(STR("a\x80")));
}

TEST(a_broken_sequence_does_not_swallow_what_follows)
{
    expect_added(text_add_utf8, STR("\xE2<\xE2\x82>\xF0\x9F"), BAD "<" BAD ">" BAD);
}

TEST(control_characters_are_spelled_out)
{
    expect_added(text_add_printable, STR("\x1B[0m\n\0\x7F\xC2\x9B\x9B\u00E9"),
                 "\\x1b[0m\\x0a\\x00\\x7f\\x9b" BAD "\u00E9");
}

TEST(any_bytes_become_valid_utf8)
{
    static const char *const ENCODINGS[] = {"UTF-8", "UTF-16LE", "GB18030", "WINDOWS-1252"};
    struct buf bytes = {0}, out = {0};
    uint64_t seed = 1;
    for (size_t i = 0; i < 4000; i++) {
        make_bytes(&seed, &bytes);
        buf_truncate(&out, 0);
        text_add_utf8(&out, buf_str(&bytes));
        text_add_printable(&out, buf_str(&bytes));
        assert_true(text_add_decoded(&out, buf_str(&bytes), ENCODINGS[i % COUNT_OF(ENCODINGS)]));
        assert_true(text_is_utf8(buf_str(&out)));
    }
    buf_clear(&bytes);
    buf_clear(&out);
}

TEST(base64_is_padded_and_round_trips)
{
    expect_added(text_add_base64, STR("fo"), "Zm8=");
    expect_added(text_add_base64, STR("\xFF\xFF\xFE\0"), "///+AA==");
    struct buf bytes = {0}, base64 = {0}, back = {0};
    uint64_t seed = 2;
    for (int i = 0; i < 500; i++) {
        make_bytes(&seed, &bytes);
        buf_truncate(&base64, 0);
        buf_truncate(&back, 0);
        text_add_base64(&base64, buf_str(&bytes));
        assert_true(text_add_from_base64(&back, buf_str(&base64)));
        assert_true(str_equal(buf_str(&back), buf_str(&bytes)));
    }
    buf_clear(&bytes);
    buf_clear(&base64);
    buf_clear(&back);
}

TEST(malformed_base64_is_refused)
{
    static const char *const CASES[] = {"Zm8", "Zm!=", "Z=8=", "====", "Zg==Zg==", "Zm9v-"};
    struct buf out = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        if (text_add_from_base64(&out, str_of(CASES[i]))) {
            fail_msg("%s was accepted", CASES[i]);
        }
        assert_str(buf_str(&out), "");
    }
    buf_clear(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_character_sets_become_utf8),
        cmocka_unit_test(a_letter_that_the_converter_holds_back_is_not_lost),
        cmocka_unit_test(undecodable_bytes_are_replaced_and_the_rest_is_kept),
        cmocka_unit_test(text_that_triples_in_size_is_decoded_whole),
        cmocka_unit_test(an_unknown_character_set_adds_nothing),
        cmocka_unit_test(overlong_forms_surrogates_and_values_past_unicode_are_not_utf8),
        cmocka_unit_test(a_broken_sequence_does_not_swallow_what_follows),
        cmocka_unit_test(control_characters_are_spelled_out),
        cmocka_unit_test(any_bytes_become_valid_utf8),
        cmocka_unit_test(base64_is_padded_and_round_trips),
        cmocka_unit_test(malformed_base64_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
