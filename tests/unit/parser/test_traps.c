#include "common/core/base/mem.h"
#include "common/core/base/token.h"
#include "parser/duplicates/steady_text.h"
#include "parser/duplicates/visible_text.h"
#include "parser/traps/link_kind.h"
#include "parser/traps/marks.h"
#include "tests/unit/support/unit.h"

static void parse(struct url *url, const char *target)
{
    assert_true(url_parse(url, STR("http://a.test"), NULL));
    assert_true(url_parse(url, str_of(target), url));
}

TEST(tokens_are_told_from_names_and_article_numbers)
{
    const char *tokens[] = {"a3f9c21b",      "sid=0A1B2C3D4E5F6071",
                            "x9Kq2mZ7pL4w",  "1798621200",
                            "1798621200123", "550e8400-e29b-41d4-a716-446655440000"};
    const char *words[] = {"getElementsByTagName", "MZ7L3480HCHQ", "12345678",     "9783161484100",
                           "keynote-2027",         "deadbeef",     "utf8encoding", ""};
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        assert_true(token_is_in(str_of(tokens[i])));
    }
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        assert_false(token_is_in(str_of(words[i])));
    }
}

TEST(steady_text_drops_clocks_timings_and_a_few_tokens)
{
    const char *cases[][2] = {
        {"at  2027-01-02T09:00:01Z\nray a3f9c21b, in 12 ms or 0.0123s", "at  \nray  in  ms or "},
        {"10:30 2:03:59 lag 5 ms 2.5 seconds 0ff1ce00",
         "10:30 2:03:59 lag 5 ms 2.5 seconds 0ff1ce00"},
        {"a0000001 a0000002 a0000003 a0000004 a0000005",
         "a0000001 a0000002 a0000003 a0000004 a0000005"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf out = {0};
        steady_text_add(&out, str_of(cases[i][0]), STR("/order/0ff1ce00"));
        assert_str(buf_str(&out), cases[i][1]);
        buf_clear(&out);
    }
}

TEST(visible_text_has_a_line_for_each_row_and_sets_menus_apart)
{
    struct visible_text visible = {0};
    visible_text_read(&visible, STR("<!doctype html><nav><a href=/a?t=a3f9c21b&b>Menu</a></nav>"
                                    "<script>x<y</script><!-- <p>no --><tr><td>1 < 2<td>b\nc</tr>"
                                    "<img src=i.png><pre>d\ne</pre><style>p{}</style><b"));
    assert_str(buf_str(&visible.text), "1 < 2 b c \nd\ne \n");
    assert_str(buf_str(&visible.around), "Menu \n");
    assert_str(buf_str(&visible.sources), "i.png\n");
    assert_str(buf_str(&visible.hrefs), "/ab\n");
    visible_text_read(&visible, STR("<nav>Never closed"));
    assert_str(buf_str(&visible.text), "Never closed \n");
    visible_text_clear(&visible);
}

TEST(links_are_sorted_by_how_they_differ_from_their_page)
{
    /* In order, since a second addition of a part differs from the first. */
    const char *cases[][3] = {
        {"/docs/a.html", "b.html", ""},
        {"/shop", "?page=2", "s/shop?page"},
        {"/shop", "?sort=price", "j/*?sort"},
        {"/shop", "?per_page=50", "j/*?per_page"},
        {"/shop", "?property_page=2", "s/shop?property_page"},
        {"/shop?page=2", "?page=2&sort=price", "v/*?sort"},
        {"/shop?page=2", "/product.php?id=7", "i/product.php?id"},
        {"/shop", "/view?cat=1&id=7", "o/view?cat&id"},
        {"/c/hats/", "page/2/", "s/c/*/page/#"},
        {"/p/7", "/p/8", "s/p/#"},
        {"/wiki/Lamps", "/w?title=Lamps&action=edit", "a/w?title&action"},
        {"/news/a", "/login?next=%2Fnews%2Fa", "a/login?next"},
        {"/cal/2027/january", "/cal/2027/february", "t/cal/#/#"},
        {"/cal/2027/01", "/day?d=20270104", "d/day?d=#"},
        {"/", "/2027/01/a-long-title", ""},
        {"/x/one/", "print/", ""},
        {"/x/two/", "print/", "p/*/print"},
        {"/x/two/print/", "print/", "p/x/*/*"},
        {"/", "/about?sid=a3f9c21b", "i/about"},
        {"/", "/rev/1994ab093b07?n=7", "i/rev/*?n"},
        {"/", "/room/1994ab093b07?month=2027-01", "d/room/#ab#b#?month=#-#"},
    };
    struct link_kinds kinds = {0};
    struct url page = {0};
    struct link link = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf kind = {0};
        parse(&page, cases[i][0]);
        assert_true(url_parse(&link.url, str_of(cases[i][1]), &page));
        link_kinds_begin(&kinds, &page, NULL, NULL, 0);
        link_kinds_sort(&kinds, &link, &kind);
        assert_str(buf_str(&kind), cases[i][2]);
        buf_clear(&kind);
    }
    url_clear(&page);
    url_clear(&link.url);
    link_kinds_clear(&kinds);
}

TEST(each_view_of_a_lists_rows_has_its_own_kind_and_no_row_has)
{
    const char *rows[] = {"ash", "elm", "fir", "oak", "yew"};
    const char *views[] = {"show", "print", "mail", "cite"};
    struct link links[COUNT_OF(rows) * COUNT_OF(views)] = {0};
    struct link_kinds kinds = {0};
    struct url page = {0};
    parse(&page, "/list");
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        char target[40];
        snprintf(target, sizeof target, "/w?tree=%s&do=%s", rows[i / COUNT_OF(views)],
                 views[i % COUNT_OF(views)]);
        parse(&links[i].url, target);
    }
    link_kinds_begin(&kinds, &page, NULL, links, COUNT_OF(links));
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        struct buf kind = {0};
        char wanted[40];
        snprintf(wanted, sizeof wanted, "o/w?tree&do=%s", views[i % COUNT_OF(views)]);
        link_kinds_sort(&kinds, &links[i], &kind);
        assert_str(buf_str(&kind), wanted);
        buf_clear(&kind);
        url_clear(&links[i].url);
    }
    url_clear(&page);
    link_kinds_clear(&kinds);
}

/* Sorts the links of the things from 1 to 9, each with its label, and checks those of the last. In
 * the targets, "#" stands for the thing's number. A label of "title" differs from thing to thing.
 */
static void check_things(const char *page_target, const char *const links_of_one[][3], size_t each)
{
    struct link links[9 * 2] = {0};
    char titles[9][8];
    struct link_kinds kinds = {0};
    struct url page = {0};
    char target[40];
    bool is_list = !strchr(page_target, '#');
    for (size_t i = 0; i < 9 * each; i++) {
        const char *const *spec = links_of_one[i % each];
        snprintf(target, sizeof target, "%s", spec[0]);
        *strchr(target, '#') = (char)('1' + i / each);
        parse(&links[i].url, target);
        snprintf(titles[i / each], sizeof titles[0], "%c</a>", (char)('a' + i / each));
        links[i].after = str_of(strcmp(spec[1], "title") == 0 ? titles[i / each] : spec[1]);
    }
    for (size_t i = 0; i < 9 * each; i++) {
        struct buf kind = {0};
        snprintf(target, sizeof target, "%s", page_target);
        if (!is_list) {
            *strchr(target, '#') = (char)('1' + i / each);
        }
        parse(&page, target);
        link_kinds_begin(&kinds, &page, NULL, links, 9 * each);
        link_kinds_sort(&kinds, &links[i], &kind);
        if (i >= 8 * each) {
            assert_str(buf_str(&kind), links_of_one[i % each][2]);
        }
        buf_clear(&kind);
    }
    for (size_t i = 0; i < 9 * each; i++) {
        url_clear(&links[i].url);
    }
    url_clear(&page);
    link_kinds_clear(&kinds);
}

TEST(a_label_with_a_word_in_the_path_is_a_view_of_a_thing)
{
    const struct {
        const char *page;
        const char *links[2][3];
    } cases[] = {
        {"/", {{"/jobs/#", "More", "i/*/*/save"}, {"/jobs/#/save", "Save", "u/*/*/save"}}},
        {"/", {{"/show/#", "title", "i/mail/*"}, {"/mail/#", "<img>", "u/mail/*"}}},
        {"/", {{"/u/#/a1", "One", ""}, {"/u/#/a2", "Two", ""}}},
        {"/show/#", {{"/share/#", "Share", "w/share/*"}, {"/de/#", "title", ""}}},
        {"/a/show.do;s=1?id=#",
         {{"/a/edit.do;s=1?id=#", "Edit", "w/*/edit.do?*"}, {"/b/x?id=#", "Go", "i/b/*?id"}}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_things(cases[i].page, cases[i].links, COUNT_OF(cases[i].links));
    }
}

TEST(short_parts_in_different_groups_are_not_taken_for_each_other)
{
    struct additions additions = {0};
    char part[8];
    for (uint64_t group = 0; group < LISTED_AT_DEPTH; group++) {
        for (int number = 0; number < 100; number++) {
            snprintf(part, sizeof part, "/%d", number);
            assert_false(additions_have(&additions, group, str_of(part)));
            additions_repeat(&additions, group, str_of(part), STR("/"));
        }
    }
    additions_clear(&additions);
}

TEST(a_link_is_titled_if_no_other_has_its_letters)
{
    const struct {
        const char *target, *after;
        bool is_titled;
    } cases[] = {
        {"/a", "<b class=x>Brass lamp</b></a> Print", true},
        {"/a", "Brass lamp</a>", true},
        {"/b", "Brass lamp (12)</A>", false},
        {"/c", "<img src=c.png></a>C", false},
        {"/d", "a3f9c21b</a>", false},
    };
    struct additions additions = {0};
    struct link link = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        parse(&link.url, cases[i].target);
        link.after = str_of(cases[i].after);
        assert_int_equal(views_is_titled(&additions, &link), cases[i].is_titled);
    }
    url_clear(&link.url);
    additions_clear(&additions);
}

TEST(an_action_passes_its_kind_to_no_page_that_is_new_without_its_token)
{
    struct link_kinds kinds = {0};
    struct url page = {0};
    struct link link = {0};
    struct buf kind = {0};
    parse(&page, "/p/7?t=a3f9c21b");
    link_kinds_begin(&kinds, &page, "a/p/#", NULL, 0);
    parse(&link.url, "/p/8?t=b4e0d32c");
    assert_int_equal(link_kinds_sort(&kinds, &link, &kind), LINK_KIND_THING);
    parse(&link.url, "/p/8?t=c5f1e43d");
    assert_int_equal(link_kinds_sort(&kinds, &link, &kind), LINK_KIND_STEP);
    buf_clear(&kind);
    url_clear(&page);
    url_clear(&link.url);
    link_kinds_clear(&kinds);
}

TEST(a_file_that_each_commit_links_to_is_a_view_and_no_new_variant)
{
    struct link_kinds kinds = {0};
    struct url page = {0};
    struct link link = {0};
    struct buf kind = {0};
    for (int commit = 0; commit < 10; commit++) {
        char target[60];
        snprintf(target, sizeof target, "/?a=tree;hb=a3f9c21b%d", commit);
        parse(&page, target);
        snprintf(target, sizeof target, "/?a=tree;f=src;h=b4e0d32c%d;hb=a3f9c21b%d",
                 commit / 9 ? 0 : commit, commit);
        parse(&link.url, target);
        link_kinds_begin(&kinds, &page, NULL, NULL, 0);
        assert_int_equal(link_kinds_sort(&kinds, &link, &kind),
                         commit < 9 ? LINK_KIND_FIRST_VARIANT : LINK_KIND_ACTION);
    }
    buf_clear(&kind);
    url_clear(&page);
    url_clear(&link.url);
    link_kinds_clear(&kinds);
}

TEST(what_only_repeats_the_url_or_counts_leaves_no_mark)
{
    const struct {
        const char *target, *lines;
        size_t strong, weak;
    } pages[] = {
        {"/cal/2027/03", "March 2027 \n1 2 3 \nNo events ", 2, 1},
        {"/cal/2031/11", "Novembre 2031 \nOctober \n29 30 \nNo events ", 0, 0},
        {"/shop?color=red&page=7", "Results for red \n6 7 8 \nBlue (12) ", 3, 2},
        {"/shop?color=green&page=90", "Results for green \n89 90 91 \nBlue (3) ", 0, 0},
        {"/shop?page=3", "Results for 4711 \n$12.99 ", 1, 2},
    };
    struct marks marks = {0};
    struct shape shape = {0};
    struct url url = {0};
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        parse(&url, pages[i].target);
        shape_read(&shape, &url);
        marks_begin(&marks, STR("a.test"), &url, &shape);
        marks_add_text(&marks, str_of(pages[i].lines));
        assert_int_equal(marks.strong.count, pages[i].strong);
        assert_int_equal(marks.weak.count, pages[i].weak);
    }
    marks_clear(&marks);
    shape_clear(&shape);
    url_clear(&url);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_are_told_from_names_and_article_numbers),
        cmocka_unit_test(steady_text_drops_clocks_timings_and_a_few_tokens),
        cmocka_unit_test(visible_text_has_a_line_for_each_row_and_sets_menus_apart),
        cmocka_unit_test(links_are_sorted_by_how_they_differ_from_their_page),
        cmocka_unit_test(each_view_of_a_lists_rows_has_its_own_kind_and_no_row_has),
        cmocka_unit_test(a_label_with_a_word_in_the_path_is_a_view_of_a_thing),
        cmocka_unit_test(short_parts_in_different_groups_are_not_taken_for_each_other),
        cmocka_unit_test(a_link_is_titled_if_no_other_has_its_letters),
        cmocka_unit_test(an_action_passes_its_kind_to_no_page_that_is_new_without_its_token),
        cmocka_unit_test(a_file_that_each_commit_links_to_is_a_view_and_no_new_variant),
        cmocka_unit_test(what_only_repeats_the_url_or_counts_leaves_no_mark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
