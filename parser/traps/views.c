#include "parser/traps/views.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/core/base/token.h"
#include "parser/traps/query.h"

enum {
    LEAST_LINKS = 4,
    LONGEST_VALUE = 24,
    LONGEST_NUMBER = 2,
    LONGEST_ANCHOR = 400,
    MOST_VALUES = 32 /* of one name; with more it names things, and not views of them */
};

void views_clear(struct views *views)
{
    free(views->offers);
    *views = (struct views){0};
}

/* What the page's own URL has is only carried along, or names the page. */
static bool may_choose_view(struct str parameter, const struct url *page)
{
    struct str value = query_value(parameter);
    return value.len &&
           value.len <= (ascii_is_alpha(value.ptr[0]) ? LONGEST_VALUE : LONGEST_NUMBER) &&
           !token_is_in(value) && !str_has_end(url_path(page), value) &&
           !query_has(url_query(page), parameter);
}

void views_offer(struct views *views, const struct url *page, const struct url *link)
{
    struct str query = url_query(link);
    for (struct str rest = query; rest.len;) {
        struct str parameter = query_cut(&rest);
        if (parameter.len < query.len && may_choose_view(parameter, page)) {
            views->offers =
                mem_grow(views->offers, &views->capacity, views->count, sizeof *views->offers);
            views->offers[views->count++] = (struct offer){parameter, 1};
        }
    }
}

static int by_text(const void *left, const void *right)
{
    const struct offer *a = left;
    const struct offer *b = right;
    int order = memcmp(a->parameter.ptr, b->parameter.ptr, MIN(a->parameter.len, b->parameter.len));
    return order ? order : (int)a->parameter.len - (int)b->parameter.len;
}

/* Leaves each parameter that several links have, once and in order, with their number. */
static void count_links(struct views *views)
{
    struct offer *offers = views->offers;
    size_t kept = 0;
    qsort(offers, views->count, sizeof *offers, by_text);
    for (size_t from = 0, to = 0; from < views->count; from = to) {
        while (to < views->count && str_equal(offers[from].parameter, offers[to].parameter)) {
            to++;
        }
        if (to - from >= LEAST_LINKS) {
            offers[kept++] = (struct offer){offers[from].parameter, to - from};
        }
    }
    views->count = kept;
}

bool views_have(const struct additions *additions, struct str parameter)
{
    return additions_reach(additions, VIEWS, parameter, 1);
}

static void add_view(struct additions *additions, struct str parameter)
{
    struct str name = query_name(parameter);
    if (!views_have(additions, parameter) &&
        !additions_reach(additions, VALUES_OF_VIEW, name, MOST_VALUES)) {
        additions_count(additions, VALUES_OF_VIEW, name, MOST_VALUES);
        additions_count(additions, VIEWS, parameter, 1);
    }
}

/* A row's links all have its thing's name too. But a list has more rows than a row has views, so a
 * view is in at least as many links as its parameter has values. */
void views_learn(struct views *views, struct additions *additions)
{
    const struct offer *offers = views->offers;
    if (views->count) {
        count_links(views);
    }
    for (size_t from = 0, to = 0; from < views->count; from = to) {
        struct str name = query_name(offers[from].parameter);
        while (to < views->count && str_equal(query_name(offers[to].parameter), name)) {
            to++;
        }
        for (size_t i = from; i < to; i++) {
            if (offers[i].links >= to - from) {
                add_view(additions, offers[i].parameter);
            }
        }
    }
    views->count = 0;
}

/* Copies the text of the anchor that `html` begins within, and returns it. */
static struct str read_label(char label[LONGEST_ANCHOR], struct str html)
{
    size_t len = 0;
    bool is_in_tag = false;
    for (struct str rest = str_head(html, LONGEST_ANCHOR);
         rest.len && !str_starts_nocase(rest, "</a>"); rest = str_skip(rest, 1)) {
        is_in_tag |= rest.ptr[0] == '<';
        if (!is_in_tag) {
            label[len++] = rest.ptr[0];
        }
        is_in_tag &= rest.ptr[0] != '>';
    }
    return (struct str){label, len};
}

bool views_is_titled(struct additions *additions, const struct link *link)
{
    char letters[LONGEST_ANCHOR];
    struct str label = read_label(letters, link->after);
    size_t len = 0;
    if (token_is_in(label)) {
        return false;
    }
    for (size_t i = 0; i < label.len; i++) {
        if (ascii_is_alpha(letters[i]) || (uint8_t)letters[i] >= 0x80) {
            letters[len++] = letters[i];
        }
    }
    return len &&
           !additions_repeat(additions, LABELS, (struct str){letters, len}, url_target(&link->url));
}
