#include "tests/unit/support/unit.h"

#include "common/core/base/json_text.h"
#include "parser/content/metadata.h"
#include "parser/dom/dom.h"

#define LD(json) "<script type='application/ld+json'>" json "</script>"
#define AUTHOR(html, name) assert_metadata(html, "author", "\"" name "\"")
#define PUBLISHED(html, date) assert_metadata(html, "published", "\"" date "\"")

/* A NULL `key` means the whole object. */
static void assert_metadata(const char *html, const char *key, const char *expected)
{
    struct url base = {0};
    struct buf json = {0};
    assert_true(url_parse(&base, STR("http://a.test/d/p"), NULL));
    xmlDocPtr doc = dom_parse(str_of(html));
    struct conventions_cache cache = {0};
    metadata_write(doc, &base, &cache, &json);
    conventions_cache_clear(&cache);
    assert_str(key ? json_text_get(buf_str(&json), key) : buf_str(&json), expected);
    dom_free(doc);
    buf_clear(&json);
    url_clear(&base);
}

TEST(what_is_absent_is_null_or_empty)
{
    assert_metadata("", NULL,
                    "{\"description\":null,\"canonical\":null,\"language\":null,"
                    "\"author\":null,\"published\":null,\"open_graph\":{},\"json_ld\":[]}");
}

TEST(the_first_description_counts)
{
    assert_metadata("<meta name=Description content=' \"A\" &amp; B '>"
                    "<meta name=description content=C>",
                    "description", "\"\\\"A\\\" & B\"");
}

TEST(the_canonical_url_is_absolute_and_on_the_web)
{
    assert_metadata("<link rel='Canonical x' href=../q>", "canonical", "\"http://a.test/q\"");
    assert_metadata("<link rel=canonical href=javascript:x>", "canonical", "null");
}

TEST(the_root_names_the_language_before_a_meta_element_does)
{
    assert_metadata("<html lang=de><meta http-equiv=Content-Language content=fr>", "language",
                    "\"de\"");
    assert_metadata("<meta http-equiv=Content-Language content=fr>", "language", "\"fr\"");
}

TEST(open_graph_keys_come_once_and_escaped)
{
    assert_metadata("<meta property=og:image content=1><meta property=og:image content=2>"
                    "<meta name='og:\"' content=3>",
                    "open_graph", "{\"image\":\"1\",\"\\\"\":\"3\"}");
}

TEST(valid_json_ld_is_carried_as_written_and_the_rest_is_skipped)
{
    assert_metadata(LD("{\n \"a\": 19.90, \"b\": \"</p> &amp;\"}") LD("{\"a\":1,}") LD("")
                        LD("[ 123456789012345678901 ]") "<script>{}</script>",
                    "json_ld", "[{\"a\":19.90,\"b\":\"</p> &amp;\"},[123456789012345678901]]");
}

TEST(json_ld_that_is_nested_too_deep_is_skipped)
{
    struct buf html = {0};
    buf_add_text(&html, "<script type=application/ld+json>");
    for (int i = 0; i < 2 * (METADATA_MAX_JSON_DEPTH + 1); i++) {
        buf_add_char(&html, i <= METADATA_MAX_JSON_DEPTH ? '[' : ']');
    }
    assert_metadata(html.ptr, "json_ld", "[]");
    buf_clear(&html);
}

TEST(the_author_comes_from_json_ld_before_meta_and_the_page)
{
    AUTHOR(LD("{\"author\":[{\"name\":\"A &amp; B\"},\"Cy\"]}") "<meta name=author content=Di>",
           "A & B, Cy");
    AUTHOR(LD("{\"@graph\":[{\"author\":{\"@id\":\"#a\"}},{\"@id\":\"#a\",\"name\":\"Al\"}]}"),
           "Al");
    AUTHOR("<meta name=Author content='By  Di Ng'><h1>T</h1>By Ed Po", "Di Ng");
    AUTHOR("<meta name=citation_author content=Al><meta name=citation_author content=Bo>",
           "Al, Bo");
}

TEST(a_byline_names_the_author)
{
    AUTHOR("<p itemprop=author><b itemprop=name>Zoë Ng</b>", "Zoë Ng");
    AUTHOR("<h1>T</h1><p>By Ed Po | 4 May 2025", "Ed Po");
    AUTHOR("<h1>T</h1><p>Written by: <a href=/e>Ed Po</a>", "Ed Po");
    AUTHOR("<p class=username>ed_1</p><p class=username>flo</p>", "ed_1");
}

TEST(reviews_comments_teasers_and_addresses_name_no_author)
{
    assert_metadata(
        LD("{\"@type\":\"Review\",\"author\":\"Al\"}") "<meta property=article:author "
                                                       "content=https://a.test/al><h1>T</h1><p>By "
                                                       "the way"
                                                       "<li><h2><a href=/b>B</a></h2><p "
                                                       "class=author>Bo</li>"
                                                       "<div id=comments><p class=author>Cy</div>",
        "author", "null");
}

TEST(a_declared_time_is_kept_in_one_form)
{
    PUBLISHED(LD("{\"datePublished\":\"2025-01-04T10:30:05.123+0100\"}"),
              "2025-01-04T10:30:05+01:00");
    PUBLISHED("<meta property=article:published_time content='2025-01-04 10:30Z'>",
              "2025-01-04T10:30:00Z");
    PUBLISHED("<meta itemprop=datePublished content=2025-01-04T25:00>", "2025-01-04");
    PUBLISHED("<meta name=date content='2025-01-04 10:30 PM'>", "2025-01-04");
}

TEST(a_shown_date_is_read_in_the_language_of_the_page)
{
    PUBLISHED("<html lang=de><h1>T</h1>4. März 2025 · 6 Minuten", "2025-03-04");
    PUBLISHED("<h1>T</h1>Updated <time datetime=2025-06-01>1 June 2025</time><p>May 4, 2024",
              "2024-05-04");
}

TEST(updates_and_days_that_are_not_real_are_no_date)
{
    assert_metadata(
        LD("{\"datePublished\":\"0001-01-01\",\"dateModified\":\"2025-01-04\"}") "<meta name=date "
                                                                                 "content=2025-02-"
                                                                                 "30><h1>T</"
                                                                                 "h1>Last updated "
                                                                                 "May 4, 2025",
        "published", "null");
}

TEST(a_bibliography_gives_no_author_and_no_date)
{
#define WORK "<span class=author>Ada Lamp</span>, <span class=pubdate>May 4, 1998</span>"
    static const char *const PAGES[] = {
        "<h1>Wicks</h1><div class=biblioentry>" WORK "</div>",
        "<h1>Wicks</h1><ol role=doc-bibliography><li>" WORK "</ol>",
        "<h1>Wicks</h1><h2>7. References</h2><h3>Books</h3><p>" WORK,
        "<h1>Bibliography</h1><p>" WORK,
    };
    for (size_t i = 0; i < sizeof PAGES / sizeof *PAGES; i++) {
        assert_metadata(PAGES[i], "author", "null");
        assert_metadata(PAGES[i], "published", "null");
    }
    AUTHOR("<h1>Wicks</h1><h2>Sources</h2><p>" WORK "<h2>End</h2><p class=author>Bob Oil",
           "Bob Oil");
}

TEST(a_name_is_read_over_several_elements)
{
    AUTHOR(
        "<p class=author><span class=firstname>Mary Ann</span> <span class=surname>de Wick</span>",
        "Mary Ann de Wick");
    AUTHOR("<p itemprop=author><i itemprop=givenName>Ada</i><i itemprop=familyName>Lamp</i>",
           "Ada Lamp");
    AUTHOR("<h1>Wicks</h1><p>By <b>Ada</b> <b>Lamp</b> on Monday", "Ada Lamp");
    AUTHOR("<h1>Wicks</h1><p>By Ada <span>Lamp</span>", "Ada Lamp");
    AUTHOR("<p class=byline><a rel=author href=/a><span>Ada</span> Lamp</a> Editor", "Ada Lamp");
}

TEST(what_follows_a_name_is_no_part_of_it)
{
    AUTHOR("<p class=author><b>Ada</b> <span class=role>Editor</span>", "Ada");
    AUTHOR("<p class=author><b>Ada Lamp</b> <span>Editor</span>", "Ada Lamp");
    AUTHOR("<p class=author><a href=/a>Ada</a> <a href=/b>Follow</a>", "Ada");
    AUTHOR("<div class=author><p>Ada</p>Editor</div>", "Ada");
    AUTHOR("<p class=author>Ada<br>Editor", "Ada");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_absent_is_null_or_empty),
        cmocka_unit_test(the_first_description_counts),
        cmocka_unit_test(the_canonical_url_is_absolute_and_on_the_web),
        cmocka_unit_test(the_root_names_the_language_before_a_meta_element_does),
        cmocka_unit_test(open_graph_keys_come_once_and_escaped),
        cmocka_unit_test(valid_json_ld_is_carried_as_written_and_the_rest_is_skipped),
        cmocka_unit_test(json_ld_that_is_nested_too_deep_is_skipped),
        cmocka_unit_test(the_author_comes_from_json_ld_before_meta_and_the_page),
        cmocka_unit_test(a_byline_names_the_author),
        cmocka_unit_test(reviews_comments_teasers_and_addresses_name_no_author),
        cmocka_unit_test(a_declared_time_is_kept_in_one_form),
        cmocka_unit_test(a_shown_date_is_read_in_the_language_of_the_page),
        cmocka_unit_test(updates_and_days_that_are_not_real_are_no_date),
        cmocka_unit_test(a_bibliography_gives_no_author_and_no_date),
        cmocka_unit_test(a_name_is_read_over_several_elements),
        cmocka_unit_test(what_follows_a_name_is_no_part_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
