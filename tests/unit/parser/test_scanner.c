#include "common/core/base/mem.h"
#include "parser/html/directive.h"
#include "tests/unit/support/packing.h"
#include "tests/unit/support/scan_compare.h"
#include "tests/unit/support/unit.h"

/* One scan serves every test, as it serves every page. */
static struct scanner scanner;
static struct buf page;
static struct buf summary;

/* The links between bars, with '*' before an asset and '!' before a nofollow link. */
static const char *links_of(struct str html, bool assets)
{
    assert_true(fast_paths_agree(html, assets));
    scanner_read(&scanner, html, assets, STR("trawl"));
    buf_truncate(&summary, 0);
    for (size_t i = 0; i < scanner.count; i++) {
        buf_printf(&summary, "%s%s%s%.*s", i ? "|" : "",
                   scanner.links[i].kind == LINK_ASSET ? "*" : "",
                   scanner.links[i].nofollow ? "!" : "", STR_ARG(scanner.links[i].href));
    }
    return buf_text(&summary);
}

#define assert_links(html, expected) assert_string_equal(links_of(STR(html), false), expected)
#define assert_assets(html, expected) assert_string_equal(links_of(STR(html), true), expected)
#define assert_title(html, expected)                                                               \
    do {                                                                                           \
        links_of(STR(html), false);                                                                \
        assert_str(scanner.title, expected);                                                       \
    } while (0)
#define assert_refresh(content, expected)                                                          \
    assert_links("<meta content=\"" content "\" http-equiv=Refresh>", expected)

TEST(page_links_come_in_page_order)
{
    assert_links("<A HREF=1><area href='2'><frame src=\"3\"><iframe src=4></iframe>", "1|2|3|4");
    assert_links("<a\nhref\t=\f1\r><a/href=2><a x=''href=3/><a href=4 href=5>", "1|2|3/|4");
    assert_links("<a name=x><abbr href=1></a href=2><a data-href=3><iframe src=''>", "");
    assert_links("<a href=1><a href><a href=2", "1|");
    assert_links("<a a b c d e f g h i j k l m n o p q r s href=1 href=2 rel=nofollow>", "!1");
}

TEST(the_first_base_with_an_href_is_reported)
{
    assert_links("<base target=x><base href=\" /sh&#111;p/\"><base href=/no><a href=i&lt;>", "i<");
    assert_str(scanner.base, "/shop/");
    assert_links("<a href=item>", "item");
    assert_null(scanner.base.ptr);
}

TEST(references_are_decoded_by_the_rules_for_attributes)
{
    assert_links("<a href=\"/caf&eacute;?a=1&amp;b=2&#38;c=3&copy=4\">",
                 "/café?a=1&b=2&c=3&copy=4");
    assert_links("<a href='?a&region=1&notit;&amp&copy'>", "?a&region=1&notit;&©");
    assert_links("<a href='&#x80;&#0;&#xD800;&#99999999999;&#;\0'>", "€���&#;�");
    assert_links("<a href=\" \nhttp://a.test/x\ty\n \">", "http://a.test/x\ty");
}

TEST(markup_in_comments_and_values_is_not_markup)
{
    assert_links("<!-- > <a href=0> --><a href=1><!--><a href=2><!---><a href=3>", "1|2|3");
    assert_links("<!--x--!><a href=1><!--!><a href=0>-- ><a href=0>", "1");
    assert_links("<?php <a href=0> ?><![CDATA[><a href=1>]]></ <a href=0>", "1");
    assert_links("<p title='> <a href=0>'><p t= \"><a href=0>\"><p <a href=0><a href=1>", "1");
    assert_links("<p t=x\"><a href=1>\" a < b = ' <a href=2>", "1|2");
}

TEST(raw_text_holds_no_links)
{
    assert_links("<style></styles><a href=0></STYLE\n><a href=1>", "1");
    assert_links("<textarea><!--<a href=0></textarea><xmp><a href=0></xmp><a href=1>", "1");
    assert_links("<iframe><a href=0></iframe><noembed><a href=0></noembed><a href=1>", "1");
    assert_links("<noframes><a href=0></noframes><plaintext></plaintext><a href=0>", "");
    assert_links("<script/><a href=0></script x='><a href=0>'><a href=1>", "1");
}

TEST(scripts_end_where_their_escapes_allow)
{
    assert_links("<script><!-- </script><a href=1>", "1");
    assert_links("<script><!--<script></script><a href=0></script><a href=1>", "1");
    assert_links("<script><!--<script>--></script><a href=1>", "1");
    assert_links("<script><!--><script></script><a href=1>", "1");
    assert_links("<script><!--<scripts></script><a href=1>", "1");
    assert_links("<script><!--<script><!--</script><a href=0>", "");
}

TEST(the_title_is_the_first_one_decoded_and_collapsed)
{
    assert_title("<title>\n a &amp;\t<b> &copy2 </title><title>no</title>", "a & <b> ©2");
    assert_title("<title></title><title>no</title>", "");
    assert_title("<TITLE>open <a href=0>", "open <a href=0>");
    assert_links("<h1>none</h1>", "");
    assert_null(scanner.title.ptr);
}

TEST(a_long_title_is_cut_between_characters)
{
    buf_truncate(&page, 0);
    buf_add_text(&page, "<title>");
    add_repeated(&page, STR("€"), 10000);
    links_of(buf_str(&page), false);
    assert_int_equal(scanner.title.len, SCANNER_MAX_TITLE_BYTES / 3 * 3);
}

TEST(svg_and_math_follow_their_own_rules)
{
    assert_title("<svg><svg></svg><title>icon</title></svg><title>page</title>", "page");
    assert_title("<math><title>no</title></math><svg/><title>page</title>", "page");
    assert_title("<div><svg><path></div><title>page</title>", "page");
    assert_title("<svg><p><title>page</title>", "page");
    assert_links("<svg><style/><script/><title/><a xlink:href=1></a></svg><a href=2>", "1|2");
    assert_links("<svg><desc><p><![CDATA[><a href=1>]]>", "1");
    assert_links("<svg><![CDATA[> <a href=0>]]><a xlink:href=0 href=1>", "1");
    assert_links(
        "<svg><foreignObject><p><style><a href=0></style></foreignObject><style/><a href=1>", "1");
    assert_links("<math><a href=0><mtext><a href=1></mtext><annotation-xml encoding=text/html>"
                 "<a href=2>",
                 "1|2");
    assert_assets("<svg><image href=1 /><use href=#a /><use xlink:href=2#b />", "*1|*2#b");
}

TEST(a_refresh_is_a_link_in_any_spelling)
{
    assert_refresh("0; URL=\n'/next'", "/next");
    assert_refresh(" 1.5 , url = /a b ", "/a b");
    assert_refresh("0 /next", "/next");
    assert_refresh("0;url=&quot;/a&quot;b", "/a");
    assert_refresh("0;url='/a", "/a");
    assert_refresh("0;urls.html", "urls.html");
    assert_refresh("30", "");
    assert_refresh("0; url=", "");
    assert_refresh("soon;url=/a", "");
    assert_links("<meta name=refresh content='0;url=/a'>", "");
    assert_links("<noscript><meta http-equiv=refresh content=\"0;url=/nojs\"></noscript>"
                 "<a href=/real>",
                 "/nojs|/real");
}

TEST(the_first_valid_refresh_is_the_pages_own)
{
    links_of(STR("<noscript></noscript><meta http-equiv=refresh content=soon>"
                 "<meta http-equiv=refresh content='12.9;url=/a&amp;b'>"
                 "<meta http-equiv=refresh content='0;url=/c&amp;d'>"),
             false);
    assert_str(scanner.refresh.url, "/a&b");
    assert_int_equal(scanner.refresh.delay_s, 12);
    assert_false(scanner.is_refresh_in_noscript);
    assert_links("<meta http-equiv=refresh content=9><meta http-equiv=refresh content=0;/a>", "/a");
    assert_null(scanner.refresh.url.ptr);
    assert_links("<NOSCRIPT><p><meta http-equiv=refresh content=99999999999999999999999;/a>", "/a");
    assert_true(scanner.is_refresh_in_noscript);
    assert_true(scanner.refresh.delay_s >= INT32_MAX);
}

TEST(a_link_element_leads_to_a_page_only_as_next_previous_or_translation)
{
    assert_links(
        "<link rel=next href=1><LINK href=2 REL='prefetch\tPrev'><link rel=previous href=3>"
        "<link rel=alternate hreflang=de href=4><link rel='next nofollow' href=5>"
        "<link rel=alternate hreflang=x-default type=text/html href=6>",
        "1|2|3|4|!5|6");
    assert_links("<link rel=alternate href=0><link rel=canonical hreflang=de href=0><link href=0>"
                 "<link rel=alternate hreflang=de type=application/rss+xml href=0><link rel=next>"
                 "<link rel=next href=' '><link rel=nextish href=0><link rel=preconnect href=0>",
                 "");
    assert_assets("<link rel='alternate stylesheet' hreflang=de href=1><link rel=next href=2>",
                  "*1|2");
}

TEST(assets_are_reported_only_on_request)
{
#define ASSETS                                                                                     \
    "<img src=1><script src=2></script><link rel='Shortcut ICON' href=3><link rel=help href=0>"    \
    "<link href=4 rel=stylesheet><video src=5 poster=6><source srcset=7><track src=8>"             \
    "<object data=9><input src=0><input type=image src=10><img src=' DATA:,0'><img src=''>"
    assert_assets(ASSETS, "*1|*2|*3|*4|*5|*6|*7|*8|*9|*10");
    assert_links(ASSETS, "");
}

TEST(what_a_pages_own_css_loads_is_an_asset)
{
#define STYLED                                                                                     \
    "<style>@import '1'; a{b:url(\\32 ) url(3&amp;)}</style><p style='b:url(&quot;4&quot;)'>"      \
    "<td background=5><p background=0><img data-src=6><svg><style>a{b:url(7)}</style>"             \
    "<style><![CDATA[ /* < */ a{b:url(8)} ]]></style><g style='fill:url(#0)'>"
    assert_assets(STYLED, "*1|*2|*3&amp;|*4|*5|*6|*7|*8");
    assert_links(STYLED, "");
}

TEST(a_link_that_is_also_embedded_or_framed_says_so)
{
    assert_assets("<a href=1><img src=1><a href=2><iframe src=2></iframe><a href=3>", "1|2|3");
    for (size_t i = 0; i < scanner.count; i++) {
        assert_int_equal(scanner.links[i].is_embedded, i == 0);
        assert_int_equal(scanner.links[i].is_framed, i == 1);
    }
}

TEST(srcset_is_split_between_candidates_only)
{
    assert_assets("<img srcset=\"/w_1,h_2/a.png 1x,/b.png 2x, data:image/gif;base64,AAAA 3x\">",
                  "*/w_1,h_2/a.png|*/b.png");
    assert_assets("<img srcset=',a,, b?x&amp;y (1,2) 3w,\nc&lt;'>", "*a|*b?x&y|*c<");
}

TEST(repeats_merge_into_the_first)
{
    assert_links("<a href=a#1><a href=b><a href=' a '><a href=&#97;#2><a href=#><a href=''>",
                 "a#1|b|#");
    assert_links("<a href=1 rel='ugc NoFollow'><a href=2 rel=nofollow><a href=2><a href=3>"
                 "<a href=3 rel=nofollow><a href=4 rel=nofollower>",
                 "!1|2|3|4");
    assert_assets("<img src=1><a href=1><a href=2><img src=2>", "1|2");
}

static bool page_says_nofollow(const char *html)
{
    links_of(str_of(html), false);
    return scanner.nofollow;
}

TEST(meta_robots_speaks_to_all_or_to_one_agent)
{
    assert_true(page_says_nofollow("<meta content='noindex,NOFOLLOW' name=Robots>"));
    assert_true(page_says_nofollow("<meta name=trawl content=none><meta name=robots content=all>"));
    assert_false(page_says_nofollow("<meta name=otherbot content=nofollow>"));
    assert_false(page_says_nofollow("<meta name=robots content='max-image-preview:none'>"));
}

TEST(robots_directives_may_name_an_agent)
{
    const char *forbidding[] = {
        "nofollow",
        "noindex nofollow",
        "Trawl : none",
        "other: noindex, trawl: noindex, nofollow",
        "max-snippet: 5, nofollow",
        "unavailable_after: Fri, 25 Jun 2027 15:00:00 GMT+01:00, none",
    };
    const char *allowing[] = {"",
                              "noindex, follow",
                              "other: noindex, nofollow",
                              "trawler:none",
                              "max-image-preview: none",
                              ":",
                              "nonetheless"};
    for (size_t i = 0; i < COUNT_OF(forbidding); i++) {
        assert_true(directive_forbids(str_of(forbidding[i]), STR("trawl"), "nofollow"));
    }
    for (size_t i = 0; i < COUNT_OF(allowing); i++) {
        assert_false(directive_forbids(str_of(allowing[i]), STR("trawl"), "nofollow"));
    }
}

TEST(a_million_links_stop_at_the_cap_which_repeats_do_not_use_up)
{
    buf_truncate(&page, 0);
    add_repeated(&page, STR("<a href=0 rel=nofollow>"), SCANNER_MAX_LINKS);
    for (int i = 1; i < 1000000; i++) {
        buf_add(&page, STR("<a href="));
        buf_add_int(&page, i);
        buf_add_char(&page, '>');
    }
    buf_add_text(&page, "<a href=0><title>last</title>");
    scanner_read(&scanner, buf_str(&page), false, STR_NONE);
    assert_int_equal(scanner.count, SCANNER_MAX_LINKS);
    assert_int_equal(scanner.dropped, 1000000 - SCANNER_MAX_LINKS);
    assert_str(scanner.links[SCANNER_MAX_LINKS - 1].href, "49999");
    assert_false(scanner.links[0].nofollow);
    assert_str(scanner.title, "last");
}

TEST(a_link_is_found_after_100000_of_anything)
{
    static const char *const shapes[][3] = {
        {"", "<div>", ""},
        {"", "<svg><desc>", ""},
        {"<a", " x=y", ">"},
        {"<p t='", "<a >", "'>"},
        {"<!--", "->", "-->"},
        {"<script><!--", "<-", "</script>"},
        {"<title>", "&no", "</title>"},
        {"", "='<a", "'>"},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        buf_truncate(&page, 0);
        buf_add_text(&page, shapes[i][0]);
        add_repeated(&page, str_of(shapes[i][1]), 100000);
        buf_printf(&page, "%s<a href=1>", shapes[i][2]);
        scanner_read(&scanner, buf_str(&page), true, STR_NONE);
        assert_int_equal(scanner.count, 1);
    }
}

TEST(the_fast_paths_agree_with_the_plain_ones_on_tag_soup)
{
    static const char *const parts[] = {
        "<",         ">",
        "\"",        "'",
        "=",         " ",
        "/",         "<p ",
        "</p>",      "t=\"",
        "t='",       "t= ",
        "<a href=",  "<A\n",
        "<!--",      "-->",
        "<!",        "<?",
        "<script>",  "</script>",
        "<svg>",     "</svg>",
        "<title>",   "</title>",
        "<![CDATA[", "]]>",
        "<img src=", "<link rel=next href=",
        "&amp;",     "<span class=\"n\">some more words</span>",
        ">",
    };
    uint64_t seed = 1;
    for (int round = 0; round < 4000; round++) {
        buf_truncate(&page, 0);
        for (size_t count = seeded_below(&seed, 60); count > 0; count--) {
            buf_add_text(&page, parts[seeded_below(&seed, COUNT_OF(parts))]);
            if (seeded_below(&seed, 4) == 0) {
                buf_printf(&page, "<a href=%zu>", count);
            }
        }
        if (!fast_paths_agree(buf_str(&page), round % 2)) {
            fail_msg("they differ on: %s", buf_text(&page));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(page_links_come_in_page_order),
        cmocka_unit_test(the_first_base_with_an_href_is_reported),
        cmocka_unit_test(references_are_decoded_by_the_rules_for_attributes),
        cmocka_unit_test(markup_in_comments_and_values_is_not_markup),
        cmocka_unit_test(raw_text_holds_no_links),
        cmocka_unit_test(scripts_end_where_their_escapes_allow),
        cmocka_unit_test(the_title_is_the_first_one_decoded_and_collapsed),
        cmocka_unit_test(a_long_title_is_cut_between_characters),
        cmocka_unit_test(svg_and_math_follow_their_own_rules),
        cmocka_unit_test(a_refresh_is_a_link_in_any_spelling),
        cmocka_unit_test(the_first_valid_refresh_is_the_pages_own),
        cmocka_unit_test(a_link_element_leads_to_a_page_only_as_next_previous_or_translation),
        cmocka_unit_test(assets_are_reported_only_on_request),
        cmocka_unit_test(what_a_pages_own_css_loads_is_an_asset),
        cmocka_unit_test(a_link_that_is_also_embedded_or_framed_says_so),
        cmocka_unit_test(srcset_is_split_between_candidates_only),
        cmocka_unit_test(repeats_merge_into_the_first),
        cmocka_unit_test(meta_robots_speaks_to_all_or_to_one_agent),
        cmocka_unit_test(robots_directives_may_name_an_agent),
        cmocka_unit_test(a_million_links_stop_at_the_cap_which_repeats_do_not_use_up),
        cmocka_unit_test(a_link_is_found_after_100000_of_anything),
        cmocka_unit_test(the_fast_paths_agree_with_the_plain_ones_on_tag_soup),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    scanner_clear(&scanner);
    buf_clear(&page);
    buf_clear(&summary);
    return failed;
}
