#include "common/core/http/cookie.h"

#define HTTP_ONLY "#HttpOnly_"

bool cookie_read(struct cookie *cookie, struct str line)
{
    cookie->is_http_only = str_starts(line, HTTP_ONLY);
    line = str_skip(line, cookie->is_http_only ? strlen(HTTP_ONLY) : 0);
    if (str_starts(line, "#")) {
        return false;
    }
    cookie->domain = str_cut(&line, '\t');
    cookie->domain = str_skip(cookie->domain, str_starts(cookie->domain, "."));
    cookie->for_subdomains = str_cut(&line, '\t');
    cookie->path = str_cut(&line, '\t');
    cookie->secure = str_cut(&line, '\t');
    cookie->expiry = str_cut(&line, '\t');
    cookie->name = str_cut(&line, '\t');
    cookie->value = line;
    return cookie->domain.len && cookie->name.ptr;
}

bool cookie_is_same(const struct cookie *a, const struct cookie *b)
{
    return str_equal(a->name, b->name) && str_equal(a->path, b->path) &&
           str_equal(a->domain, b->domain) && str_equal(a->for_subdomains, b->for_subdomains);
}

bool cookie_covers_path(const struct cookie *cookie, struct str path)
{
    struct str rest = str_skip(path, cookie->path.len);
    return str_equal(str_head(path, cookie->path.len), cookie->path) &&
           (!rest.len || str_starts(rest, "/") || str_ends(cookie->path, "/"));
}

void cookie_write_key(const struct cookie *cookie, struct buf *out)
{
    buf_printf(out, "%.*s\t%.*s\t%.*s", STR_ARG(cookie->for_subdomains), STR_ARG(cookie->path),
               STR_ARG(cookie->name));
}
