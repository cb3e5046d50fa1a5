#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "parser/dom/dom.h"
#include "parser/fields/fields.h"
#include "tests/unit/support/unit.h"

/* A selector, and its values with spaces between them. */
struct example {
    const char *selector;
    const char *expected;
};

static char *select_all(xmlDocPtr dom, const char *selector)
{
    struct error err;
    char *spec = mem_printf("v[]=%s", selector);
    struct fields *fields = fields_new((const char *[]){spec}, 1, STR_NONE, &err);
    free(spec);
    if (!fields) {
        return mem_strdup(err.text);
    }
    struct url url = {0};
    struct fields_result result = {0};
    assert_true(url_parse(&url, STR("http://a.test/"), NULL));
    fields_extract(fields, &(struct fields_page){.url = &url, .dom = dom}, &result);
    assert_false(result.cut_short);
    struct buf out = {0};
    struct str values = json_text_get(buf_str(&result.fields), "v");
    for (struct str value; json_text_element(&values, &value);) {
        buf_add_text(&out, out.len ? " " : "");
        assert_true(json_text_unquote(&out, value));
    }
    fields_result_clear(&result);
    url_clear(&url);
    fields_free(fields);
    return buf_take(&out);
}

static void expect_all(const char *html, const struct example *examples, size_t count)
{
    xmlDocPtr dom = dom_parse(str_of(html));
    for (size_t i = 0; i < count; i++) {
        char *actual = select_all(dom, examples[i].selector);
        if (strcmp(actual, examples[i].expected) != 0) {
            fail_msg("%s gave \"%s\", not \"%s\"", examples[i].selector, actual,
                     examples[i].expected);
        }
        free(actual);
    }
    dom_free(dom);
}

#define EXPECT(html, ...)                                                                          \
    do {                                                                                           \
        const struct example examples_[] = {__VA_ARGS__};                                          \
        expect_all(html, examples_, COUNT_OF(examples_));                                          \
    } while (0)

TEST(names_ignore_letter_case_but_classes_and_ids_do_not)
{
    EXPECT("<P ID=Top CLASS='a\tBig'>1</P><p class=big>2</p><my-tag>3</my-tag><b class=ab>4</b>",
           {"P", "1 2"}, {".Big", "1"}, {".big", "2"}, {".a", "1"}, {"p.a.Big#Top", "1"},
           {"#top", ""}, {"MY-TAG", "3"}, {"*.ab", "4"}, {"[ID]", "1"}, {"p:FIRST-CHILD", "1"},
           {"css: b", "4"});
}

TEST(escapes_are_undone)
{
    EXPECT("<p class='md:flex w-1/2 w-[1.5rem]'>1</p><p id=10>2</p><p class=\"it's \u00E9\">3</p>"
           "<p title=\"a'b&quot;c\">4</p>",
           {".md\\:flex", "1"}, {".w-1\\/2", "1"}, {".w-\\[1\\.5rem\\]", "1"}, {"#\\31 0", "2"},
           {"#\\0000310", "2"}, {"#10", "2"}, {".it\\'s", "3"}, {".\\e9", "3"}, {".\u00E9", "3"},
           {"[title='a\\'b\"c']", "4"}, {"[title=\"'] or ['\"]", ""}, {"a\\|p", ""},
           {".md\\:flex\\ w-1\\/2", ""});
}

TEST(every_attribute_operator_works)
{
    EXPECT("<b x=en-GB>1</b><b x='en fr'>2</b><b x=en>3</b><b x>4</b><b type=Text>5</b>",
           {"[x]", "1 2 3 4"}, {"[x=en]", "3"}, {"[ x = 'en fr' ]", "2"}, {"[x~=fr]", "2"},
           {"[x|=en]", "1 3"}, {"[x^=en]", "1 2 3"}, {"[x$=GB]", "1"}, {"[x*='n ']", "2"},
           {"b[x!=en]", "1 2 4 5"}, {"[x='']", "4"}, {"[x^='']", ""}, {"[x$='']", ""},
           {"[x*='']", ""}, {"[x~='']", ""}, {"[x$=long-en-GB]", ""}, {"[x$=gb]", ""},
           {"[x$=gb i]", "1"}, {"[x*='N-g'i]", "1"}, {"[type=text]", "5"}, {"[type=text s]", ""});
}

TEST(combinators_and_groups_give_each_match_once_in_page_order)
{
    EXPECT("<div class=a><div><b>1</b> <i>2</i><b>3</b></div><b>4</b></div><b>5</b>",
           {"div b", "1 3 4"}, {".a>b", "4"}, {"div div b", "1 3"}, {".a > div b", "1 3"},
           {"body > div b", "1 3 4"}, {"b+i", "2"}, {"b + b", ""}, {"b ~ b", "3"},
           {"b ~ i ~ b", "3"}, {"div + b", "4 5"}, {"i , b, div b", "1 2 3 4 5"},
           {":root > * > b", "5"}, {":scope > body > b", "5"});
}

TEST(positions_follow_an_plus_b)
{
    EXPECT("<p><b>1</b> <b>2</b><i>3</i><!-- --><b>4</b><b>5</b><u>6</u></p>",
           {"p > :nth-child(3)", "3"}, {"p > :nth-child(odd)", "1 3 5"},
           {"p > :nth-child( EVEN )", "2 4 6"}, {"p > :nth-child(3n - 1)", "2 5"},
           {"p > :nth-child(n+5)", "5 6"}, {"p > :nth-child(-n+2)", "1 2"},
           {"p > :nth-child(-2n+5)", "1 3 5"}, {"p > :nth-child(+3N)", "3 6"},
           {"p > :nth-child(0n+4)", "4"}, {"p > :nth-child(0)", ""}, {"p > :nth-child(-1)", ""},
           {"p > :nth-child(-n)", ""}, {"p > :nth-last-child(2n)", "1 3 5"},
           {"b:nth-of-type(3)", "4"}, {"p > :nth-of-type(odd)", "1 3 4 6"},
           {"b:nth-last-of-type(2)", "4"}, {"p > :first-child", "1"}, {"p > :last-child", "6"},
           {"p > :first-of-type", "1 3 6"}, {"b:last-of-type", "5"}, {"p > :only-of-type", "3 6"},
           {"b:only-child", ""}, {":only-child > i", "3"});
}

TEST(not_is_and_has_take_lists_and_combinators)
{
    EXPECT("<ul><li id=1 class=a><b><i>x</i></b></li><li id=2><i>y</i></li><li id=3 class=c></li>",
           {"li:not(.a, .c)@id", "2"}, {"li:not(.a + li)@id", "1 3"}, {"li:not(:not(.c))@id", "3"},
           {"li:is(.c, :first-child)@id", "1 3"}, {"li:has(i)@id", "1 2"}, {"li:has(> i)@id", "2"},
           {"li:has(+ .c)@id", "2"}, {"li:has(~ .c)@id", "1 2"},
           {"li:has(> b > i, + .c)@id", "1 2"}, {"li:has(ul i)@id", ""}, {"li:has(+ li i)@id", "1"},
           {"li:not(:has(b))@id", "2 3"}, {"li:has(b) + li@id", "2"}, {"li:empty@id", "3"},
           {"li:contains('y')@id", "2"});
}

TEST(a_table_matches_with_or_without_tbody)
{
    static const char *const pages[] = {
        "<table id=t><thead><tr><th>h</thead><tr><td>1<td>2<tr><td>3<td>4</table>",
        "<table id=t><thead><tr><th>h</thead><tbody><tr><td>1<td>2<tr><td>3<td>4</table>",
    };
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        EXPECT(pages[i], {"table > tbody > tr > td", "1 2 3 4"}, {"table > tr > *", "1 2 3 4"},
               {"#t > tbody > tr:nth-child(2) > td:nth-child(1)", "3"}, {"tbody td", "1 2 3 4"},
               {"#t > tbody:nth-child(2) > tr:first-child", "1 2"}, {"body tbody tr", "1 2 3 4"},
               {"#t tbody th", ""}, {"#u > tbody > tr", ""}, {"body > tbody > tr", ""},
               {"tbody.x > tr", ""}, {"xpath://table/tbody/tr[2]/td[1]", "3"});
        EXPECT(pages[i], {"tbody", "1 2 3 4"}, {"thead + tbody td", "1 2 3 4"},
               {"table:has(> tr > td)@id", "t"}, {"table:has(> tbody > tr)@id", "t"},
               {"table > tr:nth-child(2)", "3 4"});
    }
}

TEST(xpath_finds_the_rows_of_a_table_with_or_without_tbody)
{
    static const char *const pages[] = {
        "<table id=t tr=a><thead><tr><th>h</thead><tr><td>1<td>2<tr><td>3<td>tr</table>",
        "<table id=t tr=a><thead><tr><th>h</thead><tbody><tr><td>1<td>2<tr><td>3<td>tr</table>",
    };
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        EXPECT(pages[i], {"xpath://table/tr/td[1]", "1 3"}, {"xpath://*[@id='t']/tr[2]", "3 tr"},
               {"xpath://table/child::tr[last()]/td[1]", "3"}, {"xpath://table[tr/td=3]/@tr", "a"},
               {"xpath:string(count(//table/tr))", "2"}, {"xpath://thead/tr", "h"},
               {"xpath://tr[1]", "h 1 2"}, {"xpath://td[.='tr']/parent::tr/td[1]", "3"},
               {"xpath://table/tr | //table/tbody/tr", "1 2 3 tr"}, {"xpath://body/tr", ""},
               {"xpath://table[@id and tr]/@id", "t"}, {"xpath://table/track", ""});
    }
}

TEST(only_a_selector_that_names_a_template_looks_into_it)
{
    EXPECT("<div><template id=t><p>1<template><p>2</template><p>3</template></div><p>4"
           "<template><p>5",
           {"p", "4"}, {"div p", ""}, {"template@id", "t"}, {"template#t > p", "1 3"},
           {"template template p, p", "2 4"}, {"xpath://p", "1 2 3 4 5"}, {":has(p)@id", ""},
           {"template:has(p)@id", "t"}, {":is(template) > p", "1 2 3 5"}, {"p:not(template)", "4"});
}

TEST(text_and_attributes_are_taken_as_in_scrapy)
{
    EXPECT("<p>\n <b id=b>1</b> 2 <i>3</i>4</p><img src=/a data-x=y><img alt=z><script>s</script>",
           {"p", "1 2 34"}, {"p::text", "2 4"}, {"p ::text", "1 2 3 4"}, {"p > ::text", "1 3"},
           {"script::text", "s"}, {"img::attr(data-x)", "y"}, {"img::attr( 'DATA-X' )", "y"},
           {"img@src", "http://a.test/a"}, {"p @id", "b"}, {"@alt", "z"},
           {"img@alt, i::text", "3 z"});
}

TEST(a_bad_selector_is_refused_with_the_position)
{
    static const struct example examples[] = {
        {"", "character 1 (the end): expected a selector"},
        {"a >", "character 4 (the end)"},
        {"a,,b", "character 3 (\",b\")"},
        {"> a", "character 1"},
        {"\u00E9.", "character 3 (the end): expected a name"},
        {"a[href", "character 7"},
        {"a[x=b c]", "character 7 (\"c]\"): expected ]"},
        {"a[x='b]", "character 5 (\"'b]\"): the quote is never closed"},
        {".md:flex", "character 4 (\":flex\"): unknown pseudo-class"},
        {".w-1/2", "character 5 (\"/2\"): unexpected character"},
        {"a:nth-child(2n+)", "character 16 (\")\"): expected a number"},
        {"a:not(b", "character 8 (the end): expected )"},
        {"a:not(b::text)", "character 8"},
        {"a::before", "expected ::text or ::attr"},
        {"a::text b", "character 9"},
        {"a\\", "after the backslash"},
        {"//h1", "XPath goes after xpath:"},
        {":not(:not(:not(:not(:not(:not(:not(:not(:not(a)))))))))", "nested over 8 deep"},
        {"xpath://a[@]", "character 12 (\"]\"): not valid XPath"},
        {"xpath://a[ends-with(@x, 'f()')]", "character 11 (\"ends-with"},
        {"xpath://a[re:test(.)]", "no prefix is defined"},
        {"xpath:count()", "wrong arguments"},
        {"xpath:", "not valid XPath"},
        {"json:a..b", "character 8 (\".b\"): expected a key"},
        {"json:a[x]", "character 8"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        char *message = select_all(NULL, examples[i].selector);
        assert_contains(message, examples[i].expected);
        free(message);
    }
}

/* The definition of the combinators, tried in every way. `selector` is like "b>i u", and its first
 * `len` characters are matched. */
static bool matches_by_definition(const xmlNode *node, const char *selector, size_t len)
{
    if (node->type != XML_ELEMENT_NODE ||
        !str_equal(str_of((const char *)node->name), (struct str){&selector[len - 1], 1})) {
        return false;
    }
    if (len < 3) {
        return true;
    }
    bool upwards = strchr(" >", selector[len - 2]);
    bool repeats = strchr(" ~", selector[len - 2]);
    do {
        node = upwards ? node->parent : node->prev;
        if (node && matches_by_definition(node, selector, len - 2)) {
            return true;
        }
    } while (node && repeats);
    return false;
}

static void add_ids_by_definition(const xmlNode *node, const char *selector, struct buf *out)
{
    for (; node; node = node->next) {
        if (matches_by_definition(node, selector, strlen(selector))) {
            buf_printf(out, "%s%s", out->len ? " " : "", node->properties->children->content);
        }
        add_ids_by_definition(node->children, selector, out);
    }
}

static void add_random_tree(uint64_t *seed, int depth, struct buf *html)
{
    for (size_t n = depth ? 1 + seeded_below(seed, 3) : 0; n > 0; n--) {
        char name = "xyz"[seeded_below(seed, 3)];
        buf_printf(html, "<%c id=%zu>", name, html->len);
        add_random_tree(seed, depth - 1, html);
        buf_printf(html, "</%c>", name);
    }
}

TEST(random_chains_match_what_the_definition_says)
{
    uint64_t seed = 1;
    struct buf html = {0};
    add_random_tree(&seed, 7, &html);
    xmlDocPtr dom = dom_parse(buf_str(&html));
    for (int i = 0; i < 300; i++) {
        struct buf selector = {0};
        struct buf expected = {0};
        for (size_t n = 1 + 2 * seeded_below(&seed, 5); n > 0; n--) {
            buf_add_char(&selector, (n % 2 ? "xyz" : "  >+~")[seeded_below(&seed, n % 2 ? 3 : 5)]);
        }
        add_ids_by_definition(xmlDocGetRootElement(dom), buf_text(&selector), &expected);
        buf_add_text(&selector, "@id");
        char *actual = select_all(dom, buf_text(&selector));
        assert_string_equal(actual, buf_text(&expected));
        free(actual);
        buf_clear(&selector);
        buf_clear(&expected);
    }
    dom_free(dom);
    buf_clear(&html);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_ignore_letter_case_but_classes_and_ids_do_not),
        cmocka_unit_test(escapes_are_undone),
        cmocka_unit_test(every_attribute_operator_works),
        cmocka_unit_test(combinators_and_groups_give_each_match_once_in_page_order),
        cmocka_unit_test(positions_follow_an_plus_b),
        cmocka_unit_test(not_is_and_has_take_lists_and_combinators),
        cmocka_unit_test(a_table_matches_with_or_without_tbody),
        cmocka_unit_test(xpath_finds_the_rows_of_a_table_with_or_without_tbody),
        cmocka_unit_test(only_a_selector_that_names_a_template_looks_into_it),
        cmocka_unit_test(text_and_attributes_are_taken_as_in_scrapy),
        cmocka_unit_test(a_bad_selector_is_refused_with_the_position),
        cmocka_unit_test(random_chains_match_what_the_definition_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
