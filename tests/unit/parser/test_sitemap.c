#include "common/core/base/mem.h"
#include "parser/sitemap/sitemap.h"
#include "parser/sitemap/sitemap_xml.h"
#include "tests/unit/support/packing.h"
#include "tests/unit/support/unit.h"

#define URLSET "<urlset xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">"
#define ENTRY "<url><loc>http://a.test/1</loc></url>"
#define SITEMAP URLSET ENTRY "</urlset>"

static struct buf body;
static struct error err;

/* The entries between bars, with '*' before a sitemap and '@' before a date. */
static struct buf found;
static size_t count;

static void on_entry(void *ctx, const struct sitemap_entry *entry)
{
    buf_add_text(ctx, count++ ? "|" : "");
    buf_add_text(ctx, entry->is_sitemap ? "*" : "");
    buf_add(ctx, entry->url);
    buf_add_text(ctx, entry->lastmod.ptr ? "@" : "");
    buf_add(ctx, entry->lastmod);
}

static void set_body(const char *text)
{
    buf_truncate(&body, 0);
    buf_add_text(&body, text);
}

static enum sitemap_result read_body(void)
{
    buf_truncate(&found, 0);
    count = 0;
    return sitemap_read(buf_str(&body), on_entry, &found, &err);
}

/* Reads the text plain, in gzip and in gzip twice. */
static void assert_reads(const char *text, enum sitemap_result result, const char *expected)
{
    set_body(text);
    for (int layers = 0; layers <= 2; layers++) {
        assert_int_equal(read_body(), result);
        assert_string_equal(buf_text(&found), expected);
        pack_gzip(&body);
    }
}

TEST(a_urlset_lists_pages_and_an_index_sitemaps)
{
    assert_reads(SITEMAP, SITEMAP_OK, "http://a.test/1");
    assert_reads("<urlset/>", SITEMAP_OK, "");
    assert_reads("<urlset><url><lastmod> 2027 </lastmod><loc>\n/a?b&amp;c<![CDATA[&d&amp;]]> </loc>"
                 "<loc>/no</loc></url><url/><url><loc/></url></urlset>",
                 SITEMAP_OK, "/a?b&c&d&amp;@2027");
    assert_reads("<sitemapindex><sitemap><loc>/s</loc></sitemap></sitemapindex>", SITEMAP_OK,
                 "*/s");
}

TEST(the_locs_of_extensions_are_not_pages)
{
    assert_reads("<urlset xmlns:i='i'><url><i:image><i:loc>/no</i:loc><loc>/no</loc></i:image>"
                 "<i:loc>/no</i:loc><v:loc>/no</v:loc><loc>/1</loc></url></urlset>",
                 SITEMAP_OK, "/1");
}

TEST(feeds_list_the_links_of_their_items)
{
    assert_reads("<rss><channel><link>/no</link><item><link>/1</link><pubDate>Mon</pubDate></item>"
                 "<item><guid>http://a.test/2</guid></item><item><guid>17</guid></item>"
                 "</channel></rss>",
                 SITEMAP_OK, "/1@Mon|http://a.test/2");
    assert_reads("<r:RDF xmlns:r='r' xmlns='http://purl.org/rss/1.0/' "
                 "xmlns:dc='http://purl.org/dc/elements/1.1/'><channel><link>/no</link></channel>"
                 "<item><link>/1</link><dc:date>2027</dc:date></item></r:RDF>",
                 SITEMAP_OK, "/1@2027");
    assert_reads("<feed xmlns='http://www.w3.org/2005/Atom'><link href='/no'/><entry>"
                 "<source><link href='/no'/></source><link rel='edit' href='/no'/>"
                 "<link href='/1?a&amp;b&c&#38;#38;'/><published>1</published><updated>2</updated>"
                 "</entry></feed>",
                 SITEMAP_OK, "/1?a&b&c&#38;@2");
}

TEST(a_text_sitemap_has_a_url_on_each_line)
{
    assert_reads("\xEF\xBB\xBF\nhttp://a.test/1\r\n\r\n HTTPS://a.test/2 \rnote\nhttp://a.test/3",
                 SITEMAP_OK, "http://a.test/1|HTTPS://a.test/2|http://a.test/3");
}

TEST(common_faults_are_forgiven)
{
    assert_reads("\n  <?xml version=\"1.0\"?>" SITEMAP, SITEMAP_OK, "http://a.test/1");
    assert_reads("\r\n\xEF\xBB\xBF<?xml version='1.0'?>" SITEMAP "cached<br>", SITEMAP_OK,
                 "http://a.test/1");
    assert_reads("<urlset><url><t>&nbsp;\x0B</t><loc>/?a=1&b=2&#top</loc></url></urlset>",
                 SITEMAP_OK, "/?a=1&b=2&#top");
    assert_reads("<?xml version='1.0' encoding='ISO-8859-1'?><urlset><url><loc>/\xE9</loc></url>"
                 "</urlset>",
                 SITEMAP_OK, "/é");
}

TEST(other_files_are_not_sitemaps)
{
    const char *others[] = {
        "",
        " \n",
        "<",
        "<html><urlset><url><loc>/1</loc></url>",
        "<?xml version='1.0'?><svg/>",
        "<feed><entry/></feed>",
        "<r:RDF xmlns:r='r'><item><link>/1</link></item></r:RDF>",
        "See\nhttp://a.test/\n",
        "http://a.test/ is a site\n",
        "http://a.test/\nis a site\nthat we like\n",
        "\x1F\x8B\x08",
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_reads(others[i], SITEMAP_NOT_ONE, "");
    }
    set_body("");
    add_bomb(&body, pack_gzip, ' ', 1000);
    assert_int_equal(read_body(), SITEMAP_NOT_ONE);
}

TEST(damage_keeps_what_came_before)
{
    assert_reads(URLSET ENTRY "<url><loc>http://a.te", SITEMAP_DAMAGED, "http://a.test/1");
    assert_contains(err.text, "ends before its closing tag");
    assert_reads(URLSET ENTRY "\n<url></b>" ENTRY "</urlset>", SITEMAP_DAMAGED, "http://a.test/1");
    assert_contains(err.text, "line 2");
}

static void set_numbered_entries(bool xml, size_t entries, struct buf *expected)
{
    set_body(xml ? URLSET : "");
    for (size_t i = 0; i < entries; i++) {
        buf_printf(&body,
                   xml ? "<url><loc>http://a.test/?%zu&amp;a&b</loc></url>"
                       : "http://a.test/?%zu&a&b\n",
                   i * i);
        if (expected) {
            buf_printf(expected, "%shttp://a.test/?%zu&a&b", i ? "|" : "", i * i);
        }
    }
    buf_add_text(&body, xml ? "</urlset>" : "");
}

TEST(a_file_cut_anywhere_yields_only_whole_entries)
{
    uint64_t seed = 1;
    for (int round = 0; round < 24; round++) {
        struct buf expected = {0};
        set_numbered_entries(round % 2, 2000 + seeded_below(&seed, 2000), &expected);
        for (int layers = 1 + round / 2 % 2; layers > 0; layers--) {
            pack_gzip(&body);
        }
        assert_int_equal(read_body(), SITEMAP_OK);
        assert_string_equal(found.ptr, expected.ptr);
        buf_truncate(&body, body.len / 2 + seeded_below(&seed, body.len / 4));
        assert_int_equal(read_body(), SITEMAP_DAMAGED);
        assert_true(count > 500 && str_starts(buf_str(&expected), found.ptr));
        assert_int_equal(expected.ptr[found.len], '|');
        buf_clear(&expected);
    }
}

TEST(the_count_of_urls_is_capped)
{
    set_body("");
    add_repeated(&body, STR("http://a.test/\n"), SITEMAP_MAX_URLS);
    assert_int_equal(read_body(), SITEMAP_OK);
    set_body(URLSET);
    add_repeated(&body, STR(ENTRY), SITEMAP_MAX_URLS + 1);
    assert_int_equal(read_body(), SITEMAP_TRUNCATED);
    assert_int_equal(count, SITEMAP_MAX_URLS);
    assert_contains(err.text, "more than 50000 URLs");
}

TEST(an_overlong_url_is_passed_over)
{
    for (int xml = 0; xml <= 1; xml++) {
        set_body(xml ? URLSET "<url><loc>http://a.test/" : "http://a.test/");
        add_repeated(&body, STR("0123456789"), 10000);
        buf_add_text(&body, xml ? "</loc></url>" ENTRY "</urlset>" : "\nhttp://a.test/1");
        assert_int_equal(read_body(), SITEMAP_OK);
        assert_string_equal(found.ptr, "http://a.test/1");
    }
}

TEST(a_gzip_bomb_stops_at_the_size_limit)
{
    set_body("http://a.test/1\n");
    pack_gzip(&body);
    add_bomb(&body, pack_gzip, 'x', 1000);
    pack_gzip(&body);
    assert_int_equal(read_body(), SITEMAP_TRUNCATED);
    assert_string_equal(found.ptr, "http://a.test/1");
    assert_contains(err.text, "longer than 52428800 bytes");
}

TEST(entities_are_never_expanded)
{
    struct buf text = {0};
    buf_add_text(&text, "<!DOCTYPE urlset [<!ENTITY file SYSTEM 'absent.txt'><!ENTITY e0 'ha'>");
    for (int i = 0; i < 40; i++) {
        buf_printf(&text, "<!ENTITY e%d '&e%d;&#38;e%d;'>", i + 1, i, i);
    }
    buf_add_text(&text, "]><urlset a='&e40;'><url><loc>/&e40;</loc></url>"
                        "<url><loc>/&file;</loc></url>" ENTRY "</urlset>");
    assert_reads(text.ptr, SITEMAP_DAMAGED, "http://a.test/1");
    assert_contains(err.text, "never expanded");
    buf_clear(&text);
    assert_reads("<!DOCTYPE urlset SYSTEM 'absent.dtd'>" SITEMAP, SITEMAP_OK, "http://a.test/1");
}

TEST(shapes_that_are_slow_to_parse_are_refused)
{
    static const char *const shapes[][4] = {
        {"", "<a b='", "'>", "levels"},
        {"<a", " b", "=''", "attributes"},
        {"", "<a", "/>", "distinct names"},
        {"<![CDATA[", "<endless ", ">", "CDATA section"},
        {"<!--", "<endless ", ">", "bytes in one tag, comment"},
        {"", "<a xmlns:b='b' xmlns:c='c' xmlns:d='d", "'>", "namespaces"},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        set_body(URLSET ENTRY);
        buf_add_text(&body, shapes[i][0]);
        for (int n = 0; n < 100000; n++) {
            buf_add_text(&body, shapes[i][1]);
            buf_add_int(&body, n);
            buf_add_text(&body, shapes[i][2]);
        }
        assert_int_equal(read_body(), SITEMAP_DAMAGED);
        assert_contains(err.text, shapes[i][3]);
        assert_int_equal(count, 1);
    }
}

TEST(long_comments_and_cdata_below_the_cap_are_read)
{
    set_body(URLSET "<![CDATA[");
    add_repeated(&body, STR("<p class=a>text</p>"), 10000);
    buf_add_text(&body, "]]>");
    add_repeated(&body, STR("<!-- ==================== -->"), 50000);
    buf_add_text(&body, ENTRY "</urlset>");
    assert_int_equal(read_body(), SITEMAP_OK);
    assert_int_equal(count, 1);
}

TEST(the_crawler_commons_files_yield_their_urls)
{
    static const struct {
        const char *name;
        size_t count;
        const char *part;
    } files[] = {
        {"atom.xml", 1, "http://example.org/2003/12/13/atom03@2003-12-13T18:30:02Z"},
        {"feed.rss", 4,
         "/guid.html|https://www.example.com/foo?q=a&l=en|https://www.example.com/foo?q=a&l=fr"},
        {"sitemap-with-bom.txt", 2, "page1.html|http://www.domain.com/page2.html"},
        {"sitemap.badns.xml", 2, "/1|http://www.example.com/2"},
        {"sitemap.index.xml", 15, "|*https://example.com/sitemap.jss?portalCode=2&lang=en|"},
        {"sitemap.ns.xml", 2, "/1|http://www.example.com/2"},
        {"sitemap.txt", 2, "page1.html|http://www.domain.com/page2.html"},
        {"sitemap.txt.gz", 5, "?item=83&desc=vacation_usa"},
        {"xmlRss_pubDate.xml", 7, "article_6|http://www.example.com/article_7"},
        {"xmlSitemap.gz", 5, "?item=83&desc=vacation_usa@2004-11-23"},
        {"extension/hebdenbridgetimes-articles-sitemap.xml", 74, "-1-7242580@2015-05-03"},
        {"extension/pagemaps-sitemap.xml", 2, "http://www.example.com/foo|"},
        {"extension/shinpaideshou-news-sitemap.xml", 3, "-policy-research-fellow/"},
        {"extension/sitemap-images.xml", 1, "/some_image_landing_page.html"},
        {"extension/sitemap-links.xml", 3, "/english/|http://www.example.com/deutsch/|"},
        {"extension/sitemap-mobile.xml", 3, "-2/|http://www.example.com/no-mobile/"},
        {"extension/sitemap-news.xml", 2, "/business/article55.html|"},
        {"extension/sitemap-videos-tvshow.xml", 1, "https://example.org/my-tv-show/23/13/"},
        {"extension/sitemap-videos.xml", 3, "/some_video_landing_page.html|"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[100];
        snprintf(path, sizeof path, "sitemaps/%s", files[i].name);
        set_body("");
        conformance_read(path, &body);
        assert_int_equal(read_body(), SITEMAP_OK);
        assert_int_equal(count, files[i].count);
        assert_contains(found.ptr, files[i].part);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_urlset_lists_pages_and_an_index_sitemaps),
        cmocka_unit_test(the_locs_of_extensions_are_not_pages),
        cmocka_unit_test(feeds_list_the_links_of_their_items),
        cmocka_unit_test(a_text_sitemap_has_a_url_on_each_line),
        cmocka_unit_test(common_faults_are_forgiven),
        cmocka_unit_test(other_files_are_not_sitemaps),
        cmocka_unit_test(damage_keeps_what_came_before),
        cmocka_unit_test(a_file_cut_anywhere_yields_only_whole_entries),
        cmocka_unit_test(the_count_of_urls_is_capped),
        cmocka_unit_test(an_overlong_url_is_passed_over),
        cmocka_unit_test(a_gzip_bomb_stops_at_the_size_limit),
        cmocka_unit_test(entities_are_never_expanded),
        cmocka_unit_test(shapes_that_are_slow_to_parse_are_refused),
        cmocka_unit_test(long_comments_and_cdata_below_the_cap_are_read),
        cmocka_unit_test(the_crawler_commons_files_yield_their_urls),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    buf_clear(&body);
    buf_clear(&found);
    return failed;
}
