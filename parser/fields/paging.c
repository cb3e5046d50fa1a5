#include "parser/fields/paging.h"

#include "common/core/base/json_text.h"

static bool is_named(struct str pair, const char *param)
{
    struct buf name = {0};
    url_add_decoded(&name, str_cut(&pair, '='));
    bool is_it = str_is(buf_str(&name), param);
    buf_clear(&name);
    return is_it;
}

static struct str find_pair(const struct url *url, const char *param)
{
    for (struct str rest = url_query(url); rest.ptr;) {
        struct str pair = str_cut(&rest, '&');
        if (is_named(pair, param)) {
            return pair;
        }
    }
    return STR_NONE;
}

static void add_with(struct buf *out, const struct url *url, const char *param, struct str value)
{
    struct str href = url_href(url);
    struct str pair = find_pair(url, param);
    size_t at = pair.ptr ? (size_t)(pair.ptr - href.ptr) : href.len;
    buf_add(out, str_head(href, at));
    buf_add_text(out, pair.ptr ? "" : url_query(url).len ? "&" : url_query(url).ptr ? "" : "?");
    url_add_form_encoded(out, str_of(param));
    buf_add_char(out, '=');
    url_add_form_encoded(out, value);
    buf_add(out, str_skip(href, at + pair.len));
}

void paging_follow(struct buf *out, const struct url *url, const char *param, struct str cursor)
{
    struct buf text = {0};
    struct url link = {0};
    if (!json_text_unquote(&text, cursor) && cursor.len && strchr("-0123456789", cursor.ptr[0])) {
        buf_add(&text, cursor);
    }
    struct str value = buf_str(&text);
    bool may_be_link =
        !param || str_starts(value, "http") || str_starts(value, "/") || str_starts(value, "?");
    if (value.len && may_be_link && url_parse(&link, value, url) &&
        (!param || find_pair(&link, param).ptr)) {
        buf_add(out, url_href(&link));
    } else if (value.len && param) {
        add_with(out, url, param, value);
    }
    url_clear(&link);
    buf_clear(&text);
}

void paging_count(struct buf *out, const struct url *url, const char *param, int64_t start,
                  int64_t step)
{
    struct str value = find_pair(url, param);
    struct buf number = {0};
    str_cut(&value, '=');
    if ((!value.len || str_to_int(value, &start)) && start < INT64_MAX - step) {
        buf_add_int(&number, start + step);
        add_with(out, url, param, buf_str(&number));
    }
    buf_clear(&number);
}
