#include "cli/input/cookie_import.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/core/base/units.h"

/* The end of the year 9999. */
#define LATEST_S 253402300799.0

/* Exporters write fractions, and some an exponent. */
static bool read_seconds(struct str text, double *seconds)
{
    char *copy = str_dup(text);
    char *end;
    *seconds = strtod(copy, &end);
    bool ok = *end == '\0' && isfinite(*seconds);
    free(copy);
    return ok;
}

/* `*at_s` is 0 for a cookie that lasts for the session. */
static bool read_expiry(struct str text, int64_t *at_s)
{
    double seconds = 0;
    if (text.len == 0 || read_seconds(text, &seconds)) {
        *at_s = seconds == -1 ? 0 : (int64_t)fmax(-1, fmin(seconds, LATEST_S));
        return true;
    }
    int64_t at_ms = 0;
    bool ok = units_parse_time(text, &at_ms, &(struct error){0});
    *at_s = at_ms < 1000 ? -1 : at_ms / 1000;
    return ok;
}

/* A tab or a line break would shift the fields of the line. */
static bool has_control(struct str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.ptr[i] < ' ') {
            return true;
        }
    }
    return false;
}

/* wget saves the port with the domain, though a cookie is for every port. */
static void add_domain(struct buf *out, struct str domain)
{
    int64_t number;
    struct str port = domain;
    struct str host = str_cut(&port, ':');
    host = str_to_int(port, &number) ? host : domain;
    for (size_t i = 0; i < host.len; i++) {
        buf_add_char(out, ascii_lower(host.ptr[i]));
    }
}

const char *cookie_import_add(struct cookie_import *import, const struct imported_cookie *cookie)
{
    int64_t expires_s;
    if (str_skip(cookie->domain, str_starts(cookie->domain, ".")).len == 0 ||
        str_starts(cookie->domain, "#")) {
        return "the cookie has no domain";
    }
    if (has_control(cookie->domain) || has_control(cookie->path) || has_control(cookie->name) ||
        has_control(cookie->value)) {
        return "the cookie holds a tab, a line break or another control character";
    }
    if (!read_expiry(cookie->expiry, &expires_s)) {
        return "the cookie's expiry is not a number of seconds since 1970";
    }
    if (expires_s != 0 && expires_s <= import->now_s) {
        import->expired++;
        return NULL;
    }
    import->added++;
    buf_add_text(import->lines, cookie->is_http_only ? "#HttpOnly_" : "");
    add_domain(import->lines, cookie->domain);
    struct str path = cookie->path.len ? cookie->path : STR("/");
    buf_printf(import->lines, "\t%s\t%.*s\t%s\t%" PRId64 "\t%.*s\t%.*s\n",
               cookie->for_subdomains ? "TRUE" : "FALSE", STR_ARG(path),
               cookie->is_secure ? "TRUE" : "FALSE", expires_s, STR_ARG(cookie->name),
               STR_ARG(cookie->value));
    return NULL;
}
