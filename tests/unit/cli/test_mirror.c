#include "cli/mirror/file_name.h"
#include "cli/mirror/page_copy.h"
#include "tests/unit/support/unit.h"

#define BOM "\xEF\xBB\xBF"

static struct buf out;
static struct url url;

static const char *name_of(const char *href, const char *type)
{
    assert_true(url_parse_stored(&url, str_of(href)));
    buf_truncate(&out, 0);
    file_name_of(&out, &url, str_of(type));
    assert_true(file_name_is_safe(buf_str(&out)));
    return buf_text(&out);
}

TEST(a_name_follows_the_url_and_ends_as_its_type_demands)
{
    static const char *const CASES[][3] = {
        {"https://a.test/", "text/html", "a.test/index.html"},
        {"http://a.test:81/d/Page.HTM", "text/html", "a.test+81/d/Page.HTM"},
        {"http://a.test/p.php?a=1&b=/", "text/html", "a.test/p@a=1&b=_.php.html"},
        {"http://a.test/s.css?v=1.2", "text/css", "a.test/s@v=1.2.css"},
        {"http://a.test/css", "text/css", "a.test/css.css"},
        {"http://a.test/get.php?id=1", "application/zip", "a.test/get@id=1.php.zip"},
        {"http://a.test/a.jar", "application/zip", "a.test/a.jar"},
        {"http://a.test/source.html", "text/plain", "a.test/source.html.txt"},
        {"http://a.test/caf%C3%A9%20x/%E9.bin", NULL, "a.test/café x/_.bin"},
        {"http://a.test/#/users/7", "text/html", "a.test/index@users_7.html"},
        {"http://[::1]/..%2f..%2Fx//.git/%00.", NULL, "[__1]/_._.._x/_/_git/_"},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        assert_string_equal(name_of(CASES[i][0], CASES[i][1]), CASES[i][2]);
    }
}

TEST(a_long_name_is_cut_between_characters_and_keeps_its_extension)
{
    struct buf href = {0};
    buf_add_text(&href, "http://a.test/x");
    for (int i = 0; i < 500; i++) {
        buf_add_text(&href, "é");
    }
    buf_add_text(&href, ".zip");
    assert_true(str_ends(str_of(name_of(buf_text(&href), NULL)), "é.zip"));
    assert_true(out.len < 140);
    buf_clear(&href);
}

TEST(a_name_that_could_leave_the_folder_is_unsafe)
{
    assert_false(file_name_is_safe(STR("a/../../b")));
    assert_false(file_name_is_safe(STR("/b")));
    assert_false(file_name_is_safe(STR("a/")));
}

static const char *on_find(void *context, const struct url *target)
{
    (void)context;
    return str_is(url_target(target), "/d/next") ? "a.test/d/next.html"
           : str_is(url_target(target), "/i")    ? "a.test/i #1.png"
                                                 : NULL;
}

/* The copy of https://a.test/d/p, without its byte order mark. */
static const char *copy_of(const char *html, unsigned traits)
{
    struct relink relink = {.find = on_find, .name = STR("a.test/d/p.html"), .base = &url};
    url_parse(&url, STR("https://a.test/d/p"), NULL);
    buf_truncate(&out, 0);
    page_copy_write(&relink, str_of(html), traits, &out);
    relink_clear(&relink);
    return buf_text(&out) + (str_starts(buf_str(&out), BOM) ? strlen(BOM) : 0);
}

#define assert_copy(html, expected) assert_string_equal(copy_of(html, 0), expected)
#define assert_same(html) assert_copy(html, html)

TEST(links_lead_to_files_or_else_to_the_web_and_keep_their_fragments)
{
    assert_copy("<A HREF=next#a><a href='/x?a&amp;b#\"'><a href=\" ../i \">",
                "<A HREF=\"next.html#a\"><a href='https://a.test/x?a&amp;b#&quot;'>"
                "<a href=\"../i%20%231.png\">");
    assert_copy("<meta content='0;URL=next' http-equiv=refresh><link rel=canonical href='next'>",
                "<meta content='0;URL=next.html' http-equiv=refresh>"
                "<link rel=canonical href='https://a.test/d/next'>");
    assert_copy("<form action='next'><form method=POST action='next'>",
                "<form action='next.html'><form method=POST action='https://a.test/d/next'>");
}

TEST(what_is_no_web_url_stays_as_it_is)
{
    assert_same("<a href=#a><a href=''><a href><a href=mailto:x><img src=data:,x><x-y src=next>");
    assert_same("<!-- <a href=next> --><script>'<a href=next>'</script><p title='<a href=next>'>"
                "<textarea><a href=next></textarea><p style=color:red>");
}

TEST(srcset_and_css_keep_all_but_their_urls)
{
    assert_copy("<img srcset='/i 1x, data:,a 2x,b 3x'>",
                "<img srcset='../i%20%231.png 1x, data:,a 2x,https://a.test/d/b 3x'>");
    assert_copy("<style>a{b:url('x(')}</style><p style=b:url(&quot;next&quot;)>",
                "<style>a{b:url('https://a.test/d/x\\28 ')}</style>"
                "<p style=\"b:url(&quot;next.html&quot;)\">");
}

TEST(a_base_applies_to_the_whole_page_and_is_then_dropped)
{
    assert_copy("<img src='i'><base href=/ target=t><base href='/no/'><a href='#a'>",
                "<img src='../i%20%231.png'><base  target=t><base ><a href='https://a.test/#a'>");
}

TEST(checks_that_a_local_file_would_fail_are_dropped)
{
    assert_copy("<script crossorigin integrity='x' src='next'></script>"
                "<meta http-equiv=Content-Security-Policy content=\"default-src 'self'\">",
                "<script  src='next.html'></script>");
    assert_same("<script crossorigin integrity='x' src='https://b.test/s'></script>");
}

TEST(a_copy_says_that_it_is_in_utf8)
{
    assert_copy("<meta charset='koi8-r'>ж", "<meta charset='utf-8'>ж");
    assert_true(str_starts(buf_str(&out), BOM));
    assert_same("<meta charset=UTF-8>ж");
    assert_false(str_starts(buf_str(&out), BOM));
}

TEST(a_rendered_page_loses_its_scripts)
{
    assert_string_equal(copy_of("a<script src=x>'<p>'</script>b<script>", PAGE_COPY_IS_RENDERED),
                        "ab");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_follows_the_url_and_ends_as_its_type_demands),
        cmocka_unit_test(a_long_name_is_cut_between_characters_and_keeps_its_extension),
        cmocka_unit_test(a_name_that_could_leave_the_folder_is_unsafe),
        cmocka_unit_test(links_lead_to_files_or_else_to_the_web_and_keep_their_fragments),
        cmocka_unit_test(what_is_no_web_url_stays_as_it_is),
        cmocka_unit_test(srcset_and_css_keep_all_but_their_urls),
        cmocka_unit_test(a_base_applies_to_the_whole_page_and_is_then_dropped),
        cmocka_unit_test(checks_that_a_local_file_would_fail_are_dropped),
        cmocka_unit_test(a_copy_says_that_it_is_in_utf8),
        cmocka_unit_test(a_rendered_page_loses_its_scripts),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    buf_clear(&out);
    url_clear(&url);
    return failures;
}
