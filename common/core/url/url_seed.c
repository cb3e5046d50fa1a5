/* URLs as people type them. Behind "https://" the standard finds a host in almost anything, so
 * input without a scheme must also look like a host. */
#include "common/core/base/text.h"
#include "common/core/url/url.h"
#include "common/core/url/url_internal.h"

enum {
    QUOTED_MAX_BYTES = 80
};

static const char *const FAULTS[] = {
    [URL_FAULT_NONE] = NULL,
    [URL_FAULT_SCHEME] = "only http and https can be fetched",
    [URL_FAULT_HOST] = "its host is missing or not valid",
    [URL_FAULT_PORT] = "its port is not a number from 0 to 65535",
    [URL_FAULT_LENGTH] = "it is longer than 64 KiB",
};

/* In "localhost:8080/x", what precedes the colon is a host. */
static bool has_scheme(struct str input)
{
    struct str scheme = url_scheme_of(input);
    if (str_is_nocase(scheme, "http") || str_is_nocase(scheme, "https")) {
        return true;
    }
    struct str rest = str_skip(input, scheme.len + 1);
    bool port_follows = rest.len && ascii_is_digit(rest.ptr[0]);
    bool is_dotted = str_find(scheme, '.') < scheme.len && !str_starts(rest, "//");
    return scheme.ptr && !port_follows && !is_dotted;
}

static bool is_plain_name(struct str host)
{
    for (size_t i = 0; i < host.len; i++) {
        char c = host.ptr[i];
        bool joins_labels = c == '.' && i > 0 && host.ptr[i - 1] != '.';
        if (!ascii_is_alpha(c) && !ascii_is_digit(c) && c != '-' && c != '_' && !joins_labels) {
            return false;
        }
    }
    return !str_is(host, "http") && !str_is(host, "https");
}

/* Turns away a path, a mail address, a bare number and "http//example.org". */
static bool looks_like_host(const struct url *url, struct str typed)
{
    struct str host = url_host(url);
    if (url_is_slash(typed.ptr[0]) || url_userinfo(url).ptr) {
        return false;
    }
    if (url_host_is_address(url)) {
        return host.ptr[0] == '[' || str_equal(str_head(typed, host.len), host);
    }
    return is_plain_name(host);
}

static const char *parse_without_scheme(struct url *url, struct str typed)
{
    struct buf whole = {0};
    typed = str_skip(typed, str_starts(typed, "//") ? 2 : 0);
    buf_add_text(&whole, "https://");
    buf_add(&whole, typed);
    const char *fault = FAULTS[url_resolve(url, buf_str(&whole), NULL, NULL)];
    if (!fault && !looks_like_host(url, str_skip(buf_str(&whole), strlen("https://")))) {
        fault = "it starts with neither http://, https:// nor a host name";
    }
    buf_clear(&whole);
    return fault;
}

/* In "https://https://a.test/", and in "http://https//a.test/" as an address bar rewrites that, the
 * standard finds the host "https". */
static bool has_second_scheme(struct str typed)
{
    struct str rest = str_skip(typed, url_scheme_of(typed).len + 1);
    while (rest.len && url_is_slash(rest.ptr[0])) {
        rest = str_skip(rest, 1);
    }
    struct str second = url_scheme_of(rest);
    return (second.ptr && str_starts(str_skip(rest, second.len), "://")) ||
           str_starts_nocase(rest, "http:/") || str_starts_nocase(rest, "https:/") ||
           str_starts_nocase(rest, "http//") || str_starts_nocase(rest, "https//");
}

static const char *parse_with_scheme(struct url *url, struct str typed)
{
    enum url_fault fault = url_resolve(url, typed, NULL, NULL);
    return fault != URL_FAULT_SCHEME && has_second_scheme(typed)
               ? "it has two schemes; keep one http:// or https://"
               : FAULTS[fault];
}

static const char *parse_typed(struct url *url, struct str typed)
{
    if (!typed.len) {
        return "it is empty";
    }
    /* The standard would drop these, and so join two columns or lines into one URL. */
    for (size_t i = 0; i < typed.len; i++) {
        if ((unsigned char)typed.ptr[i] < ' ') {
            return "it holds a tab, a line break or another control character";
        }
    }
    return has_scheme(typed) ? parse_with_scheme(url, typed) : parse_without_scheme(url, typed);
}

/* Whatever precedes an at sign may be a password. So may a word of a connection string, which
 * becomes a seed when the string is typed without quotes. */
static void add_quoted(struct buf *out, struct str typed)
{
    const char *at_sign = typed.len ? memrchr(typed.ptr, '@', typed.len) : NULL;
    size_t start = at_sign ? (size_t)(at_sign - typed.ptr) : 0;
    size_t end = typed.len - text_find_password(typed).len;
    struct str shown = str_head(str_skip(str_head(typed, end), start), QUOTED_MAX_BYTES);
    buf_add_text(out, at_sign ? "..." : "");
    text_add_printable(out, shown);
    buf_add_text(out, start + shown.len < typed.len ? "..." : "");
}

bool url_parse_seed(struct url *url, struct str input, struct error *err)
{
    struct url parsed = {0};
    struct str typed = str_trim(input);
    const char *fault = parse_typed(&parsed, typed);
    if (fault) {
        struct buf quoted = {0};
        add_quoted(&quoted, typed);
        error_set(err, "\"%s\" is not a usable URL: %s", buf_text(&quoted), fault);
        buf_clear(&quoted);
        url_clear(&parsed);
    }
    url_clear(url);
    *url = parsed;
    return !fault;
}
