#include <jansson.h>

#include "common/core/base/mem.h"
#include "parser/dom/dom.h"
#include "parser/fields/fields.h"
#include "tests/unit/support/unit.h"

#define PAGE_URL "http://a.test/shop/p?n=1"
#define LISTING                                                                                    \
    "<h1>Lamps</h1><div><ul><li data-id=1><a href=a>A</a><b>$ 1.50</b>"                            \
    "<li data-id=2><a href=b#x>B</a><div><b>ask</b></div></ul></div>"                              \
    "<p class=pages><a href='?n=2'>2</a><a href=mailto:x@a.test>m</a></p>"

/* So that JSON can be written here without backslashes. */
static char *with_double_quotes(const char *text)
{
    char *copy = mem_strdup(text);
    for (char *c = copy; c && (c = strchr(c, '`'));) {
        *c = '"';
    }
    return copy;
}

static void assert_json(const struct buf *actual, const char *expected)
{
    char *json = with_double_quotes(expected);
    assert_string_equal(buf_text(actual), json);
    free(json);
}

static struct fields *try_compile(const char *spec, const char *rules, struct error *err)
{
    char *json = with_double_quotes(rules);
    struct fields *fields = fields_new(&spec, spec ? 1 : 0, str_of(json), err);
    free(json);
    return fields;
}

static struct fields *compile(const char *spec, const char *rules)
{
    struct error err;
    struct fields *fields = try_compile(spec, rules, &err);
    if (!fields) {
        fail_msg("%s", err.text);
    }
    return fields;
}

/* `body` is HTML if it starts with a tag, and otherwise JSON. */
static void extract(struct fields *fields, const char *body, struct fields_result *result)
{
    struct url url = {0};
    assert_true(url_parse(&url, STR(PAGE_URL), NULL));
    char *text = with_double_quotes(body);
    struct fields_page page = {.url = &url, .base = &url};
    page.dom = *text == '<' ? dom_parse(str_of(text)) : NULL;
    page.json = page.dom ? STR_NONE : str_of(text);
    fields_extract(fields, &page, result);
    dom_free(page.dom);
    free(text);
    url_clear(&url);
}

static struct fields_result run(const char *spec, const char *rules, const char *body)
{
    struct fields *fields = compile(spec, rules);
    struct fields_result result = {0};
    extract(fields, body, &result);
    fields_free(fields);
    return result;
}

static void expect_values(const char *body, const char *const (*examples)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct fields_result result = run(examples[i][0], NULL, body);
        assert_json(&result.fields, examples[i][1]);
        fields_result_clear(&result);
    }
}

TEST(a_field_is_the_first_match_or_all_of_them)
{
    static const char *const examples[][2] = {
        {"v=a", "{`v`:`A`}"},
        {" my name [] = li a ", "{`my name`:[`A`,`B`]}"},
        {"v=h2", "{`v`:null}"},
        {"v[]=h2", "{`v`:[]}"},
        {"v[]=a@href", "{`v`:[`http://a.test/shop/a`,`http://a.test/shop/b#x`,"
                       "`http://a.test/shop/p?n=2`,`mailto:x@a.test`]}"},
        {"v=xpath://li[2]/a/@href", "{`v`:`http://a.test/shop/b#x`}"},
        {"v[]=xpath://b/text() | //h1", "{`v`:[`Lamps`,`$ 1.50`,`ask`]}"},
        {"v=xpath:count(//li)", "{`v`:2}"},
        {"v=xpath:number(//h1)", "{`v`:null}"},
        {"v=xpath:boolean(//h2)", "{`v`:false}"},
        {"v=xpath:substring-after(//b, '$')", "{`v`:`1.50`}"},
        {"v=json:a", ""},
    };
    expect_values(LISTING, examples, COUNT_OF(examples));
}

TEST(text_is_what_a_reader_sees)
{
    static const char *const examples[][2] = {
        {"v=div", "{`v`:`one two three four \\`5\\``}"},
        {"v=script", "{`v`:`x = 1`}"},
        {"v=img@src", "{`v`:``}"},
    };
    expect_values("<div>\n o<b>ne</b>\t<!-- c -->two<br>three<p>four</p>`5` <img src=''>"
                  "<script>x = 1</script><style>p {}</style></div>",
                  examples, COUNT_OF(examples));
}

TEST(links_resolve_against_the_base_in_the_pages_encoding)
{
    struct url url = {0};
    struct url base = {0};
    assert_true(url_parse(&url, STR(PAGE_URL), NULL) && url_parse(&base, STR("/b/"), &url));
    struct fields_page page = {&url, &base, "CP1252", dom_parse(STR("<a href='x?\u00E9'>")), {0}};
    struct fields *fields = compile("v=a@href", NULL);
    struct fields_result result = {0};
    fields_extract(fields, &page, &result);
    assert_json(&result.fields, "{`v`:`http://a.test/b/x?%E9`}");
    fields_result_clear(&result);
    fields_free(fields);
    dom_free(page.dom);
    url_clear(&url);
    url_clear(&base);
}

TEST(json_paths_give_values_as_they_were_written)
{
    static const char *const examples[][2] = {
        {"v=json:a.b[0].c", "{`v`:19.90}"},
        {"v=json:$.a.b[-1].c", "{`v`:12345678901234567890}"},
        {"v[]=json:a.b[*].c", "{`v`:[19.90,12345678901234567890]}"},
        {"v=json:a.b[1]", "{`v`:{`c`:null}}"},
        {"v=json:a.b[3]", "{`v`:null}"},
        {"v=json:a[0]", "{`v`:null}"},
        {"v=json:$['x.y']", "{`v`:[` s `,true]}"},
        {"v[]=json:['x.y']", "{`v`:[` s `,true]}"},
        {"v=json:\u00E9", "{`v`:`a/b`}"},
        {"v[]=json:$ref.*", "{`v`:[1,2]}"},
        {"v=json:bad", "{`v`:null}"},
        {"v=json:cut", "{`v`:null}"},
        {"v=h1", ""},
    };
    expect_values("{`a`: {`b`: [{`c`: 19.90}, {`c`: null}, {`c`: 12345678901234567890}]},"
                  " `x.y`: [ ` s `, true ], `\\u00e9`: `a\\/b`, `$ref`: {`p`: 1, `q`: 2},"
                  " `bad`: NaN, `cut`: 12",
                  examples, COUNT_OF(examples));
}

TEST(a_nul_in_json_never_reaches_the_record)
{
    struct url url = {0};
    assert_true(url_parse(&url, STR(PAGE_URL), NULL));
    struct fields *fields = compile("v[]=json:$", NULL);
    struct fields_result result = {0};
    fields_extract(fields, &(struct fields_page){.url = &url, .json = STR("[1\0,2]")}, &result);
    assert_json(&result.fields, "{`v`:[2]}");
    fields_result_clear(&result);
    fields_free(fields);
    url_clear(&url);
}

TEST(items_have_fields_of_their_own)
{
    struct fields_result result =
        run("title=h1",
            "[{`items`: {`select`: `li`, `fields`: {`id`: `@data-id`, `name`: `> a`, `in`: `div b`,"
            " `price`: {`select`: `xpath:.//b`, `regex`: `([0-9.]+)`}}}}]",
            LISTING);
    assert_json(&result.fields, "{`title`:`Lamps`}");
    assert_json(&result.items, "[{`id`:`1`,`name`:`A`,`in`:null,`price`:`1.50`},"
                               "{`id`:`2`,`name`:`B`,`in`:`ask`,`price`:null}]");
    assert_str(buf_str(&result.empty), "in\nprice\n");
    assert_str(buf_str(&result.tried), "title\nid\nname\nin\nprice\nid\nname\nin\nprice\nitems\n");
    assert_false(result.limits_links);
    fields_result_clear(&result);
}

TEST(later_rules_override_and_a_regex_picks_among_matches)
{
    struct fields_result result =
        run("a=h1",
            "[{`url`: `/shop/`, `fields`: {`a`: {`select`: `b`, `regex`: `[a-z]+`}}},"
            " {`url`: `/blog/`, `fields`: {`a`: `p`}},"
            " {`fields`: {`b`: {`select`: `li a`, `all`: `Yes`}}}]",
            LISTING);
    assert_json(&result.fields, "{`a`:`ask`,`b`:[`A`,`B`]}");
    fields_result_clear(&result);
}

TEST(follow_limits_links_and_a_result_is_reusable)
{
    struct fields *fields =
        compile(NULL, "[{`follow`: [`.pages`, `li a`, `li@data-id`]},"
                      " {`follow`: `json:next`, `items`: {`select`: `json:rows`,"
                      " `fields`: {`n`: `json:n`}}}]");
    struct fields_result result = {0};
    extract(fields, LISTING, &result);
    assert_true(result.limits_links);
    assert_str(buf_str(&result.links), "http://a.test/shop/p?n=2\nhttp://a.test/shop/a\n"
                                       "http://a.test/shop/b\nhttp://a.test/shop/1\n"
                                       "http://a.test/shop/2\n");
    extract(fields, "{`rows`: [{`n`: 1}, {}], `next`: [`\\/2`, 7, null]}", &result);
    assert_json(&result.items, "[{`n`:1},{`n`:null}]");
    assert_str(buf_str(&result.links), "http://a.test/2\n");
    extract(fields, "{}", &result);
    assert_true(result.limits_links);
    assert_int_equal(result.items.len + result.links.len, 0);
    assert_str(buf_str(&result.empty), "items\n");
    fields_result_clear(&result);
    fields_free(fields);
}

TEST(only_pages_with_something_to_extract_need_a_tree)
{
    struct fields *fields = compile(NULL, "[{`url`: `/p/`, `fields`: {`a`: `h1`}},"
                                          " {`url`: `/api/`, `follow`: `json:next`},"
                                          " {`url`: `/leaf/`, `follow`: []}]");
    assert_true(fields_apply_to(fields, STR("http://a.test/p/1"), false));
    assert_false(fields_apply_to(fields, STR("http://a.test/p/1"), true));
    assert_true(fields_apply_to(fields, STR("http://a.test/api/"), true));
    assert_true(fields_apply_to(fields, STR("http://a.test/leaf/"), false));
    assert_false(fields_apply_to(fields, STR("http://a.test/"), false));
    fields_free(fields);
}

TEST(a_bad_setting_or_rule_is_refused_with_its_place)
{
    static const char *const examples[][3] = {
        {"h1", NULL, "field \"h1\": expected NAME=SELECTOR"},
        {"a[rel=next]", NULL, "expected a name"},
        {"=h1", NULL, "expected a name"},
        {"a=\xFF", NULL, "not UTF-8"},
        {NULL, "{`url`: `x`}", "rules: expected a list"},
        {NULL, "[`h1`]", "rule 1: expected a mapping"},
        {NULL, "[{`url`: `x`}]", "no fields, items, follow, next or content"},
        {NULL, "[{`follow`: `a`}, {`feilds`: {}}]", "rule 2: unknown key \"feilds\"; did you mean"},
        {NULL, "[{`url`: `(`, `follow`: `a`}]", "rule 1: url: "},
        {NULL, "[{`follow`: [`a`, `b[`]}]", "rule 1: follow 2: at character 3"},
        {NULL, "[{`fields`: [`a=b`]}]", "expected a mapping of names"},
        {NULL, "[{`fields`: {`a`: [`x=y`]}}]", "single quotes"},
        {NULL, "[{`fields`: {`a`: `b`, `a[]`: `b`}}]", "given twice"},
        {NULL, "[{`fields`: {`a`: {`selector`: `b`}}}]", "did you mean \"select\""},
        {NULL, "[{`fields`: {`a`: {`select`: `b`, `all`: `2`}}}]", "expected true or false"},
        {NULL, "[{`items`: {`select`: `li`}}]", "rule 1: items: fields: expected"},
        {NULL, "[{`items`: {`select`: `json:a`, `fields`: {`b`: `c`}}}]", "must be json:"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct error err;
        assert_null(try_compile(examples[i][0], examples[i][1], &err));
        assert_contains(err.text, examples[i][2]);
    }
}

static void expect_cut_short(const char *spec, int limit_ms, const char *piece, size_t count)
{
    struct buf html = {0};
    for (size_t i = 0; i < count; i++) {
        buf_add_text(&html, piece);
    }
    struct fields *fields = compile(spec, NULL);
    struct fields_result result = {0};
    fields_set_time_limit(fields, limit_ms);
    extract(fields, buf_text(&html), &result);
    assert_true(result.cut_short);
    assert_in_range(result.fields.len, 1, FIELDS_MAX_OUTPUT_BYTES + 2);
    json_t *json = json_loads(buf_text(&result.fields), 0, NULL);
    assert_non_null(json_object_get(json, "v"));

    fields_set_time_limit(fields, FIELDS_TIME_LIMIT_MS);
    extract(fields, LISTING, &result);
    assert_false(result.cut_short);
    json_decref(json);
    fields_result_clear(&result);
    fields_free(fields);
    buf_clear(&html);
}

TEST(endless_work_is_cut_short_and_the_next_page_is_unharmed)
{
    expect_cut_short("v=p:has(~ p ~ p ~ p ~ p ~ b)", 20, "<p>x</p>", 2000);
    expect_cut_short("v=xpath://p[//p[//p[//p[//b]]]]", 20, "<p>x</p>", 2000);
}

TEST(output_and_the_size_of_a_page_under_xpath_are_capped)
{
    char *piece = mem_printf("<div>%02000d", 0);
    expect_cut_short("v[]=div", 60000, piece, 100);
    free(piece);
    expect_cut_short("v=xpath://b", 60000, "<br a b c d e f g h i>", 6000);
    expect_cut_short("v=xpath://b", 60000, "<!-- -->", 1001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_field_is_the_first_match_or_all_of_them),
        cmocka_unit_test(text_is_what_a_reader_sees),
        cmocka_unit_test(links_resolve_against_the_base_in_the_pages_encoding),
        cmocka_unit_test(json_paths_give_values_as_they_were_written),
        cmocka_unit_test(a_nul_in_json_never_reaches_the_record),
        cmocka_unit_test(items_have_fields_of_their_own),
        cmocka_unit_test(later_rules_override_and_a_regex_picks_among_matches),
        cmocka_unit_test(follow_limits_links_and_a_result_is_reusable),
        cmocka_unit_test(only_pages_with_something_to_extract_need_a_tree),
        cmocka_unit_test(a_bad_setting_or_rule_is_refused_with_its_place),
        cmocka_unit_test(endless_work_is_cut_short_and_the_next_page_is_unharmed),
        cmocka_unit_test(output_and_the_size_of_a_page_under_xpath_are_capped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
