/* Which parts of a page are its main content. */
#include "tests/unit/support/content_text.h"

#define ARTICLE "<meta property=og:type content=article>"
#define MENU "<ul class=mainMenu><li><a href=/>Home</a><li><a href=/a>About</a></ul>"
#define THRICE(text) text text text

TEST(an_empty_page_gives_nothing)
{
    assert_text("", "");
    assert_markdown("<h1></h1><ul><li></ul><hr>", "");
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
        cmocka_unit_test(a_page_that_waits_for_a_script_is_read_all_the_same),
        cmocka_unit_test(what_a_click_opens_is_content),
        cmocka_unit_test(a_large_page_loses_what_no_class_or_element_names),
        cmocka_unit_test(a_large_page_has_a_long_passage_once),
        cmocka_unit_test(a_large_page_keeps_what_two_of_its_entries_have_in_common),
        cmocka_unit_test(a_large_page_keeps_short_repeats_and_passages_that_differ_at_all),
        cmocka_unit_test(a_large_page_keeps_the_white_space_of_highlighted_code),
        cmocka_unit_test(a_large_page_keeps_every_cell_of_a_table_without_a_head),
        cmocka_unit_test(a_book_keeps_every_paragraph_to_its_end),
        cmocka_unit_test(a_product_keeps_the_price_in_its_form),
        cmocka_unit_test(a_manuals_lines_of_neighbours_and_its_generators_credit_are_dropped),
        cmocka_unit_test(a_thread_keeps_its_posts_without_the_forums_furniture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
