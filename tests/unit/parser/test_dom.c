#include "tests/unit/support/unit.h"

#include "common/core/base/mem.h"
#include "parser/dom/dom.h"
#include "parser/dom/node.h"
#include "parser/login/form.h"

/* As "p[class=a](text)". */
static void describe(const xmlNode *node, struct buf *out)
{
    for (; node; node = node->next) {
        if (node->type != XML_ELEMENT_NODE) {
            buf_printf(out, node->type == XML_COMMENT_NODE ? "{%s}" : "%s", node->content);
            continue;
        }
        buf_add_text(out, (const char *)node->name);
        for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) {
            buf_printf(out, "[%s=%s]", attribute->name, attribute->children->content);
        }
        buf_add_char(out, '(');
        describe(node->children, out);
        buf_add_char(out, ')');
    }
}

static void assert_tree(struct str html, bool body_only, const char *expected)
{
    xmlDocPtr doc = dom_parse(html);
    const xmlNode *root = xmlDocGetRootElement(doc);
    struct buf out = {0};
    describe(body_only ? root->last->children : root, &out);
    assert_string_equal(buf_text(&out), expected);
    buf_clear(&out);
    dom_free(doc);
}

#define assert_page(html, expected) assert_tree(STR(html), false, expected)
#define assert_body(html, expected) assert_tree(STR("<body>" html), true, expected)

static xmlDocPtr parse_repeated(const char *before, const char *piece, int count, const char *after)
{
    struct buf html = {0};
    buf_add_text(&html, before);
    for (int i = 0; i < count; i++) {
        buf_add_text(&html, piece);
    }
    buf_add_text(&html, after);
    xmlDocPtr doc = dom_parse(buf_str(&html));
    buf_clear(&html);
    return doc;
}

TEST(every_page_has_a_head_and_a_body)
{
    assert_tree(STR_NONE, false, "html(head()body())");
    assert_page("\uFEFF<!doctype html><title>t</title>\nx", "html(head(title(t))body(\nx))");
    assert_page("<HTML LANG=en><head><noscript><img></noscript><meta></head><body id=b>",
                "html[lang=en](head(noscript(img())meta())body[id=b]())");
}

TEST(the_page_is_utf8_whatever_it_declares)
{
    assert_body("<meta charset=koi8-r>é\xFF\0z", "meta[charset=koi8-r]()é\uFFFD\uFFFDz");
}

TEST(html5_references_are_decoded)
{
    assert_body("<a href='?a&copy=1&amp;b'>&check;&copy &#150;</a>", "a[href=?a&copy=1&b](✓© –)");
}

TEST(void_elements_hold_nothing)
{
    assert_body("<source>1<wbr>2<track>3<embed>4<div/>5", "source()1wbr()2track()3embed()4div(5)");
}

TEST(content_after_the_end_is_kept)
{
    assert_body("1</body></html><p>2", "1p(2)");
}

TEST(scripts_and_titles_hold_no_markup)
{
    assert_body("<script>'</div>&amp;'</script>1", "script('</div>&amp;')1");
    assert_body("<textarea>\n<b>&lt;</textarea>", "textarea(<b><)");
}

TEST(comments_end_where_browsers_end_them)
{
    assert_body("<!-->1<!--a>b--!>2<?x?>3 < 4<!--c", "{}1{a>b}2{?x?}3 < 4{c}");
}

TEST(omitted_end_tags_are_supplied)
{
    assert_body("<p>1<p>2<div>3</div></p>", "p(1)p(2)div(3)p()");
    assert_body("<ul><li>1<ul><li>2</ul><li>3</ul>", "ul(li(1ul(li(2)))li(3))");
    assert_body("<dl><dt>1<dd>2<dt>3</dl>", "dl(dt(1)dd(2)dt(3))");
    assert_body("<table><caption>0<tr><td><b>1<th>2<tr><td>3</table>4",
                "table(caption(0)tbody(tr(td(b(1))th(2))tr(td(3))))4");
    assert_body("<a>1<a>2</a><h1>3</h2>4", "a(1)a(2)h1(3)4");
}

TEST(misplaced_end_tags_close_no_more_than_they_should)
{
    assert_body("<div><table><tr><td>1</div>2</table>3", "div(table(tbody(tr(td(12))))3)");
    assert_body("<span><p>1</span>2", "span(p(12))");
}

TEST(svg_is_read_as_foreign_content)
{
    assert_body("<svg><path/><title/><![CDATA[<1>]]></svg>2", "svg(path()title()<1>)2");
    assert_body("<svg><g><p>1", "svg(g())p(1)");
    assert_body("<a><svg><a>1</a><g></a><x/>2", "a(svg(a(1)g()))x(2)");
    assert_body("<p><svg><foreignObject><p>1", "p(svg(foreignobject(p(1))))");
}

TEST(the_first_of_a_repeated_attribute_counts)
{
    assert_body("<p a=1 A=2 b>", "p[a=1][b=]()");
}

TEST(deep_nesting_is_flattened_and_loses_no_text)
{
    static const char *const PIECES[] = {"<div>", "<b><div></b>"};
    for (size_t i = 0; i < COUNT_OF(PIECES); i++) {
        xmlDocPtr doc = parse_repeated("", PIECES[i], i ? DOM_MAX_DEPTH : 100000, "deep");
        const xmlNode *node = xmlDocGetRootElement(doc);
        int depth = 0;
        for (; node->last; node = node->last) {
            depth++;
        }
        assert_int_equal(depth, DOM_MAX_DEPTH);
        assert_string_equal(node->content, "deep");
        dom_free(doc);
    }
}

TEST(attributes_past_the_limit_are_left_out)
{
    struct buf html = {0};
    buf_add_text(&html, "<p");
    for (int i = 0; i < 100000; i++) {
        buf_printf(&html, " a%d=v", i);
    }
    buf_add_text(&html, ">text");
    xmlDocPtr doc = dom_parse(buf_str(&html));
    const xmlNode *p = xmlDocGetRootElement(doc)->last->children;
    assert_non_null(node_attribute(p, "a255"));
    assert_null(node_attribute(p, "a256"));
    assert_string_equal(p->children->content, "text");
    dom_free(doc);
    buf_clear(&html);
}

TEST(the_page_is_cut_at_the_limit_of_nodes)
{
    xmlDocPtr doc = parse_repeated("kept", "</x>", DOM_MAX_NODES, "lost");
    assert_string_equal(xmlDocGetRootElement(doc)->last->last->content, "kept");
    dom_free(doc);
}

TEST(the_omitted_parts_of_a_table_are_supplied)
{
    assert_body("<table><col><td>1<tfoot><td>2</tfoot><tr></table>",
                "table(colgroup(col())tbody(tr(td(1)))tfoot(tr(td(2)))tbody(tr()))");
    assert_body("<table><tr><table><tr>", "table(tbody(tr()))table(tbody(tr()))");
}

TEST(stray_content_goes_before_its_table)
{
    assert_body("0<table>1<tr> <td>2</td>3<div>4<tr>", "013div(4)table(tbody(tr( td(2))tr()))");
    assert_body("<table><form><input type=hidden><input><script></script>",
                "input()table(form()input[type=hidden]()script())");
}

TEST(parts_of_a_table_count_outside_one_only_in_a_fragment)
{
    assert_body("<div><tr><td>1</td><td>2</div>3", "div(12)3");
    assert_page("<tr><td>1<td>2<tr><td>3", "html(head()body(tr(td(1)td(2))tr(td(3))))");
    assert_body("<template><tr><td>1</template>2", "template(tr(td(1)))2");
}

TEST(a_table_ends_a_paragraph_unless_the_doctype_is_old)
{
    static const char INSIDE[] = "p(table())";
    static const char AFTER[] = "p()table()";
#define LOOSE "<!DOCTYPE HTML PUBLIC '-//W3C//DTD HTML 4.01 Transitional//EN'"
    assert_tree(STR("<p><table>"), true, INSIDE);
    assert_tree(STR("<!doctype html><p><table>"), true, AFTER);
    assert_tree(STR("<p><!doctype html><table>"), true, INSIDE);
    assert_tree(STR(LOOSE "><p><table>"), true, INSIDE);
    assert_tree(STR(LOOSE " 'loose.dtd'><p><table>"), true, AFTER);
}

TEST(formatting_is_reopened)
{
    assert_body("<p><b id=x>1<p>2</b>3", "p(b[id=x](1))p(b[id=x](2)3)");
    assert_body("<b><i>1</b>2</i>3", "b(i(1))i(2)3");
    assert_body("<p><b><b><b><b><p>1", "p(b(b(b(b()))))p(b(b(b(1))))");
    assert_body("<p><b></p><table><td>1<i></table>2", "p(b())table(tbody(tr(td(1i()))))b(2)");
}

TEST(a_block_moves_out_of_formatting_that_ends_within_it)
{
    assert_body("<a><div>1</a>2</div>3", "a()div(a(1)2)3");
    assert_body("<b>1<i><span><p>2</b>3", "b(1i(span()))i(p(b(2)3))");
    assert_body("<a id=x><div>1<a>2", "a[id=x]()div(a[id=x](1)a(2))");
}

TEST(forms_and_their_controls_do_not_nest)
{
    assert_body("<form><div><form>1</form>2</div>3", "form(div(12))3");
    assert_body("<button><div>1<button>2", "button(div(1))button(2)");
    assert_body("<p><button><p>1</button>2", "p(button(p(1))2)");
    assert_body("<select><optgroup><option>1<optgroup><option>2<input>",
                "select(optgroup(option(1))optgroup(option(2)))input()");
}

TEST(a_form_between_rows_owns_the_controls_up_to_its_end_tag)
{
    xmlDocPtr doc = dom_parse(STR("<table><form><input type=hidden name=token value=t>"
                                  "<tr><td><input name=user></tr></form><tr><td><input name=q>"));
    json_t *fill = json_pack("{ss}", "user", "ann");
    struct error err;
    const xmlNode *form = form_find(doc, fill, &err);
    assert_non_null(form);
    assert_null(form->children);
    json_t *pairs = form_fill(doc, form, fill).pairs;
    json_t *expected = json_pack("[[ss][ss]]", "token", "t", "user", "ann");
    assert_true(json_equal(pairs, expected));
    json_decref(expected);
    json_decref(pairs);
    json_decref(fill);
    dom_free(doc);
}

TEST(an_item_ends_another_only_through_plain_blocks)
{
    assert_body("<li><div>1<li><section><li>2", "li(div(1))li(section(li(2)))");
    assert_body("<ruby>1<rp>2<rt>3</ruby>", "ruby(1rp(2)rt(3))");
}

TEST(nothing_within_noscript_affects_the_rest_of_the_page)
{
    assert_body("<p><noscript><div><b>1</p></noscript>2", "p(noscript(div(b(1p())))2)");
    assert_body("<noscript><iframe>1</noscript>2", "noscript(iframe(1))2");
    assert_page("</head><noscript></noscript><meta>", "html(head()body(noscript()meta()))");
}

TEST(repeated_html_and_body_tags_add_attributes)
{
    assert_page("<html a=1><body b=2><html a=3 c=4><body d=5>",
                "html[a=1][c=4](head()body[b=2][d=5]())");
}

TEST(old_elements_are_read_as_browsers_read_them)
{
    assert_body("<image>1<plaintext></plaintext>&lt;", "img()1plaintext(</plaintext>&lt;)");
}

TEST(copies_of_formatting_are_limited_and_lose_no_text)
{
    struct buf start = {0};
    buf_add_text(&start, "<p>");
    for (int i = 0; i < 2 * DOM_MAX_FORMATTING; i++) {
        buf_printf(&start, "<b id=%01000d>", i);
    }
    xmlDocPtr doc = parse_repeated(buf_text(&start), "<p>x", 50000, "<p>last");
    const xmlNode *body = xmlDocGetRootElement(doc)->last;
    size_t copies = 0;
    for (const xmlNode *node = body->children->next; node; node = node_next(node, body)) {
        copies += node_is(node, "b");
    }
    assert_in_range(copies, DOM_MAX_FORMATTING, DOM_MAX_COPIED_BYTES / 1000);
    assert_string_equal(body->last->children->content, "last");
    dom_free(doc);
    buf_clear(&start);
}

TEST(many_pieces_of_stray_text_become_one)
{
    xmlDocPtr doc = parse_repeated("<table>", "x<tr>", 200000, "");
    const xmlNode *text = xmlDocGetRootElement(doc)->last->children;
    assert_int_equal(xmlStrlen(text->content), 200000);
    assert_true(node_is(text->next, "table"));
    dom_free(doc);
}

TEST(no_order_of_tags_loses_text_or_passes_the_depth)
{
    static const char *const NAMES[] = {
        "a",      "b",   "i",    "nobr",     "div",      "p",      "li",     "table",
        "tr",     "td",  "col",  "caption",  "form",     "select", "option", "button",
        "object", "svg", "desc", "template", "noscript", "span",
    };
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        struct buf html = {0};
        size_t letters = 0;
        for (int i = 0; i < 300; i++) {
            size_t form = seeded_below(&seed, 4);
            buf_printf(&html, "<%s%s>%s", form ? "" : "/",
                       NAMES[seeded_below(&seed, COUNT_OF(NAMES))], form == 1 ? "x" : "");
            letters += form == 1;
        }
        xmlDocPtr doc =
            parse_repeated("", "<div>", round % 2 * (DOM_MAX_DEPTH - 10), buf_text(&html));
        const xmlNode *root = xmlDocGetRootElement(doc);
        for (const xmlNode *node = root; node; node = node_next(node, root)) {
            int depth = 0;
            for (const xmlNode *above = node; above != root; above = above->parent) {
                depth++;
            }
            assert_in_range(depth, 0, DOM_MAX_DEPTH);
            letters -= node_is_text(node) ? (size_t)xmlStrlen(node->content) : 0;
        }
        assert_int_equal(letters, 0);
        dom_free(doc);
        buf_clear(&html);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_page_has_a_head_and_a_body),
        cmocka_unit_test(the_page_is_utf8_whatever_it_declares),
        cmocka_unit_test(html5_references_are_decoded),
        cmocka_unit_test(void_elements_hold_nothing),
        cmocka_unit_test(content_after_the_end_is_kept),
        cmocka_unit_test(scripts_and_titles_hold_no_markup),
        cmocka_unit_test(comments_end_where_browsers_end_them),
        cmocka_unit_test(omitted_end_tags_are_supplied),
        cmocka_unit_test(misplaced_end_tags_close_no_more_than_they_should),
        cmocka_unit_test(svg_is_read_as_foreign_content),
        cmocka_unit_test(the_first_of_a_repeated_attribute_counts),
        cmocka_unit_test(deep_nesting_is_flattened_and_loses_no_text),
        cmocka_unit_test(attributes_past_the_limit_are_left_out),
        cmocka_unit_test(the_page_is_cut_at_the_limit_of_nodes),
        cmocka_unit_test(the_omitted_parts_of_a_table_are_supplied),
        cmocka_unit_test(stray_content_goes_before_its_table),
        cmocka_unit_test(parts_of_a_table_count_outside_one_only_in_a_fragment),
        cmocka_unit_test(a_table_ends_a_paragraph_unless_the_doctype_is_old),
        cmocka_unit_test(formatting_is_reopened),
        cmocka_unit_test(a_block_moves_out_of_formatting_that_ends_within_it),
        cmocka_unit_test(forms_and_their_controls_do_not_nest),
        cmocka_unit_test(a_form_between_rows_owns_the_controls_up_to_its_end_tag),
        cmocka_unit_test(an_item_ends_another_only_through_plain_blocks),
        cmocka_unit_test(nothing_within_noscript_affects_the_rest_of_the_page),
        cmocka_unit_test(repeated_html_and_body_tags_add_attributes),
        cmocka_unit_test(old_elements_are_read_as_browsers_read_them),
        cmocka_unit_test(copies_of_formatting_are_limited_and_lose_no_text),
        cmocka_unit_test(many_pieces_of_stray_text_become_one),
        cmocka_unit_test(no_order_of_tags_loses_text_or_passes_the_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
