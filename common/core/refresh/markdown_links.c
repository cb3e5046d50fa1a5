#include "common/core/refresh/markdown_links.h"

#include "common/core/url/url.h"

enum {
    SHORTEST_TOKEN = 10 /* a time in seconds has as many digits */
};

static bool is_token(struct str value)
{
    bool has_digit = false;
    for (size_t i = 0; i < value.len; i++) {
        has_digit |= ascii_is_digit(value.ptr[i]);
    }
    return has_digit && value.len >= SHORTEST_TOKEN;
}

static void add_steady_link(struct buf *out, struct url *url, struct str strip_params)
{
    url_strip_params(url, strip_params);
    buf_add(out, url_origin(url));
    for (struct str rest = url_path(url); rest.ptr; buf_add_char(out, '/')) {
        struct str segment = str_cut(&rest, '/');
        buf_add(out, str_cut(&segment, ';'));
    }
    for (struct str rest = url_query(url); rest.ptr; buf_add_char(out, '&')) {
        struct str value = str_cut(&rest, '&');
        buf_add(out, str_cut(&value, '='));
        buf_add_char(out, '=');
        buf_add(out, is_token(value) ? STR_NONE : value);
    }
}

static void write_steady(struct buf *out, struct str markdown, struct str strip_params)
{
    struct url url = {0};
    while (markdown.ptr) {
        buf_add(out, str_cut(&markdown, ']'));
        buf_add_char(out, ']');
        size_t end = 1;
        while (str_starts(markdown, "(") && end < markdown.len &&
               !strchr(") \n]", markdown.ptr[end])) {
            end++;
        }
        if (end > 1 && url_parse(&url, str_skip(str_head(markdown, end), 1), NULL)) {
            add_steady_link(out, &url, strip_params);
            markdown = str_skip(markdown, end);
        }
    }
    url_clear(&url);
}

bool markdown_links_agree(struct str a, struct str b, struct str strip_params)
{
    struct buf steady_a = {0};
    struct buf steady_b = {0};
    write_steady(&steady_a, a, strip_params);
    write_steady(&steady_b, b, strip_params);
    bool agree = str_equal(buf_str(&steady_a), buf_str(&steady_b));
    buf_clear(&steady_a);
    buf_clear(&steady_b);
    return agree;
}
