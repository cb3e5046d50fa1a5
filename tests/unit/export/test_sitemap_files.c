#include "common/core/job/job.h"
#include "common/export/export.h"
#include "common/export/sitemap_files.h"
#include "tests/unit/support/store_fixture.h"

#define A "https://a.test/"
#define PAGE "'status':200,'content_type':'text/html','bytes':1,'body_digest':1"
#define GOOD "{" PAGE ",'refresh_state':{'again':1}}"
#define PROLOGUE "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
#define SPACE " xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n"
#define URLSET(urls) PROLOGUE "<urlset" SPACE urls "</urlset>\n"
#define INDEX(sitemaps) PROLOGUE "<sitemapindex" SPACE sitemaps "</sitemapindex>\n"
#define URL(loc) "<url><loc>" loc "</loc></url>\n"
#define SITEMAP(loc) "<sitemap><loc>" loc "</loc></sitemap>\n"

static void write_within(struct fixture *f, const char *path, int64_t urls, size_t bytes)
{
    int64_t written;
    struct sitemap_files_limits limits = {urls, (int64_t)bytes};
    assert_ok(sitemap_files_write_within(fixture_store(f), &(struct export_request){.path = path},
                                         limits, &written, &f->err),
              f->err);
}

static void put_three(struct fixture *f)
{
    fixture_put(f, A "3", GOOD);
    fixture_put(f, A "1", GOOD);
    fixture_put(f, A "2", GOOD);
}

STORE_TEST(a_sitemap_at_its_limits_is_one_file)
{
    const char *whole = URLSET(URL(A "1") URL(A "2") URL(A "3"));
    put_three(f);
    write_within(f, "map.xml", 3, strlen(whole));
    assert_string_equal(scratch_read("map.xml", &f->text), whole);
    assert_int_not_equal(access("map-1.xml", F_OK), 0);
}

STORE_TEST(one_byte_more_makes_it_an_index)
{
    put_three(f);
    write_within(f, "out/my map.xml", 3, strlen(URLSET(URL(A "1") URL(A "2") URL(A "3"))) - 1);
    assert_string_equal(scratch_read("out/my map.xml", &f->text),
                        INDEX(SITEMAP(A "my%20map-1.xml") SITEMAP(A "my%20map-2.xml")));
    assert_string_equal(scratch_read("out/my map-1.xml", &f->text), URLSET(URL(A "1") URL(A "2")));
    assert_string_equal(scratch_read("out/my map-2.xml", &f->text), URLSET(URL(A "3")));
}

STORE_TEST(each_origin_has_an_index_of_its_own_parts)
{
    put_three(f);
    fixture_put(f, "https://a.test:8443/1", GOOD);
    fixture_put(f, "https://a.test:8443/2", GOOD);
    fixture_put(f, "http://[::1]/", GOOD);
    write_within(f, "map.xml", 1, 1000);
    assert_string_equal(scratch_read("map-3.xml", &f->text), URLSET(URL(A "3")));
    assert_string_equal(scratch_read("map.https_a.test_8443.xml", &f->text),
                        INDEX(SITEMAP("https://a.test:8443/map-1.https_a.test_8443.xml")
                                  SITEMAP("https://a.test:8443/map-2.https_a.test_8443.xml")));
    assert_string_equal(scratch_read("map-2.https_a.test_8443.xml", &f->text),
                        URLSET(URL("https://a.test:8443/2")));
    assert_string_equal(scratch_read("map.http___1.xml", &f->text), URLSET(URL("http://[::1]/")));
}

STORE_TEST(the_protocols_limit_is_fifty_thousand_urls)
{
    struct export_request request = {.path = "map.xml"};
    int64_t written;
    fixture_put(f, A, GOOD);
    fixture_sql(f, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)"
                   " INSERT INTO pages (url, row_key, status, content_type, bytes, body_digest,"
                   " refresh_state) SELECT url || i, 0, status, content_type, bytes, i + 1,"
                   " refresh_state FROM n, (SELECT * FROM pages LIMIT 1)");
    assert_true(export_format_of_path(request.path, &request.format, &f->err));
    assert_ok(export_write(fixture_store(f), &request, &written, &f->err), f->err);
    assert_int_equal(written, 50001);
    assert_string_equal(scratch_read("map-2.xml", &f->text), URLSET(URL(A "9999")));
}

STORE_TEST(a_page_that_was_missed_in_an_outage_stays_and_one_that_has_failed_goes)
{
    char *missed = mem_printf("{" PAGE ",'error':'connect','refresh_state':{'again':1,'good':1,"
                              "'flags':%d}}",
                              JOB_MISSED);
    fixture_put(f, A "missed", missed);
    fixture_put(f, A "failed", "{" PAGE ",'error':'connect','refresh_state':{'again':1,'good':1}}");
    fixture_put(f, A "#/route", GOOD);
    write_within(f, "map.xml", 10, 1000);
    assert_string_equal(scratch_read("map.xml", &f->text), URLSET(URL(A "missed")));
    free(missed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SQLITE(a_sitemap_at_its_limits_is_one_file),
        ON_SQLITE(one_byte_more_makes_it_an_index),
        ON_SQLITE(each_origin_has_an_index_of_its_own_parts),
        ON_SQLITE(the_protocols_limit_is_fifty_thousand_urls),
        ON_SQLITE(a_page_that_was_missed_in_an_outage_stays_and_one_that_has_failed_goes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
