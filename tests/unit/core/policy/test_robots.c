#include "tests/unit/support/unit.h"

#include <fnmatch.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/policy/robots.h"
#include "common/core/url/url.h"

#define AGENT STR("trawl/1.0 (+https://a.test/bot)")
#define ANYONE "User-agent: *\n"

static bool allows(const char *text, const char *target)
{
    struct robots *robots = robots_parse(str_of(text), AGENT);
    bool allowed = robots_check(robots, str_of(target)).allowed;
    robots_free(robots);
    return allowed;
}

static bool matches(const char *pattern, const char *target)
{
    char *text = mem_printf(ANYONE "Disallow: %s", pattern);
    bool allowed = allows(text, target);
    free(text);
    return !allowed;
}

static int64_t delay_ms(const char *text)
{
    struct robots *robots = robots_parse(str_of(text), AGENT);
    int64_t ms = robots_crawl_delay_ms(robots);
    robots_free(robots);
    return ms;
}

static bool passes_public_case(struct str row)
{
    char *base64 = json_text_dup(json_text_get(row, "robots_b64"));
    char *agent = json_text_dup(json_text_get(row, "agent"));
    char *href = json_text_dup(json_text_get(row, "url"));
    struct buf text = {0};
    struct url url = {0};
    assert_true(text_add_from_base64(&text, str_of(base64)));
    assert_true(url_parse(&url, str_of(href), NULL));
    struct robots *robots = robots_parse(buf_str(&text), str_of(agent));
    bool allowed = robots_check(robots, url_target(&url)).allowed;
    robots_free(robots);
    url_clear(&url);
    buf_clear(&text);
    free(base64);
    free(agent);
    free(href);
    return str_is(json_text_get(row, "allowed"), allowed ? "true" : "false");
}

TEST(every_public_case_passes)
{
    struct buf file = {0};
    size_t cases = 0;
    conformance_read("robots/cases.jsonl", &file);
    for (struct str rest = str_trim(buf_str(&file)); rest.ptr; cases++) {
        struct str row = str_cut(&rest, '\n');
        if (!passes_public_case(row)) {
            fail_msg("%.*s", STR_ARG(row));
        }
    }
    print_message("%zu cases\n", cases);
    assert_true(cases > 100);
    buf_clear(&file);
}

TEST(a_byte_order_mark_does_not_hide_the_first_line)
{
    assert_false(allows("\xEF\xBB\xBFUser-agent: *\nDisallow: /x\n", "/x"));
}

TEST(html_and_empty_files_have_no_rules)
{
    assert_true(allows("<html><a href=/z>Home</a></html>", "/z"));
    assert_true(allows("", "/"));
    assert_true(allows(NULL, "/"));
}

TEST(wildcards_reach_into_queries)
{
    const char *text = ANYONE "Disallow: /*sid=\nDisallow: /c/\nAllow: /c/*/n=*/$\n";
    assert_false(allows(text, "/?sid=1"));
    assert_true(allows(text, "/c/k/n=2/"));
    assert_false(allows(text, "/c/k/n=2/x"));
}

TEST(only_a_final_dollar_is_an_anchor)
{
    assert_true(matches("/a$b", "/a$bc"));
    assert_false(matches("/a$b", "/a"));
    assert_true(matches("/*a$", "/aXa"));
    assert_true(matches("/a*$", "/a"));
    assert_false(matches("/a*a$", "/a"));
}

TEST(spellings_of_one_path_match_each_other)
{
    assert_true(matches("/%7Ejo", "/~jo"));
    assert_true(matches("/~jo", "/%7ejo"));
    assert_true(matches("/caf\xC3\xA9", "/caf%c3%a9"));
    assert_true(matches("/a b", "/a%20b"));
    assert_true(matches("/?q='", "/?q=%27"));
    assert_true(matches("/*f[", "/?f%5B0%5D=1"));
    assert_true(matches("/wiki/Special:", "/wiki/Special%3ASearch"));
    assert_true(matches("/p?u=https://b.test", "/p?u=https%3A%2F%2Fb.test"));
    assert_true(matches("/*?*u=https%3A%2F%2Fb.test", "/p?u=https://b.test"));
    assert_true(matches("/*%2F", "/p?u=%2f"));
    assert_true(matches("/*%", "/a%20b"));
}

TEST(an_escaped_delimiter_is_not_the_delimiter)
{
    assert_true(matches("/a-%2A.html", "/a-*.html"));
    assert_false(matches("/a-%2A.html", "/a-b.html"));
    assert_true(matches("/a-%24", "/a-$b"));
    assert_false(matches("/a/b", "/a%2Fb"));
    assert_false(matches("/*%2F", "/a/b"));
    assert_false(matches("/*?", "/a%3Fb"));
    assert_false(matches("/a%0Ab", "/axb"));
}

TEST(robots_txt_itself_is_always_allowed)
{
    assert_false(matches("/", "/robots.txt"));
    assert_true(matches("/", "/robots.txt.bak"));
}

TEST(the_first_product_token_picks_every_group_that_names_it)
{
    const char *text =
        ANYONE "Disallow: /a\nUser-agent: TRAWL/9\nDisallow: /b\n"
               "User-agent: trawler\nUser-agent: trawl2\nDisallow: /c\n"
               "User-agent: trawl\nUser-agent: x\nDisallow: /d\n" ANYONE "Disallow: /e";
    assert_true(allows(text, "/a"));
    assert_false(allows(text, "/b"));
    assert_true(allows(text, "/c"));
    assert_false(allows(text, "/d"));
    assert_true(allows(text, "/e"));
}

TEST(a_named_group_without_rules_allows_everything)
{
    assert_true(allows(ANYONE "Disallow: /\nUser-agent: trawl\n", "/a"));
    assert_true(allows("User-agent: trawl\nDisallow:\n" ANYONE "Disallow: /\n", "/a"));
}

TEST(other_lines_do_not_end_a_group)
{
    assert_false(allows(ANYONE "Sitemap: /s\nCrawl-delay: 1\n\nUser-agent: x\nDisallow: /", "/a"));
}

TEST(common_slips_are_forgiven_but_prose_is_not_a_rule)
{
    assert_false(allows("  User agent : *\n\tDissallow\t:/a  # old", "/a"));
    assert_false(allows("user-agent *\ndisallow /a:b", "/a:b"));
    assert_true(allows(ANYONE "Disallow * of these\nDisallowed: /\nDisallow/", "/%20of%20these"));
}

TEST(the_verdict_names_the_deciding_line)
{
    struct robots *robots = robots_parse(
        STR("User-agent: *\r\n\rDisallow: /a # why\n allow:/a/b\nDisallow: /a"), AGENT);
    struct robots_verdict verdict = robots_check(robots, STR("/a/c"));
    assert_int_equal(verdict.line, 3);
    assert_str(verdict.rule, "Disallow: /a");
    verdict = robots_check(robots, STR("/a/b"));
    assert_true(verdict.allowed);
    assert_int_equal(verdict.line, 4);
    assert_str(verdict.rule, "allow:/a/b");
    verdict = robots_check(robots, STR("/b"));
    assert_int_equal(verdict.line, 0);
    assert_null(verdict.rule.ptr);
    robots_free(robots);
}

TEST(crawl_delay_takes_fractions_and_is_capped_at_a_day)
{
    assert_int_equal(delay_ms(ANYONE "Crawl-delay: 0.1"), 100);
    assert_int_equal(delay_ms(ANYONE "Crawl-delay: 1.5"), 1500);
    assert_int_equal(delay_ms(ANYONE "Crawl-delay: 1,5"), 1500);
    assert_int_equal(delay_ms(ANYONE "Crawl-delay: .25"), 250);
    assert_int_equal(delay_ms(ANYONE "Crawl-delay: 0.00001"), 1);
    assert_int_equal(delay_ms(ANYONE "Crawl-delay: 2.00000"), 2000);
    assert_int_equal(delay_ms(ANYONE "crawl-delay: 10 seconds"), 10000);
    assert_int_equal(delay_ms(ANYONE "Crawl-delay: 99999999999999999999999"), 86400000);
    assert_int_equal(delay_ms(ANYONE "Crawl-delay: -5\nCrawl-delay: inf\nCrawl-delay:"), 0);
}

TEST(crawl_delay_is_that_of_the_agents_own_group)
{
    assert_int_equal(delay_ms("Crawl-delay: 9\n" ANYONE), 0);
    assert_int_equal(delay_ms(ANYONE "Crawl-delay: 9\nUser-agent: trawl\nDisallow: /a"), 0);
    assert_int_equal(delay_ms(ANYONE "Crawl-delay: 1\nUser-agent: x\nCrawl-delay: 9"), 1000);
    assert_int_equal(delay_ms("User-agent: trawl\nCrawl-delay: 2\n" ANYONE "Crawl-delay: 9"), 2000);
    assert_int_equal(delay_ms(ANYONE "Allow: /\nCrawl-delay: 3\n" ANYONE "Crawl-delay: 2"), 3000);
}

TEST(sitemaps_belong_to_no_group)
{
    struct robots *robots = robots_parse(STR("Sitemap: http://a.test/1.xml\n" ANYONE "Disallow: /\n"
                                             "User-agent: x\nSitemap:\nsitemap : /2.xml # new\n"
                                             "User-agent: trawl"),
                                         AGENT);
    assert_int_equal(robots_sitemap_count(robots), 2);
    assert_str(robots_sitemap(robots, 0), "http://a.test/1.xml");
    assert_str(robots_sitemap(robots, 1), "/2.xml");
    robots_free(robots);
}

static void pad_to(struct buf *text, char c, size_t len)
{
    while (text->len < len) {
        buf_add_char(text, c);
    }
}

TEST(a_line_that_the_size_limit_cuts_is_dropped)
{
    struct buf text = {0};
    buf_add_text(&text, ANYONE);
    pad_to(&text, '#', ROBOTS_MAX_BYTES - strlen("\nDisallow: /a\nAllow: /a"));
    buf_add_text(&text, "\nDisallow: /a\nAllow: /a/b\nDisallow: /c\n");
    assert_false(allows(buf_text(&text), "/a/b"));
    assert_true(allows(buf_text(&text), "/c"));
    buf_truncate(&text, ROBOTS_MAX_BYTES);
    assert_false(allows(buf_text(&text), "/a/b"));
    buf_clear(&text);
}

TEST(a_full_file_of_wildcards_is_matched_against_a_long_url_in_bounded_memory)
{
    struct buf text = {0}, target = {0};
    buf_add_text(&text, ANYONE "Disallow: /*a$\n");
    for (int i = 0; text.len < ROBOTS_MAX_BYTES; i++) {
        buf_printf(&text, "Allow: /*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*%d\n", i);
    }
    buf_add_char(&target, '/');
    pad_to(&target, 'a', 8192);
    struct robots *robots = robots_parse(buf_str(&text), AGENT);
    assert_int_equal(robots_check(robots, buf_str(&target)).line, 2);
    assert_in_range(robots_memory(robots), ROBOTS_MAX_BYTES, 8 * ROBOTS_MAX_BYTES);
    robots_free(robots);
    buf_clear(&text);
    buf_clear(&target);
}

/* The pattern is the target with stretches left to wildcards, and now and then a wrong letter. */
static void make_near_match(uint64_t *seed, struct buf *pattern, struct buf *target)
{
    for (size_t pieces = 1 + seeded_below(seed, 4); pieces > 0; pieces--) {
        bool is_wild = seeded_below(seed, 2);
        buf_add_text(pattern, is_wild ? "*" : "");
        for (size_t len = seeded_below(seed, 90); len > 0; len--) {
            char c = "aaab"[seeded_below(seed, 4)];
            buf_add_char(target, c);
            if (!is_wild) {
                buf_add_char(pattern, (char)(seeded_below(seed, 60) ? c : 'b'));
            }
        }
    }
}

TEST(matching_agrees_with_fnmatch)
{
    uint64_t seed = 1;
    size_t matched = 0;
    for (int i = 0; i < 3000; i++) {
        struct buf pattern = {0}, target = {0};
        buf_add_char(&pattern, '/');
        buf_add_char(&target, '/');
        make_near_match(&seed, &pattern, &target);
        bool anchored = seeded_below(&seed, 2);
        char *glob = mem_printf("%s%s", pattern.ptr, anchored ? "" : "*");
        bool expected = fnmatch(glob, target.ptr, 0) == 0;
        buf_add_text(&pattern, anchored ? "$" : "");
        assert_int_equal(matches(pattern.ptr, target.ptr), expected);
        matched += expected;
        free(glob);
        buf_clear(&pattern);
        buf_clear(&target);
    }
    assert_in_range(matched, 500, 2500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_public_case_passes),
        cmocka_unit_test(a_byte_order_mark_does_not_hide_the_first_line),
        cmocka_unit_test(html_and_empty_files_have_no_rules),
        cmocka_unit_test(wildcards_reach_into_queries),
        cmocka_unit_test(only_a_final_dollar_is_an_anchor),
        cmocka_unit_test(spellings_of_one_path_match_each_other),
        cmocka_unit_test(an_escaped_delimiter_is_not_the_delimiter),
        cmocka_unit_test(robots_txt_itself_is_always_allowed),
        cmocka_unit_test(the_first_product_token_picks_every_group_that_names_it),
        cmocka_unit_test(a_named_group_without_rules_allows_everything),
        cmocka_unit_test(other_lines_do_not_end_a_group),
        cmocka_unit_test(common_slips_are_forgiven_but_prose_is_not_a_rule),
        cmocka_unit_test(the_verdict_names_the_deciding_line),
        cmocka_unit_test(crawl_delay_takes_fractions_and_is_capped_at_a_day),
        cmocka_unit_test(crawl_delay_is_that_of_the_agents_own_group),
        cmocka_unit_test(sitemaps_belong_to_no_group),
        cmocka_unit_test(a_line_that_the_size_limit_cuts_is_dropped),
        cmocka_unit_test(a_full_file_of_wildcards_is_matched_against_a_long_url_in_bounded_memory),
        cmocka_unit_test(matching_agrees_with_fnmatch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
