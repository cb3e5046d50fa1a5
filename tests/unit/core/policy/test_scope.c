#include "common/core/policy/scope.h"

#include "common/core/base/mem.h"
#include "common/core/settings/setting_edits.h"
#include "tests/unit/support/unit.h"

/* The defaults with one change. */
static struct settings *settings_with(const char *name, const char *value)
{
    struct error err;
    json_t *document = json_object();
    assert_true(setting_edits_add(document, "", str_of(name), str_of(value), &err));
    struct settings *settings = settings_new(document, &err);
    assert_non_null(settings);
    json_decref(document);
    return settings;
}

static struct url url_of(const char *reference)
{
    struct url base = {0};
    struct url url = {0};
    assert_true(url_parse(&base, STR("http://a.example.org/"), NULL));
    assert_true(url_parse(&url, str_of(reference), &base));
    url_clear(&base);
    return url;
}

TEST(each_scope_reaches_further_than_the_one_before)
{
    static const char *const SCOPES[] = {"prefix", "host", "domain", "any"};
    static const struct {
        const char *url;
        size_t first_scope;
    } CASES[] = {
        {"/docs/", 0},
        {"https://www.a.example.org:8443/docs/x", 0},
        {"/docs", 1},
        {"/docsy/", 1},
        {"//b.example.org/docs/", 2},
        {"//wwwa.example.org/docs/", 2},
        {"//a.example.org.b.test/docs/", 3},
        {"//anexample.org/docs/", 3},
    };
    struct url root = url_of("/docs/");
    for (size_t scope = 0; scope < COUNT_OF(SCOPES); scope++) {
        struct settings *settings = settings_with("scope", SCOPES[scope]);
        for (size_t i = 0; i < COUNT_OF(CASES); i++) {
            struct url url = url_of(CASES[i].url);
            assert_int_equal(scope_contains(settings, &root, &url), scope >= CASES[i].first_scope);
            url_clear(&url);
        }
        settings_release(settings);
    }
    url_clear(&root);
}

TEST(a_filter_names_its_reason)
{
    static const char *const CASES[][4] = {
        {"exclude", "old$", "/old", "exclude"},
        {"exclude", "old$", "/older", ""},
        {"include", "/p/", "/q/1", "include"},
        {"include", "/p/", "/p/1", ""},
        {"max-url-length", "23", "/ab", ""},
        {"max-url-length", "23", "/abc", "url_length"},
        {"max-segment-repeats", "3", "/a/b/a/ab/a/?a/a", ""},
        {"max-segment-repeats", "3", "/a/b/a/b/a/b/a", "repeats"},
        {"max-segment-repeats", "3", "/a////", "repeats"},
        {"max-segment-repeats", "1", "/a/a", "repeats"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct settings *settings = settings_with(CASES[i][0], CASES[i][1]);
        struct url url = url_of(CASES[i][2]);
        const char *reason = scope_filter(settings, &url);
        assert_string_equal(reason ? reason : "", CASES[i][3]);
        url_clear(&url);
        settings_release(settings);
    }
}

TEST(a_series_is_of_urls_that_differ_in_their_numbers_or_of_months_and_days)
{
    static const struct {
        const char *a, *b;
        bool same;
    } CASES[] = {
        {"/cal/2027/9", "/cal/2027/10", true},
        {"/?offset=1", "/?offset=-1", true},
        {"/?id=7&page=1", "/?id=7&page=2", true},
        {"/cal/2027/01/", "/cal/2027/01/08/", true},
        {"/day?d=31.01.2027", "/month?m=2&y=2027", true},
        {"/?id=7", "/?id=8", false},
        {"/?productID=7", "/?productID=8", false},
        {"/list/1", "/item/1", false},
        {"/list/1", "/list/1/2", false},
        {"/news/2027/01/", "/news/2027/01/a-story", false},
        {"/news/2027/01/", "/news/2027/01/512", false},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct url a = url_of(CASES[i].a);
        struct url b = url_of(CASES[i].b);
        assert_int_equal(scope_same_series(&a, &b), CASES[i].same);
        assert_int_equal(scope_same_series(&b, &a), CASES[i].same);
        url_clear(&a);
        url_clear(&b);
    }
}

TEST(a_series_ends_by_its_pages_without_other_links_or_by_depth_but_ids_never_do)
{
    static const struct {
        const char *link;
        int64_t series, depth;
        bool fruitful;
        int64_t next;
    } CASES[] = {
        {"/?id=1&p=2", 8, 8, false, 9},    {"/?id=1&p=2", 9, 9, false, -1},
        {"/?id=1&p=2", 9, 199, true, 9},   {"/?id=1&p=2", 0, 200, true, -1},
        {"/about", 9, 199, false, 9},      {"/about", 0, 200, false, -1},
        {"/?id=2&p=1", 9, 5000, false, 9},
    };
    struct settings *settings = settings_with("max-series", "10");
    struct job job = {.url = url_of("/?id=1&p=1")};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct url link = url_of(CASES[i].link);
        job.series = CASES[i].series;
        job.depth = CASES[i].depth;
        struct job next = {.url = link,
                           .depth = job.depth + 1,
                           .series = scope_advance_series(&job, &link, CASES[i].fruitful)};
        assert_int_equal(scope_ends_series(settings, &job.url, &next) ? -1 : next.series,
                         CASES[i].next);
        url_clear(&link);
    }
    url_clear(&job.url);
    settings_release(settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_scope_reaches_further_than_the_one_before),
        cmocka_unit_test(a_filter_names_its_reason),
        cmocka_unit_test(a_series_is_of_urls_that_differ_in_their_numbers_or_of_months_and_days),
        cmocka_unit_test(
            a_series_ends_by_its_pages_without_other_links_or_by_depth_but_ids_never_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
