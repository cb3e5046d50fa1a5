#include "tests/unit/support/unit.h"

#include "common/core/url/domain.h"
#include "common/core/url/url.h"

static uint64_t fingerprint(const char *text)
{
    struct url url = {0};
    assert_true(url_parse(&url, str_of(text), NULL));
    uint64_t value = url_fingerprint(&url);
    url_clear(&url);
    return value;
}

static void expect_stripped(const char *target, const char *expected)
{
    struct url url = {0};
    assert_true(url_parse(&url, STR("http://a.test"), NULL));
    assert_true(url_parse(&url, str_of(target), &url));
    url_strip_params(&url, STR("utm_*, gclid,,JSESSIONID"));
    assert_str(url_target(&url), expected);
    assert_int_equal(url_path(&url).len, strcspn(expected, "?"));
    url_clear(&url);
}

/* These values are in users' Redis. The first two are XXH3-64 of "http://a.test/" and of
 * "https://a.test:8443/~%2F%7C?q=%C3%A9". */
TEST(fingerprints_and_shards_never_change)
{
    assert_int_equal(fingerprint("http://a.test/"), 0x6a9430545c3317ee);
    assert_int_equal(fingerprint("https://u:p@a.test:8443/%7e%2f|?q=\u00E9"), 0x2a8c043710627523);
    assert_int_equal(url_host_shard(STR("a.test"), 16), 13);
    assert_int_equal(url_host_shard(STR("example.org"), 1000), 181);
    assert_int_equal(url_host_shard(STR("[::1]"), 16384), 14341);
    assert_int_equal(url_host_shard(STR("a.test"), 1), 0);
}

TEST(spellings_of_one_url_share_a_fingerprint)
{
    assert_int_equal(fingerprint("http://a.test"), fingerprint("http://a.test/#top"));
    assert_int_equal(fingerprint("http://a.test"), fingerprint("HTTP://A.TEST:80/"));
    assert_int_equal(fingerprint("http://a.test"), fingerprint("http://u:p@a.test"));
    assert_int_equal(fingerprint("http://a.test/~"), fingerprint("http://a.test/%7e"));
    assert_int_equal(fingerprint("http://a.test/\u00E9"), fingerprint("http://a.test/%c3%a9"));
    assert_int_equal(fingerprint("http://a.test/?a[]"), fingerprint("http://a.test/?%61%5b%5D"));
}

TEST(urls_that_a_server_can_tell_apart_stay_apart)
{
    assert_int_not_equal(fingerprint("http://a.test/x"), fingerprint("http://a.test/x/"));
    assert_int_not_equal(fingerprint("http://a.test/x"), fingerprint("http://a.test/X"));
    assert_int_not_equal(fingerprint("http://a.test/x"), fingerprint("http://a.test/x?"));
    assert_int_not_equal(fingerprint("http://u@a.test"), fingerprint("https://u@a.test"));
    assert_int_not_equal(fingerprint("http://u@a.test"), fingerprint("http://u@a.test:81"));
    assert_int_not_equal(fingerprint("http://a.test/a/b"), fingerprint("http://a.test/a%2Fb"));
    assert_int_not_equal(fingerprint("http://a.test/%2F"), fingerprint("http://a.test/%252F"));
    assert_int_not_equal(fingerprint("http://a.test/?a&b"), fingerprint("http://a.test/?a%26b"));
    assert_int_not_equal(fingerprint("http://a.test/?a&b"), fingerprint("http://a.test/?b&a"));
    assert_int_not_equal(fingerprint("http://a.test/?+"), fingerprint("http://a.test/?%2B"));
}

TEST(escaping_any_unreserved_characters_keeps_the_fingerprint)
{
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        struct buf plain = {0}, escaped = {0};
        buf_add_text(&plain, "http://a.test/x");
        buf_add_text(&escaped, "http://a.test/x");
        for (size_t len = seeded_below(&seed, 20); len > 0; len--) {
            char c = "azAZ09-._~"[seeded_below(&seed, 10)];
            size_t spelling = seeded_below(&seed, 3);
            buf_add_char(&plain, c);
            buf_printf(&escaped, spelling == 0 ? "%c" : spelling == 1 ? "%%%02x" : "%%%02X", c);
        }
        assert_int_equal(fingerprint(plain.ptr), fingerprint(escaped.ptr));
        buf_clear(&plain);
        buf_clear(&escaped);
    }
}

TEST(listed_query_parameters_are_stripped)
{
    expect_stripped("/?utm_source=a&id=1&GCLID&UTM_x=", "/?id=1");
    expect_stripped("/p?utm_source=a&gclid=b", "/p");
    expect_stripped("/p?b=%7e&&gclid=1&a", "/p?b=%7e&&a");
}

TEST(listed_path_parameters_are_stripped)
{
    expect_stripped("/a;jsessionid=1", "/a");
    expect_stripped("/a;v=1;jsessionid=2;w/b;gclid=3/?x&gclid", "/a;v=1;w/b/?x");
}

TEST(stripping_leaves_every_other_byte_alone)
{
    expect_stripped("/p?", "/p?");
    expect_stripped("/p?&=1&gclid2=1&xgclid&a=gclid&utm&", "/p?&=1&gclid2=1&xgclid&a=gclid&utm&");
    expect_stripped("/gclid=1//a;;gclid;/", "/gclid=1//a;;gclid;/");
    expect_stripped("/a/..;jsessionid=1/b", "/a/..;jsessionid=1/b");
}

TEST(the_registered_domain_follows_the_public_suffix_list)
{
    assert_str(domain_registered(STR("a.b.example.org")), "example.org");
    assert_str(domain_registered(STR("www.example.co.uk")), "example.co.uk");
    assert_str(domain_registered(STR("www.example.co.uk.")), "example.co.uk.");
    assert_str(domain_registered(STR("a.me.github.io")), "me.github.io");
    assert_str(domain_registered(STR("a.b.xn--55qx5d.cn")), "b.xn--55qx5d.cn");
    assert_str(domain_registered(STR("www.a.test")), "a.test");
    assert_str(domain_registered(str_head(STR("www.a.test:81/x.y"), 10)), "a.test");
}

TEST(a_host_without_a_registered_domain_stands_for_itself)
{
    assert_str(domain_registered(STR("localhost")), "localhost");
    assert_str(domain_registered(STR("co.uk")), "co.uk");
    assert_str(domain_registered(STR("127.0.0.1")), "127.0.0.1");
    assert_str(domain_registered(STR("[::1]")), "[::1]");
    assert_str(domain_registered(STR(".")), ".");
}

TEST(a_route_is_part_of_the_identity_and_never_of_the_request)
{
    struct url url = {0};
    struct url other = {0};
    assert_true(url_parse_stored(&url, STR("https://example.org/a?utm_x=1&b#/c d?e#f")));
    url_strip_params(&url, STR("utm_*"));
    assert_str(url_href(&url), "https://example.org/a?b#/c%20d?e#f");
    assert_str(url_target(&url), "/a?b");
    assert_str(url_query(&url), "b");
    assert_true(url_parse(&other, STR(""), &url));
    assert_str(url_href(&other), "https://example.org/a?b");
    assert_true(url_fingerprint(&other) != url_fingerprint(&url));
    assert_true(url_parse_stored(&other, url_href(&url)));
    assert_true(url_fingerprint(&other) == url_fingerprint(&url));
    assert_true(url_parse_stored(&other, STR("https://example.org/#/")));
    assert_str(url_href(&other), "https://example.org/");
    assert_null(url_route_in(STR("/a#top")).ptr);
    url_clear(&url);
    url_clear(&other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fingerprints_and_shards_never_change),
        cmocka_unit_test(spellings_of_one_url_share_a_fingerprint),
        cmocka_unit_test(urls_that_a_server_can_tell_apart_stay_apart),
        cmocka_unit_test(escaping_any_unreserved_characters_keeps_the_fingerprint),
        cmocka_unit_test(listed_query_parameters_are_stripped),
        cmocka_unit_test(listed_path_parameters_are_stripped),
        cmocka_unit_test(stripping_leaves_every_other_byte_alone),
        cmocka_unit_test(the_registered_domain_follows_the_public_suffix_list),
        cmocka_unit_test(a_host_without_a_registered_domain_stands_for_itself),
        cmocka_unit_test(a_route_is_part_of_the_identity_and_never_of_the_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
