#include <stdlib.h>

#include "parser/duplicates/steady_text.h"
#include "parser/duplicates/visible_text.h"
#include "parser/traps/link_kind.h"
#include "parser/traps/marks.h"

enum {
    MOST_LINKS = 64
};

/* A kind stands between spaces in a frontier entry. */
static void sort_links(struct link_kinds *kinds, const struct url *page, struct str hrefs)
{
    struct link links[MOST_LINKS] = {0};
    struct buf kind = {0};
    size_t count = 0;
    while (hrefs.len && count < MOST_LINKS) {
        links[count].after = hrefs;
        count += url_parse(&links[count].url, str_cut(&hrefs, ' '), page);
    }
    link_kinds_begin(kinds, page, "a", links, count);
    for (size_t i = 0; i < count; i++) {
        link_kinds_sort(kinds, &links[i], &kind);
    }
    if (strpbrk(buf_text(&kind), " \n")) {
        abort();
    }
    buf_clear(&kind);
    for (size_t i = 0; i < MOST_LINKS; i++) {
        url_clear(&links[i].url);
    }
}

/* The input is a line with a page's target, a line of its links, and its HTML. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str html = {(const char *)data, size};
    struct url page = {0};
    struct link_kinds kinds = {0};
    struct visible_text visible = {0};
    struct marks marks = {0};
    struct buf text = {0};
    url_parse(&page, STR("http://a.test/"), NULL);
    if (url_parse(&page, str_cut(&html, '\n'), &page)) {
        sort_links(&kinds, &page, str_cut(&html, '\n'));
        visible_text_read(&visible, html);
        steady_text_add(&text, buf_str(&visible.text), url_path(&page));
        marks_begin(&marks, STR("a.test"), &page, &kinds.page);
        marks_add_text(&marks, buf_str(&text));
    }
    buf_clear(&text);
    marks_clear(&marks);
    visible_text_clear(&visible);
    link_kinds_clear(&kinds);
    url_clear(&page);
    return 0;
}
