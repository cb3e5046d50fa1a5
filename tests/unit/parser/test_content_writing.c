/* How the main content is written, as text and as Markdown. */
#include "parser/content/write/markdown.h"
#include "tests/unit/support/content_text.h"

TEST(text_keeps_paragraphs_rows_and_code)
{
    assert_text("<h1>A\n b</h1><p>c<br>d\x1B<ul><li>e<li><p>f</ul><pre> g\n  h\n</pre>"
                "<table><tr><td>1<td>2<tr><td>3<td>4</table>",
                "A b\n\nc\nd\n\ne\nf\n\n g\n  h\n\n1\t2\n3\t4");
}

TEST(numbers_that_a_reader_sees_apart_stay_apart)
{
    assert_text("10<sup>6</sup> 1<sup>st</sup> <del>80</del><ins>70</ins>", "10^6 1st ~~80~~ 70");
    assert_markdown("<p>10<sup>6</sup> <del>80</del><ins>70</ins><p>a<s>$8.</s>b",
                    "10^6 ~~80~~70\n\na ~~$8.~~ b\n");
}

TEST(a_superscript_is_marked_where_it_begins_and_where_it_ends)
{
    assert_text("2<sup>n+1</sup>, x<sub>n-1</sub>, 2<sup><i>n</i>+1</sup>, 10<sup>-3</sup>",
                "2^(n+1), x_(n-1), 2^(n+1), 10^-3");
    assert_text("x<sup>2</sup>y, x<sub>n</sub>, log<sub>2</sub>8, H<sub>2</sub>O",
                "x^2 y, x_n, log_2 8, H2O");
    assert_text("19<sup>99 €</sup> $19<sup>99</sup>/<sub>kg</sub>", "19^99 € $19^99/_kg");
    assert_text("3<sup>1</sup>/<sub>2</sub> cups in 1990<sup><a href=#n>2</a></sup>",
                "3 1/2 cups in 1990[2]");
}

TEST(numbers_in_neighbours_of_different_classes_stay_apart)
{
    assert_text(
        "<b class=price>10</b><b class=count>2</b> <b class=digit>4</b><b class=digit>2</b>",
        "10 2 42");
}

TEST(neighbours_that_only_a_style_sheet_keeps_apart_do_not_run_together)
{
    assert_text(
        "<a href=/a>brass</a><a href=/b><b>lamps</b></a> <a href=/c>wi</a><a href=/c>ck</a>",
        "brass lamps wick");
    assert_text("<i class=name>Lamp</i><i class=new>New</i><i class=stock>3 left</i>",
                "Lamp New 3 left");
    assert_text("$304.00<i class=tax>Ex Tax</i> Java<i class=a>Script</i> 2<i class=a>nd</i>",
                "$304.00 Ex Tax JavaScript 2nd");
    assert_text("<i class=a>la</i><i class=b>mp</i> <i>Java</i><i>Script</i> "
                "<code><i class=a>get</i><i class=b>Name</i></code>",
                "lamp JavaScript getName");
}

TEST(a_sentence_keeps_its_button_and_loses_its_ruby_readings)
{
    assert_text("Press <button>Save</button> in <ruby>漢<rt>kan</rt></ruby>.<button>Go</button>",
                "Press Save in 漢.");
}

TEST(items_keep_the_numbers_that_a_reader_sees)
{
    assert_markdown("<ol><li>a<li value=7>b<li>c</ol><p>x<ol reversed><li>d<li>e</ol>",
                    "1. a\n7. b\n8. c\n\nx\n\n2. d\n1. e\n");
}

TEST(a_formula_comes_once)
{
    const char *katex = "<span class=katex><span class=katex-mathml><math><semantics><mi>x</mi>"
                        "<annotation encoding=application/x-tex>x^2</annotation></semantics></math>"
                        "</span><span class=katex-html>x2</span></span>";
    assert_text(katex, "x^2");
    assert_markdown(katex, "`x^2`\n");
    assert_text(
        "<math><mn>3</mn><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn>"
        "</msqrt></mfrac></math>",
        "3 (a+1)/√(2)");
    assert_text("<p>Is <span class=MathJax_Preview>a2</span><script type=math/tex>a^2</script>",
                "Is a^2");
}

TEST(code_has_its_language_and_not_its_line_numbers)
{
    assert_markdown(
        "<div class='highlight-python3 x'><div><pre><span class=linenos>1</span>a = 1</pre>",
        "```python3\na = 1\n```\n");
    assert_text("<pre><code><span class=line><span class=ln>1</span>a</span></code></pre>"
                "<table><tr><td class='rouge-gutter gl'><pre "
                "class=lineno>1\n2</pre><td><pre>b</pre></table>"
                "<p><span class=ln>3</span>",
                "a\n\nb\n\n3");
    assert_markdown(
        "<table><tr><th>h<tr><td><code>x</code><br><code>y z</code> <code>w</code></table>",
        "| h |\n| --- |\n| `x` `y z` `w` |\n");
}

TEST(a_cell_of_text_stays_in_its_column)
{
    assert_text("<table><tr><td rowspan=2>x<td>1<td>a<br>b<tr><td><td>2</table>",
                "x\t1\ta b\n\t\t2");
}

TEST(an_image_is_the_real_one)
{
    assert_markdown(
        "<p><img src=/blank.gif data-lazy-src=/a.jpg><noscript><img src=/a.jpg></noscript>"
        "<p><img srcset='/s.jpg 1x, /b.jpg 2x'>"
        "<p><img src=/blank.gif><noscript><img src=/c.jpg></noscript>",
        "![](http://a.test/a.jpg)\n\n![](http://a.test/b.jpg)\n\n![](http://a.test/c.jpg)\n");
}

/* The text of a page with enough blocks for the model, and with `middle` amid its content. */
TEST(lists_nest_and_keep_their_numbers)
{
    assert_markdown("<ol start=9><li>a<ul><li>b</ul><li><p>c<p>d</ol>",
                    "9. a\n   - b\n10. c\n\n    d\n");
    assert_markdown("<dl><dt>a<dd>b<dd>c<dt>d</dl>", "- a\n\n  b\n\n  c\n\n- d\n");
    assert_markdown("<blockquote>a<br>b<br><br>c</blockquote>", "> a\\\n> b\n>\n> c\n");
}

TEST(links_and_images_are_absolute_and_only_to_the_web)
{
    assert_markdown("!<a href='x(1)#f g'>a <code>b</code></a> <a href=' javascript:x'>c</a>",
                    "\\![a `b`](http://a.test/d/x\\(1\\)#f%20g) c\n");
    assert_markdown("<a href=/l><h2>a</h2><img src=/i alt='[b]'></a><img src=data:,x>",
                    "## [a](http://a.test/l)\n\n[![\\[b\\]](http://a.test/i)](http://a.test/l)\n");
}

TEST(emphasis_is_written_only_where_it_would_be_read)
{
    assert_markdown("a<b> b </b><i>c <b>d</b></i> <b>e:</b>f", "a **b** *c* ***d*** e:f\n");
}

TEST(a_pages_text_stays_text)
{
    assert_markdown("&lt;b> *a* [b](c) snake_case _d_ &amp;lt; R&amp;D x<p># a<p>1. b<br>- c",
                    "\\<b> \\*a\\* \\[b\\](c) snake_case \\_d\\_ \\&lt; R&D x\n\n"
                    "\\# a\n\n1\\. b\\\n\\- c\n");
    assert_markdown("<h1><code>a|b</code> #</h1>", "# `a|b` \\#\n");
    assert_markdown("<code>`&lt;b></code>", "\\`\\<b>\n");
}

TEST(code_keeps_its_white_space_and_cannot_close_its_fence)
{
    assert_markdown("<ul><li><pre><code class=language-c>a\n\n\t```&#13;\n</code></pre>",
                    "- ````c\n  a\n\n  \t```\n  ````\n");
}

TEST(tables_keep_their_columns_under_spans)
{
    assert_markdown("<table><caption>T<tr><th colspan=2>a|b<tr><td rowspan=2>c<td><p>d<p>e"
                    "<tr><td><code>f|g</code></table>",
                    "T\n\n| a\\|b |  |\n| --- | --- |\n| c | d e |\n|  | `f\\|g` |\n");
    assert_markdown("<table><tr><td>a<td>b<tr><td>c<td>d</table>",
                    "|  |  |\n| --- | --- |\n| a | b |\n| c | d |\n");
}

TEST(a_table_that_lays_out_a_page_becomes_its_blocks)
{
    assert_markdown("<table><tr><td><h1>a</h1><td>b<tr><td>c</table>", "# a\n\nb\n\nc\n");
}

static void repeat(struct buf *html, const char *piece, int count)
{
    for (int i = 0; i < count; i++) {
        buf_add_text(html, piece);
    }
}

TEST(deep_nesting_is_indented_only_so_far)
{
    struct buf html = {0};
    repeat(&html, "<blockquote>", 10000);
    buf_add_text(&html, "deep");
    assert_markdown(html.ptr, "> > > > > > > > > > > > > > > > deep\n");
    buf_clear(&html);
}

TEST(a_wide_line_prefix_cannot_multiply_the_page)
{
    struct buf html = {0};
    struct buf markdown = {0};
    repeat(&html, "<ol start=999999999><li>", 16);
    buf_add_text(&html, "<pre>");
    repeat(&html, "x\n", 100000);
    convert(html.ptr, NULL, &markdown);
    assert_int_equal(markdown.len, strlen("```\n```\n") + 200000);
    buf_clear(&markdown);
    buf_clear(&html);
}

TEST(a_long_link_around_many_blocks_cannot_multiply_the_page)
{
    struct buf html = {0};
    struct buf markdown = {0};
    buf_add_text(&html, "<a href=");
    repeat(&html, "x", 60000);
    for (int i = 0; i < 1000; i++) {
        buf_printf(&html, "><p>a%d</p", i);
    }
    convert(html.ptr, NULL, &markdown);
    assert_in_range(markdown.len, MARKDOWN_MAX_URL_BYTES, MARKDOWN_MAX_URL_BYTES + html.len * 2);
    buf_clear(&markdown);
    buf_clear(&html);
}

TEST(struck_text_is_marked_on_each_of_its_lines)
{
    assert_text("<p>Now <s>only <b>$8</b><br>each </s>$5<s> </s>", "Now ~~only $8~~\n~~each~~ $5");
    assert_text(
        "<span style='text-decoration: line-through'>$8</span>$5 <i class=line-through>$9</i> "
        "<i class=hover:line-through>$6</i>",
        "~~$8~~ $5 ~~$9~~ $6");
    assert_text("<del><table><tr><th>a<th>b<tr><td>1<td>2</table></del>c",
                "~~a~~\t~~b~~\n~~1~~\t~~2~~\n\nc");
    assert_markdown("<p><span style=text-decoration:line-through>$8</span> $5", "~~$8~~ $5\n");
}

TEST(listings_in_one_pre_are_kept_apart_and_tokens_are_not)
{
    assert_text("<pre><code>a();</code><code>b();</code></pre>", "a();\nb();");
    assert_markdown("<pre><code class='language-js mjs'>a();</code><code class='language-js "
                    "cjs'>b();</code></pre>",
                    "```js\na();\nb();\n```\n");
    assert_text("<pre><code class=n>a</code><code class=p>(</code><code class=p>)</code></pre>",
                "a()");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_keeps_paragraphs_rows_and_code),
        cmocka_unit_test(numbers_that_a_reader_sees_apart_stay_apart),
        cmocka_unit_test(a_superscript_is_marked_where_it_begins_and_where_it_ends),
        cmocka_unit_test(numbers_in_neighbours_of_different_classes_stay_apart),
        cmocka_unit_test(neighbours_that_only_a_style_sheet_keeps_apart_do_not_run_together),
        cmocka_unit_test(a_sentence_keeps_its_button_and_loses_its_ruby_readings),
        cmocka_unit_test(items_keep_the_numbers_that_a_reader_sees),
        cmocka_unit_test(a_formula_comes_once),
        cmocka_unit_test(code_has_its_language_and_not_its_line_numbers),
        cmocka_unit_test(a_cell_of_text_stays_in_its_column),
        cmocka_unit_test(an_image_is_the_real_one),
        cmocka_unit_test(lists_nest_and_keep_their_numbers),
        cmocka_unit_test(links_and_images_are_absolute_and_only_to_the_web),
        cmocka_unit_test(emphasis_is_written_only_where_it_would_be_read),
        cmocka_unit_test(a_pages_text_stays_text),
        cmocka_unit_test(code_keeps_its_white_space_and_cannot_close_its_fence),
        cmocka_unit_test(tables_keep_their_columns_under_spans),
        cmocka_unit_test(a_table_that_lays_out_a_page_becomes_its_blocks),
        cmocka_unit_test(deep_nesting_is_indented_only_so_far),
        cmocka_unit_test(a_wide_line_prefix_cannot_multiply_the_page),
        cmocka_unit_test(a_long_link_around_many_blocks_cannot_multiply_the_page),
        cmocka_unit_test(struck_text_is_marked_on_each_of_its_lines),
        cmocka_unit_test(listings_in_one_pre_are_kept_apart_and_tokens_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
