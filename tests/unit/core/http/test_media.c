#include "common/core/base/mem.h"
#include "common/core/http/media.h"
#include "tests/unit/support/unit.h"

#define assert_kind(type, body, kind)                                                              \
    assert_int_equal(media_classify(str_of(type), STR(body)), kind)

TEST(the_essence_is_the_first_type_without_parameters)
{
    assert_str(media_essence(STR(" Text/HTML ; charset=x")), "Text/HTML");
    assert_str(media_essence(STR("text/html, text/plain")), "text/html");
    assert_null(media_essence(STR_NONE).ptr);
}

TEST(parameters_are_found_by_their_whole_name_and_outside_quotes)
{
    assert_str(media_parameter(STR("a/b;CHARSET=x;charset=y"), "charset"), "x");
    assert_str(media_parameter(STR("a/b; flag; xcharset=y; charset=\"x\""), "charset"), "x");
    assert_str(media_parameter(STR("a/b; n=\"\\\";charset=y\"; charset = x "), "charset"), "x");
    assert_str(media_parameter(STR("a/b; charset=x, a/b"), "charset"), "x");
    assert_str(media_parameter(STR("a/b, a/b; charset=\"x"), "charset"), "x");
    assert_null(media_parameter(STR("a/b; n=\"\\"), "charset").ptr);
    assert_null(media_parameter(STR_NONE, "charset").ptr);
}

TEST(an_honest_type_is_believed)
{
    assert_kind("TEXT/HTML; charset=utf-8", "hello", MEDIA_HTML);
    assert_kind("text/html", "", MEDIA_HTML);
    assert_kind("text/html", "<p>a stray \0 byte", MEDIA_HTML);
    assert_kind("application/xhtml+xml", "<?xml version='1.0'?><html/>", MEDIA_HTML);
    assert_kind("text/xml", "<table><a/></table>", MEDIA_XML);
    assert_kind("image/svg+xml", "<svg/>", MEDIA_XML);
    assert_kind("application/ld+json", "{}", MEDIA_JSON);
    assert_kind("application/javascript", "f()", MEDIA_TEXT);
    assert_kind("text/plain", "<html>shown as source", MEDIA_TEXT);
    assert_kind("text/plain; charset=UTF-16LE", "a\0b\0", MEDIA_TEXT);
    assert_kind("application/msword", "words", MEDIA_BINARY);
}

TEST(a_missing_or_vague_type_is_sniffed)
{
    const char *types[] = {NULL, "", "html", "*/*", "application/octet-stream", "application/gzip"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_kind(types[i], "\xEF\xBB\xBF\n <!doctype HTML>", MEDIA_HTML);
        assert_kind(types[i], "<A HREF=x>", MEDIA_HTML);
        assert_kind(types[i], "<!-- generated --><nav>", MEDIA_HTML);
        assert_kind(types[i], "<?xml version='1.0'?>\n<html xmlns='x'>", MEDIA_HTML);
        assert_kind(types[i], "<?xml version='1.0'?><table>", MEDIA_XML);
        assert_kind(types[i], "<!-- generated --><urlset>", MEDIA_XML);
        assert_kind(types[i], "<abc> is no tag of HTML", MEDIA_TEXT);
        assert_kind(types[i], "BMW and MZ", MEDIA_TEXT);
        assert_kind(types[i], "\xFF\xFEt\0", MEDIA_TEXT);
        assert_kind(types[i], "ab\x01", MEDIA_BINARY);
    }
}

TEST(magic_bytes_outrank_the_type)
{
    assert_kind("text/html", "%PDF-1.7\n<a href=x>", MEDIA_BINARY);
    assert_kind("text/html", "\x89PNG\r\n\x1A\n", MEDIA_BINARY);
    assert_kind("text/html", "RIFF\0\0\0\0WEBPVP8 ", MEDIA_BINARY);
    assert_kind("text/html", "\0\0\0\030ftypmp42", MEDIA_BINARY);
    assert_kind("text/xml", "\x1F\x8B\x08", MEDIA_GZIP);
    assert_kind("text/plain", "\x02\x03", MEDIA_BINARY);
}

TEST(the_root_element_tells_a_feed_from_a_page)
{
    assert_kind("text/html", "\n<?xml version='1.0'?><?xml-stylesheet?><urlset>", MEDIA_XML);
    assert_kind("text/html", "<s:sitemapindex xmlns:s='x'>", MEDIA_XML);
    assert_kind("text/html", "<rss version='2.0'>", MEDIA_XML);
    assert_kind("text/html", "<html><feed>", MEDIA_HTML);
    assert_kind("application/xml", "<?xml version='1.0'?><html xmlns='x'>", MEDIA_HTML);
}

TEST(downloads_are_known_by_their_last_extension)
{
    const char *downloads[] = {"/a.3gp",   "/a/B.JPG",    "/x.tar.gz",
                               "/f.woff2", "/a.AppImage", "/.zst"};
    const char *others[] = {"",        "/",           "/a.",  "/a.pdf",          "/a.docx",
                            "/a.zip/", "/a.png.html", "/png", "/sitemap.xml.gz", "/a.appimages"};
    for (size_t i = 0; i < COUNT_OF(downloads); i++) {
        assert_true(media_is_obvious_download(str_of(downloads[i])));
    }
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_false(media_is_obvious_download(str_of(others[i])));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_essence_is_the_first_type_without_parameters),
        cmocka_unit_test(parameters_are_found_by_their_whole_name_and_outside_quotes),
        cmocka_unit_test(an_honest_type_is_believed),
        cmocka_unit_test(a_missing_or_vague_type_is_sniffed),
        cmocka_unit_test(magic_bytes_outrank_the_type),
        cmocka_unit_test(the_root_element_tells_a_feed_from_a_page),
        cmocka_unit_test(downloads_are_known_by_their_last_extension),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
