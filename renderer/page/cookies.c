#include "renderer/page/cookies.h"

#include <inttypes.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/http/cookie.h"

static struct str json_bool(bool value)
{
    return value ? STR("true") : STR("false");
}

void cookies_to_browser(struct str lines, struct buf *out)
{
    buf_add_char(out, '[');
    while (lines.len) {
        struct cookie cookie;
        if (!cookie_read(&cookie, str_cut(&lines, '\n'))) {
            continue;
        }
        char *domain = mem_printf("%s%.*s", str_is(cookie.for_subdomains, "TRUE") ? "." : "",
                                  STR_ARG(cookie.domain));
        json_text_next(out);
        buf_add_char(out, '{');
        json_text_put_string(out, "name", cookie.name);
        json_text_put_string(out, "value", cookie.value.ptr ? cookie.value : STR(""));
        json_text_put_string(out, "domain", str_of(domain));
        json_text_put_string(out, "path", cookie.path);
        json_text_put(out, "secure", json_bool(str_is(cookie.secure, "TRUE")));
        json_text_put(out, "httpOnly", json_bool(cookie.is_http_only));
        if (json_text_int(cookie.expiry) > 0) {
            json_text_put_int(out, "expires", json_text_int(cookie.expiry));
        }
        buf_add_char(out, '}');
        free(domain);
    }
    buf_add_char(out, ']');
}

static bool is_listed(struct str name, struct str names)
{
    for (struct str each; json_text_element(&names, &each);) {
        if (str_equal(each, name)) {
            return true;
        }
    }
    return false;
}

static bool covers(const char *domain, struct str host)
{
    return str_is(host, domain + (*domain == '.')) || (*domain == '.' && str_ends(host, domain));
}

static void add_text(struct buf *line, struct str cookie, const char *key, char end)
{
    json_text_unquote(line, json_text_get(cookie, key));
    buf_add_char(line, end);
}

/* The browser refuses a cookie with a tab or a line break in it. */
void cookies_from_browser(struct str array, struct str names, struct str host, struct buf *lines)
{
    for (struct str cookie; json_text_element(&array, &cookie);) {
        char *domain = json_text_dup(json_text_get(cookie, "domain"));
        struct str expires = json_text_get(cookie, "expires");
        if (domain && covers(domain, host) && is_listed(json_text_get(cookie, "name"), names) &&
            !str_is(json_text_get(cookie, "httpOnly"), "true")) {
            int64_t expiry = json_text_int(str_cut(&expires, '.'));
            buf_printf(lines, "%s\t%s\t", domain, *domain == '.' ? "TRUE" : "FALSE");
            add_text(lines, cookie, "path", '\t');
            buf_printf(lines, "%s\t%" PRId64 "\t",
                       str_is(json_text_get(cookie, "secure"), "true") ? "TRUE" : "FALSE",
                       expiry > 0 ? expiry : 0);
            add_text(lines, cookie, "name", '\t');
            add_text(lines, cookie, "value", '\n');
        }
        free(domain);
    }
}
