#include "parser/html/style.h"
#include "tests/unit/support/unit.h"

static struct buf found, scratch;

/* The URLs between bars. */
static const char *urls_of(struct str css)
{
    struct style_reader reader = {.rest = css};
    buf_truncate(&found, 0);
    for (struct str raw; (raw = style_next_url(&reader)).ptr;) {
        buf_add_text(&found, found.len ? "|" : "");
        buf_add(&found, style_unescape(raw, &scratch));
    }
    return buf_text(&found);
}

#define assert_urls(css, expected) assert_string_equal(urls_of(STR(css)), expected)

TEST(urls_are_found_with_and_without_quotes)
{
    assert_urls("a{b:url(1) URL( 2 ),url('3')url(\n\"4)'\" ) src('5')}", "1|2|3|4)'|5");
    assert_urls("@font-face{src:local('x'),url(1?#ie) format('woff')}", "1?#ie");
    assert_urls("@media print{a{b:url(1)}}a{b:url(2", "1|2");
}

TEST(an_import_names_one_url)
{
    assert_urls("@import'1';@IMPORT /**/ url(2) print;@import url('3') supports(a:url(0));",
                "1|2|3");
    assert_urls("@charset '0';@import '1' '0';a{content:'0'}", "1");
}

TEST(strings_are_urls_only_directly_in_an_image_set)
{
    assert_urls("a{b:image-set('1' type('0'),url('2') 2x,'3' 3x) '0';c:-webkit-image-set('4')}",
                "1|2|3|4");
}

TEST(what_only_looks_like_a_url_is_none)
{
    assert_urls("/* url(0) */a{content:'url(0)\\'url(0)';b:myurl(0) #url(0) url (0) url(1)}", "1");
    assert_urls("@namespace svg url(0);@supports (a:url('0')){a{b:url(1)}}", "1");
    assert_urls("a{b:url() url('') url(#0) url(' #0')}/* url(0)", "");
}

TEST(a_malformed_url_or_string_hides_nothing_after_it)
{
    assert_urls("a{b:url(0 0) url(0'0) url(1);c:url('0\n;d:url(2)}", "1|2");
}

TEST(escapes_are_undone)
{
    assert_urls("a{b:u\\72 l(a\\)\\ b\\e9 c) url('d\\\r\ne\\0\\d800\\\\')}", "a) béc|de��\\");
}

TEST(an_escaped_url_reads_the_same_in_any_quotes)
{
    static const char URL[] = "a b('\")\\</style>é";
    struct buf css = {0};
    for (const char *quote = "'\" "; *quote; quote++) {
        buf_truncate(&css, 0);
        buf_printf(&css, "url(%c", *quote);
        style_add_escaped(&css, str_of(URL));
        buf_printf(&css, "%c)", *quote);
        assert_string_equal(urls_of(buf_str(&css)), URL);
        assert_null(strchr(buf_text(&css), '<'));
    }
    buf_clear(&css);
}

TEST(the_header_outranks_the_charset_rule)
{
    struct str css = STR("@charset \"koi8-r\";\xE9");
    assert_str(style_to_utf8(STR("text/css"), css, &scratch), "@charset \"koi8-r\";И");
    assert_str(style_to_utf8(STR("text/css; charset=latin1"), css, &scratch),
               "@charset \"koi8-r\";é");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_are_found_with_and_without_quotes),
        cmocka_unit_test(an_import_names_one_url),
        cmocka_unit_test(strings_are_urls_only_directly_in_an_image_set),
        cmocka_unit_test(what_only_looks_like_a_url_is_none),
        cmocka_unit_test(a_malformed_url_or_string_hides_nothing_after_it),
        cmocka_unit_test(escapes_are_undone),
        cmocka_unit_test(an_escaped_url_reads_the_same_in_any_quotes),
        cmocka_unit_test(the_header_outranks_the_charset_rule),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    buf_clear(&found);
    buf_clear(&scratch);
    return failures;
}
