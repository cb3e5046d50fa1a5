#include "tests/unit/support/unit.h"

#include "common/core/base/mem.h"
#include "common/core/url/url.h"

#define PAGE "http://a.test/d/p"

/* `expected` is empty for a link that must be refused. */
static void expect_in(const char *encoding, const char *link, const char *expected)
{
    struct url base = {0}, url = {0};
    assert_true(url_parse(&base, STR(PAGE), NULL));
    bool parsed = url_parse_in(&url, str_of(link), &base, encoding);
    assert_str(url_href(&url), expected);
    assert_int_equal(parsed, *expected != '\0');
    url_clear(&url);
    url_clear(&base);
}

static void expect(const char *link, const char *expected)
{
    expect_in(NULL, link, expected);
}

TEST(a_relative_base_is_resolved_like_any_link)
{
    struct url url = {0};
    assert_true(url_parse(&url, STR(PAGE), NULL));
    assert_true(url_parse(&url, STR("/shop/"), &url));
    assert_true(url_parse(&url, STR("item"), &url));
    assert_str(url_href(&url), "http://a.test/shop/item");
    assert_true(url_parse(&url, url_origin(&url), NULL));
    assert_str(url_href(&url), "http://a.test/");
    url_clear(&url);
}

TEST(relative_forms_resolve_as_in_a_browser)
{
    expect("", PAGE);
    expect("#top", PAGE);
    expect("../../x/./y/%2e%2E", "http://a.test/x/");
    expect("\\\\b.test\\x", "http://b.test/x");
    expect("http:x", "http://a.test/d/x");
    expect("https:x", "https://x/");
    expect("a b:c", "http://a.test/d/a%20b:c");
}

TEST(white_space_does_not_make_a_link_relative)
{
    expect(" \nhttp://a.test/x\ty\n ", "http://a.test/xy");
    expect("ht\ntp://b.test/x #f", "http://b.test/x%20");
}

TEST(other_schemes_and_bad_authorities_are_refused)
{
    static const char *const LINKS[] = {
        "mailto:a@a.test",  "java\nscript:x", "ftp://a.test/", "//",          "//a.test:65536",
        "//a.test:-0",      "//a b",          "//[::1",        "//1.2.3.256", "//a\xFF.test",
        "//\u00FC%00.test",
    };
    for (size_t i = 0; i < COUNT_OF(LINKS); i++) {
        expect(LINKS[i], "");
    }
}

TEST(what_the_server_is_asked_for_is_not_changed)
{
    expect("?/t/7&flag", PAGE "?/t/7&flag");
    expect("/a%252Fb", "http://a.test/a%252Fb");
    expect("/%7e//%zz?b=%2f+&&a=", "http://a.test/%7e//%zz?b=%2f+&&a=");
    expect("/caf\u00E9?a=1&b=2&c=3&copy=4", "http://a.test/caf%C3%A9?a=1&b=2&c=3&copy=4");
}

TEST(raw_bytes_are_escaped_as_they_are)
{
    expect("/caf\xE9?q=\xFF", "http://a.test/caf%E9?q=%FF");
}

TEST(a_host_has_one_spelling)
{
    expect("http://b\u00FCcher.test/", "http://xn--bcher-kva.test/");
    expect("http://B%C3%9CCHER\u3002test", "http://xn--bcher-kva.test/");
    expect("http://XN--bcher-kva.test/", "http://xn--bcher-kva.test/");
    expect("http://fa\u00DF.test", "http://xn--fa-hia.test/");
    expect("http://\u2665.fa\u00DF.test", "http://xn--g6h.xn--fa-hia.test/");
    expect("HTTP://A.TEST:080", "http://a.test/");
    expect("http://0x7f.1", "http://127.0.0.1/");
    expect("http://[0:0::FFFF:1.2.3.4]", "http://[::ffff:102:304]/");
}

TEST(a_label_is_refused_rather_than_turned_into_another_name)
{
    expect("http://\u2665\u00DF.test", "");
}

TEST(only_the_query_is_sent_in_the_pages_character_set)
{
    expect_in("WINDOWS-1252", "/\u00E9?\u00E9", "http://a.test/%C3%A9?%E9");
    expect_in("WINDOWS-1252", "?\u8868x\xFF", PAGE "?%26%2334920%3Bx%FF");
    expect_in("CP932", "?\u8868", PAGE "?%95\\");
    expect_in("ISO-2022-JP", "?\u8868\u00E9", PAGE "?%1B$BI=%1B(B%26%23233%3B");
    expect_in("UTF-16LE", "?\u00E9", PAGE "?%C3%A9");
    expect_in("no-such-set", "?\u00E9", PAGE "?%C3%A9");
}

TEST(a_long_query_is_converted_whole)
{
    struct buf link = {0}, expected = {0};
    buf_add_text(&link, "?");
    buf_add_text(&expected, PAGE "?");
    for (int i = 0; i < 1000; i++) {
        buf_add_text(&link, "\u3042a");
        buf_add_text(&expected, "%82%A0a");
    }
    expect_in("CP932", link.ptr, expected.ptr);
    buf_clear(&link);
    buf_clear(&expected);
}

TEST(each_part_can_be_read_from_a_copy)
{
    struct url first = {0}, url = {0};
    assert_true(url_parse(&first, STR("https://u:p@ss@[::1]:8443/a?b#c"), NULL));
    url_copy(&url, &first);
    url_clear(&first);
    assert_str(url_userinfo(&url), "u:p%40ss");
    url_drop_userinfo(&url);
    assert_null(url_userinfo(&url).ptr);
    assert_str(url_origin(&url), "https://[::1]:8443");
    assert_str(url_host(&url), "[::1]");
    assert_str(url_path(&url), "/a");
    assert_str(url_query(&url), "b");
    assert_str(url_target(&url), "/a?b");
    assert_true(url.https && url.port == 8443 && url_host_is_address(&url));
    url_clear(&url);
}

TEST(a_reused_url_keeps_its_memory_and_nothing_else)
{
    struct url url = {0};
    assert_true(url_parse(&url, STR("https://u@10.0.0.1:1/a?"), NULL));
    assert_str(url_query(&url), "");
    assert_true(url_host_is_address(&url));
    const char *memory = url.text.ptr;
    assert_false(url_parse(&url, STR("/relative"), NULL));
    assert_int_equal(url_href(&url).len + url_host(&url).len + url_target(&url).len, 0);
    assert_true(url_parse(&url, STR("http://1.test"), NULL));
    assert_ptr_equal(url.text.ptr, memory);
    assert_null(url_query(&url).ptr);
    assert_true(!url.https && url.port == 80 && !url_host_is_address(&url));
    url_clear(&url);
}

TEST(the_length_limit_holds_before_and_after_escaping)
{
    struct buf text = {0};
    struct url url = {0};
    buf_add_text(&text, PAGE);
    while (text.len < URL_MAX_BYTES) {
        buf_add_char(&text, 'a');
    }
    assert_true(url_parse(&url, buf_str(&text), NULL));
    text.ptr[100] = ' ';
    assert_false(url_parse(&url, buf_str(&text), NULL));
    text.ptr[100] = '\t';
    buf_add_char(&text, 'a');
    assert_false(url_parse(&url, buf_str(&text), NULL));
    url_clear(&url);
    buf_clear(&text);
}

TEST(a_seed_without_a_scheme_is_https)
{
    static const char *const CASES[][2] = {
        {" Example.test\r\n", "https://example.test/"},
        {"localhost:8080/x", "https://localhost:8080/x"},
        {"127.0.0.1:81", "https://127.0.0.1:81/"},
        {"[::1]:81", "https://[::1]:81/"},
        {"//a.test/@me", "https://a.test/@me"},
        {"a.test?u=http://b.test", "https://a.test/?u=http://b.test"},
        {"b\u00FCcher.test", "https://xn--bcher-kva.test/"},
        {"HTTP://u:p@a.test", "http://u:p@a.test/"},
    };
    struct url url = {0};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_true(url_parse_seed(&url, str_of(CASES[i][0]), &err));
        assert_str(url_href(&url), CASES[i][1]);
    }
    url_clear(&url);
}

TEST(a_bad_seed_is_told_its_fault)
{
    static const char *const CASES[][2] = {
        {"ftp://a.test", "\"ftp://a.test\" is not a usable URL: only http and https"},
        {"mailto:me@a.test", "only http and https"},
        {" ", "empty"},
        {"http://", "host is missing"},
        {"not a url", "host is missing or not valid"},
        {"a.test:http", "port"},
        {"a.test:99999", "port"},
        {"/etc/hosts", "starts with neither"},
        {"./seeds.txt", "starts with neither"},
        {"me@a.test", "starts with neither"},
        {"42", "starts with neither"},
        {"a.test,b.test", "starts with neither"},
        {"https://https://a.test/c", "two schemes"},
        {"HTTP://Https:/a.test", "two schemes"},
        {"http://https//a.test", "two schemes"},
        {"https://ftp://a.test", "two schemes"},
        {"password=secret", "\"password=...\""},
        {"http//a.test", "starts with neither"},
        {"a.test\tb.test", "\"a.test\\x09b.test\""},
        {"http://me:secret@a.test:x", "\"...@a.test:x\""},
    };
    struct url url = {0};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_false(url_parse_seed(&url, str_of(CASES[i][0]), &err));
        assert_contains(err.text, CASES[i][1]);
        assert_int_equal(url_href(&url).len, 0);
    }
    url_clear(&url);
}

TEST(escapes_are_undone_and_forms_encoded)
{
    struct buf out = {0};
    url_add_decoded(&out, STR("%41%2f+%zz%2541%4"));
    assert_str(buf_str(&out), "A/+%zz%41%4");
    buf_truncate(&out, 0);
    url_add_form_encoded(&out, STR("a b+&=%~'*-._\u00E9\0 "));
    assert_str(buf_str(&out), "a+b%2B%26%3D%25%7E%27*-._%C3%A9%00+");
    buf_clear(&out);
}

static void make_link(uint64_t *seed, struct buf *link)
{
    static const char *const PIECES[] = {
        "http:", "https://", "//",     "/",     "/",    "\\", ".", "..", "%2e", "?",
        "#",     "@",        ":",      "80",    "0x",   "a",  "B", "%",  "%41", " ",
        "\t",    "\xFF",     "\u00FC", "[::1]", ";s=1", "&s", "'", "|",
    };
    buf_truncate(link, 0);
    for (size_t count = seeded_below(seed, 10); count > 0; count--) {
        buf_add_text(link, PIECES[seeded_below(seed, COUNT_OF(PIECES))]);
    }
}

static void expect_canonical(const struct url *url, const struct url *base)
{
    struct url again = {0};
    assert_true(url_parse(&again, url_href(url), base));
    assert_str(url_href(&again), url->text.ptr);
    assert_true(str_equal(url_host(&again), url_host(url)));
    assert_true(str_equal(url_path(&again), url_path(url)));
    for (size_t i = 0; i < url->text.len; i++) {
        assert_in_range(url->text.ptr[i], '!', '~');
    }
    url_clear(&again);
}

TEST(every_result_is_printable_ascii_and_parses_to_itself)
{
    struct buf link = {0};
    struct url base = {0}, url = {0};
    uint64_t seed = 1;
    size_t parsed = 0;
    assert_true(url_parse(&base, STR("http://u@a.test:81/d/p?q"), NULL));
    for (int i = 0; i < 20000; i++) {
        make_link(&seed, &link);
        if (url_parse(&url, buf_str(&link), &base)) {
            expect_canonical(&url, NULL);
            url_strip_params(&url, STR("s"));
            url_drop_userinfo(&url);
            expect_canonical(&url, &base);
            parsed++;
        }
    }
    assert_in_range(parsed, 10000, 19900);
    url_clear(&url);
    url_clear(&base);
    buf_clear(&link);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_relative_base_is_resolved_like_any_link),
        cmocka_unit_test(relative_forms_resolve_as_in_a_browser),
        cmocka_unit_test(white_space_does_not_make_a_link_relative),
        cmocka_unit_test(other_schemes_and_bad_authorities_are_refused),
        cmocka_unit_test(what_the_server_is_asked_for_is_not_changed),
        cmocka_unit_test(raw_bytes_are_escaped_as_they_are),
        cmocka_unit_test(a_host_has_one_spelling),
        cmocka_unit_test(a_label_is_refused_rather_than_turned_into_another_name),
        cmocka_unit_test(only_the_query_is_sent_in_the_pages_character_set),
        cmocka_unit_test(a_long_query_is_converted_whole),
        cmocka_unit_test(each_part_can_be_read_from_a_copy),
        cmocka_unit_test(a_reused_url_keeps_its_memory_and_nothing_else),
        cmocka_unit_test(the_length_limit_holds_before_and_after_escaping),
        cmocka_unit_test(a_seed_without_a_scheme_is_https),
        cmocka_unit_test(a_bad_seed_is_told_its_fault),
        cmocka_unit_test(escapes_are_undone_and_forms_encoded),
        cmocka_unit_test(every_result_is_printable_ascii_and_parses_to_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
