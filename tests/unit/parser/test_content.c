#include "tests/unit/support/unit.h"

#include "parser/content/content.h"
#include "parser/content/write/markdown.h"
#include "parser/dom/dom.h"

#define SENTENCE "The quick brown fox jumps over the lazy dog, and then it does so once more."
#define PROSE SENTENCE " " SENTENCE " " SENTENCE " " SENTENCE
#define ARTICLE "<meta property=og:type content=article>"
#define MENU "<ul class=mainMenu><li><a href=/>Home</a><li><a href=/a>About</a></ul>"
#define THRICE(text) text text text

static void convert(const char *html, struct buf *text, struct buf *markdown)
{
    struct url base = {0};
    assert_true(url_parse(&base, STR("http://a.test/d/p"), NULL));
    xmlDocPtr doc = dom_parse(str_of(html));
    content_write(doc, &(struct content_options){.base = &base}, text, markdown);
    dom_free(doc);
    url_clear(&base);
}

static void assert_text(const char *html, const char *expected)
{
    struct buf text = {0};
    convert(html, &text, NULL);
    assert_string_equal(buf_text(&text), expected);
    buf_clear(&text);
}

static void assert_markdown(const char *html, const char *expected)
{
    struct buf markdown = {0};
    convert(html, NULL, &markdown);
    assert_string_equal(buf_text(&markdown), expected);
    buf_clear(&markdown);
}

TEST(an_empty_page_gives_nothing)
{
    assert_text("", "");
    assert_markdown("<h1></h1><ul><li></ul><hr>", "");
}

TEST(text_keeps_paragraphs_rows_and_code)
{
    assert_text("<h1>A\n b</h1><p>c<br>d\x1B<ul><li>e<li><p>f</ul><pre> g\n  h\n</pre>"
                "<table><tr><td>1<td>2<tr><td>3<td>4</table>",
                "A b\n\nc\nd\n\ne\nf\n\n g\n  h\n\n1\t2\n3\t4");
}

TEST(what_a_reader_cannot_see_is_left_out)
{
    assert_text("<body style=display:none>a<script>b</script><p hidden>c</p>"
                "<i style='x:y; DISPLAY: none'>d</i><i class=sr-only>e</i><button>f</button>",
                "a");
}

TEST(navigation_goes_whether_it_is_labelled_or_stands_above_the_title)
{
    assert_text("<header>Site</header>" MENU "<div><a href=/x>X</a> <a href=/y>Y</a></div>"
                "<h1>Title<a href=#t>¶</a></h1><p>Text<div id=footer>Legal</div>",
                "Title\n\nText");
    assert_text("<p>Outside<main>Inside</main>", "Inside");
}

TEST(a_label_on_a_wrapper_does_not_drop_the_page)
{
    assert_text("<div class=sidebar-layout><p>" PROSE "<p>" PROSE "<p>" PROSE "</div>" MENU,
                PROSE "\n\n" PROSE "\n\n" PROSE);
}

TEST(an_article_loses_its_byline_teasers_and_comments)
{
    assert_text(ARTICLE "<div><p class=byline>By me<p>" PROSE "<p><a href=/o>Read this</a></div>"
                        "<div>Weather</div><div id=comments><p>" PROSE "<p>" PROSE "</div>",
                PROSE);
}

TEST(a_manual_keeps_its_contents_and_sections_of_any_name)
{
    assert_text("<h1>Manual</h1><ul><li><a href=1>One</a></ul><p>" PROSE
                "<section id=cookies><h2>Cookies</h2><pre><i class=comment>#x</i></pre></section>",
                "Manual\n\nOne\n\n" PROSE "\n\nCookies\n\n#x");
}

TEST(a_manual_that_calls_itself_an_article_keeps_its_short_sections)
{
    assert_text(ARTICLE "<main><section><h2>A</h2><p>" PROSE "</section>"
                        "<section><h2>B</h2><pre>b()</pre></section></main>",
                "A\n\n" PROSE "\n\nB\n\nb()");
}

TEST(a_product_keeps_its_name_and_price)
{
    assert_text(MENU "<article><h1>Lamp</h1><form>$5</form><div><p>" PROSE "</div></article>Help",
                "Lamp\n\n$5\n\n" PROSE);
}

TEST(a_shop_category_keeps_its_products_even_as_an_article)
{
    assert_text(ARTICLE MENU "<div><p>" PROSE "</div><ul>" THRICE(THRICE(
                    "<li class=product><h2><a href=l>A lamp of brass and green glass</a></h2>$5")),
                PROSE THRICE(THRICE("\n\nA lamp of brass and green glass\n\n$5")));
}

TEST(search_results_keep_their_links)
{
    assert_markdown(MENU THRICE("<div><h3><a href=/r>R</a></h3><p>" PROSE "</div>") "End",
                    THRICE("### [R](http://a.test/r)\n\n" PROSE "\n\n") "End\n");
}

TEST(a_thread_keeps_its_posts_and_their_authors)
{
    assert_text(ARTICLE MENU THRICE("<div class=comment><div class=author><a href=u>Ann</a></div>"
                                    "<div><p>" PROSE "<p>" PROSE "<p>" PROSE "</div></div>") "End",
                THRICE("Ann\n\n" THRICE(PROSE "\n\n")) "End");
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

TEST(a_page_that_waits_for_a_script_is_read_all_the_same)
{
    assert_text("<noscript><div><p>Hello</p></div></noscript>", "Hello");
    assert_text("<body><p>Wait<noscript><p>" PROSE "</noscript>", "Wait\n\n" PROSE);
    assert_text("<p>" PROSE "<noscript>Turn scripts on</noscript>", PROSE);
    assert_text("<div style=visibility:hidden><p>" PROSE "<p hidden>No</div>", PROSE);
    assert_text("<main>A<!--$?--><template id=B:0></template><p>Loading...</p><!--/$--><p>Z</main>"
                "<div hidden id=S:0><h1>Lamp</h1><template id=P:1></template></div>"
                "<div hidden id=S:1><p>Brass<template id=B:0></template></div>",
                "A\n\nLamp\n\nBrass\n\nZ");
    assert_text("<main><template id=B:0></template><p>Z</main><div hidden id=S:0><p>Lamp</div>",
                "Lamp\n\nZ");
    assert_text("<main><h1>T</h1>" THRICE("<div class=skip-item>" PROSE "</div>") "</main>",
                "T" THRICE("\n\n" PROSE));
}

TEST(what_a_click_opens_is_content)
{
    assert_text("<h2><button aria-controls=a>Can I?</button></h2><div id=a hidden><p>Yes.</div>"
                "<div role=tabpanel hidden>Two</div><div id=b hidden>No</div>",
                "Can I?\n\nYes.\n\nTwo");
    assert_text("<h2>Can I?</h2><div class=faq__answer style=display:none>Yes.</div>"
                "<div class=table-error style=display:none>No</div>",
                "Can I?\n\nYes.");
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
static struct buf text_of_large_page(const char *middle)
{
    struct buf html = {0};
    struct buf text = {0};
    buf_add_text(&html, "<title>Brass lamps</title><div>");
    for (int i = 0; i < 20; i++) {
        buf_printf(&html, "<div><a href=/%d>Shop %c</a></div>", i, 'a' + i);
    }
    buf_add_text(&html, "</div><div><h1>Brass lamps</h1>");
    for (int i = 0; i < 6; i++) {
        buf_printf(&html, "<p>Lamp %c is made by hand. " PROSE "</p>%s", 'a' + i,
                   i == 2 ? middle : "");
    }
    buf_add_text(&html, "</div><div><div><a href=/p>Privacy policy</a></div><div>© 2027 Lamps. All "
                        "rights reserved.");
    convert(html.ptr, &text, NULL);
    buf_clear(&html);
    return text;
}

static void assert_large_page_has(const char *middle, const char *expected)
{
    struct buf text = text_of_large_page(middle);
    assert_contains(text.ptr, expected);
    buf_clear(&text);
}

TEST(a_large_page_loses_what_no_class_or_element_names)
{
    struct buf text = text_of_large_page("");
    assert_contains(text.ptr, "Lamp a is");
    assert_contains(text.ptr, "Lamp f is");
    assert_true(!strstr(text.ptr, "Shop") && !strstr(text.ptr, "rights"));
    buf_clear(&text);
}

TEST(a_large_page_has_a_long_passage_once)
{
    assert_large_page_has("<p>Wicks. " PROSE "<p>Oil. " PROSE "<p>Wicks. " PROSE "<p>Oil. " PROSE
                          "</p>",
                          "Wicks. " PROSE "\n\nOil. " PROSE "\n\nLamp d");
}

TEST(a_large_page_keeps_what_two_of_its_entries_have_in_common)
{
    assert_large_page_has("<h3>Brass</h3><p>Wicks. " PROSE "<h3>Copper</h3><p>Wicks. " PROSE "</p>",
                          "Brass\n\nWicks. " PROSE "\n\nCopper\n\nWicks. " PROSE);
}

TEST(a_large_page_keeps_short_repeats_and_passages_that_differ_at_all)
{
    assert_large_page_has(THRICE("<p>It burns for an hour.</p>"),
                          THRICE("It burns for an hour.\n\n"));
    assert_large_page_has("<p>" PROSE " It is 1.<p>" PROSE " It is 2.</p>",
                          PROSE " It is 1.\n\n" PROSE " It is 2.");
    assert_large_page_has("<p>" PROSE " <a href=/1>See</a>.<p>" PROSE " <a href=/2>See</a>.</p>",
                          PROSE " See.\n\n" PROSE " See.");
}

TEST(a_large_page_keeps_the_white_space_of_highlighted_code)
{
    assert_large_page_has("<pre><code><span><span>lamp:<span>\n  </span></span></span>"
                          "<span><span>wick:<span> </span>1</span></span></code></pre>",
                          "lamp:\n  wick: 1");
}

TEST(a_large_page_keeps_every_cell_of_a_table_without_a_head)
{
    assert_large_page_has("<table><tr><td>Brass lamp with a wick<td>12<td>Share"
                          "<tr><td>Copper lamp with a shade<td>7<td>Login</table>",
                          "wick\t12\tShare\nCopper lamp with a shade\t7\tLogin");
}

TEST(a_book_keeps_every_paragraph_to_its_end)
{
    struct buf html = {0};
    struct buf expected = {0};
    struct buf text = {0};
    buf_add_text(&html, MENU "<div>");
    for (int i = 0; i < 2000; i++) {
        buf_printf(&html, i % 10 ? "<p>%d. " PROSE "</p>" : "<ul><li>%d. " PROSE "</ul>", i);
        buf_printf(&expected, "%s%d. " PROSE, i ? "\n\n" : "", i);
    }
    convert(html.ptr, &text, NULL);
    assert_int_equal(text.len, expected.len);
    assert_true(str_equal(buf_str(&text), buf_str(&expected)));
    buf_clear(&html);
    buf_clear(&expected);
    buf_clear(&text);
}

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

TEST(a_product_keeps_the_price_in_its_form)
{
#define DESCRIPTION "<h1>Lamp</h1><div><p>" PROSE "</div>"
#define CART "<form class=cart><p><span>$</span>19.90</p><button>Buy</button></form>"
    assert_text(ARTICLE DESCRIPTION CART, "Lamp\n\n" PROSE "\n\n$19.90");
    assert_text("<article>" DESCRIPTION "</article>" CART, "Lamp\n\n" PROSE "\n\n$19.90");
    assert_text(ARTICLE DESCRIPTION "<form class=donate><p>Give $5</form>", PROSE);
}

TEST(a_manuals_lines_of_neighbours_and_its_generators_credit_are_dropped)
{
#define NEIGHBOURS                                                                                 \
    "<div><p>Next: <a rel=next href=n>Types</a>, Up: <a rel=up href=u>Use</a> [<a rel=index "      \
    "href=i>Index</a>]</div>"
#define BUTTONS                                                                                    \
    "<table><tr><td>[<a href=p>&lt;</a>]<td>&nbsp;<td>[ Up ]<td>[<a href=t>Top</a>]</table>"
    assert_markdown(NEIGHBOURS "<hr><h2>Arrays</h2><p>" SENTENCE "<hr>" NEIGHBOURS,
                    "## Arrays\n\n" SENTENCE "\n\n***\n");
    assert_text(BUTTONS "<p>" SENTENCE "</p>" BUTTONS
                        "<p>This document was generated on <i>May 4</i>.",
                SENTENCE);
    assert_text("<p>" SENTENCE "<p>See <a rel=next href=n>Types</a>.", SENTENCE "\n\nSee Types.");
}

TEST(a_thread_keeps_its_posts_without_the_forums_furniture)
{
#define POST(name, subject, body)                                                                  \
    "<div class=post><dl class=postprofile><dt>" name "<dd>Posts: 12<dd>Joined: 2020</dl>"         \
    "<div class=postbody><div><h3><a href=#p>" subject "</a></h3><div class=content>" body         \
    "</div>"                                                                                       \
    "<div class=notice>Last edited once.</div><div class=signature>Carpe "                         \
    "diem</div></div></div></div>"
    assert_text("<div class=action-bar>2 posts</div>" POST("ada", "Wicks", SENTENCE)
                    POST("bob", "Re: Wicks",
                         "<div><p>Code: <a href=#>Select "
                         "all</a></p><pre>trim();</pre></div>") "<div class=jumpbox>Jump "
                                                                "to</div><h3>Who is "
                                                                "online</h3><p>Users "
                                                                "browsing this forum: "
                                                                "none",
                "ada\n\nWicks\n\n" SENTENCE "\n\nbob\n\ntrim();");
    assert_text("<p>" SENTENCE "<div class=signature>int trim(void)</div>",
                SENTENCE "\n\nint trim(void)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_page_gives_nothing),
        cmocka_unit_test(text_keeps_paragraphs_rows_and_code),
        cmocka_unit_test(what_a_reader_cannot_see_is_left_out),
        cmocka_unit_test(navigation_goes_whether_it_is_labelled_or_stands_above_the_title),
        cmocka_unit_test(a_label_on_a_wrapper_does_not_drop_the_page),
        cmocka_unit_test(an_article_loses_its_byline_teasers_and_comments),
        cmocka_unit_test(a_manual_keeps_its_contents_and_sections_of_any_name),
        cmocka_unit_test(a_manual_that_calls_itself_an_article_keeps_its_short_sections),
        cmocka_unit_test(a_product_keeps_its_name_and_price),
        cmocka_unit_test(a_shop_category_keeps_its_products_even_as_an_article),
        cmocka_unit_test(search_results_keep_their_links),
        cmocka_unit_test(a_thread_keeps_its_posts_and_their_authors),
        cmocka_unit_test(numbers_that_a_reader_sees_apart_stay_apart),
        cmocka_unit_test(a_superscript_is_marked_where_it_begins_and_where_it_ends),
        cmocka_unit_test(numbers_in_neighbours_of_different_classes_stay_apart),
        cmocka_unit_test(neighbours_that_only_a_style_sheet_keeps_apart_do_not_run_together),
        cmocka_unit_test(a_sentence_keeps_its_button_and_loses_its_ruby_readings),
        cmocka_unit_test(items_keep_the_numbers_that_a_reader_sees),
        cmocka_unit_test(a_formula_comes_once),
        cmocka_unit_test(a_page_that_waits_for_a_script_is_read_all_the_same),
        cmocka_unit_test(what_a_click_opens_is_content),
        cmocka_unit_test(code_has_its_language_and_not_its_line_numbers),
        cmocka_unit_test(a_cell_of_text_stays_in_its_column),
        cmocka_unit_test(an_image_is_the_real_one),
        cmocka_unit_test(a_large_page_loses_what_no_class_or_element_names),
        cmocka_unit_test(a_large_page_has_a_long_passage_once),
        cmocka_unit_test(a_large_page_keeps_what_two_of_its_entries_have_in_common),
        cmocka_unit_test(a_large_page_keeps_short_repeats_and_passages_that_differ_at_all),
        cmocka_unit_test(a_large_page_keeps_the_white_space_of_highlighted_code),
        cmocka_unit_test(a_large_page_keeps_every_cell_of_a_table_without_a_head),
        cmocka_unit_test(a_book_keeps_every_paragraph_to_its_end),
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
        cmocka_unit_test(a_product_keeps_the_price_in_its_form),
        cmocka_unit_test(a_manuals_lines_of_neighbours_and_its_generators_credit_are_dropped),
        cmocka_unit_test(a_thread_keeps_its_posts_without_the_forums_furniture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
