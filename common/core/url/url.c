/* The standard's state machine, cut down to two schemes, is a split at delimiters. Each part is
 * written straight into the canonical text. */
#include "common/core/url/url.h"

#include "common/core/url/url_internal.h"

static struct str scheme_prefix(const struct url *url)
{
    return url->https ? STR("https://") : STR("http://");
}

static uint16_t default_port(const struct url *url)
{
    return url->https ? 443 : 80;
}

static size_t find_slash(struct str s)
{
    size_t i = 0;
    while (i < s.len && !url_is_slash(s.ptr[i])) {
        i++;
    }
    return i;
}

static size_t count_slashes(struct str s)
{
    size_t i = 0;
    while (i < s.len && url_is_slash(s.ptr[i])) {
        i++;
    }
    return i;
}

static bool continues_scheme(char c)
{
    return ascii_is_alpha(c) || ascii_is_digit(c) || c == '+' || c == '-' || c == '.';
}

struct str url_scheme_of(struct str input)
{
    size_t i = 0;
    while (i < input.len && continues_scheme(input.ptr[i])) {
        i++;
    }
    bool found = i < input.len && input.ptr[i] == ':' && ascii_is_alpha(input.ptr[0]);
    return found ? str_head(input, i) : STR_NONE;
}

static void add_userinfo(struct buf *text, struct str userinfo)
{
    size_t start = text->len;
    url_add_encoded(text, str_cut(&userinfo, ':'), URL_ESCAPES_USERINFO);
    if (userinfo.len) {
        buf_add_char(text, ':');
        url_add_encoded(text, userinfo, URL_ESCAPES_USERINFO);
    }
    if (text->len > start) {
        buf_add_char(text, '@');
    }
}

static bool add_port(struct url *url, struct str digits)
{
    int64_t port = default_port(url);
    if (digits.len && (digits.ptr[0] == '-' || !str_to_int(digits, &port) || port > UINT16_MAX)) {
        return false;
    }
    url->port = (uint16_t)port;
    if (port != default_port(url)) {
        buf_add_char(&url->text, ':');
        buf_add_int(&url->text, port);
    }
    return true;
}

static enum url_fault add_authority(struct url *url, struct str authority)
{
    buf_add(&url->text, scheme_prefix(url));
    const char *at_sign = authority.len ? memrchr(authority.ptr, '@', authority.len) : NULL;
    if (at_sign) {
        size_t len = (size_t)(at_sign - authority.ptr);
        add_userinfo(&url->text, str_head(authority, len));
        authority = str_skip(authority, len + 1);
    }
    size_t bracketed = str_starts(authority, "[") ? str_find(authority, ']') : 0;
    size_t host_len = bracketed + str_find(str_skip(authority, bracketed), ':');
    url->host_at = url->text.len;
    if (!url_add_host(&url->text, str_head(authority, host_len))) {
        return URL_FAULT_HOST;
    }
    url->host_end = url->text.len;
    if (!add_port(url, str_skip(authority, host_len + 1))) {
        return URL_FAULT_PORT;
    }
    url->path_at = url->text.len;
    return URL_FAULT_NONE;
}

size_t url_segment_dots(struct str segment)
{
    size_t dots = 0;
    for (; segment.len && dots < 2; dots++) {
        if (segment.ptr[0] == '.') {
            segment = str_skip(segment, 1);
        } else if (segment.ptr[0] == '%' && str_starts_nocase(segment, "%2e")) {
            segment = str_skip(segment, 3);
        } else {
            return 0;
        }
    }
    return segment.len ? 0 : dots;
}

static void drop_segment(struct url *url)
{
    const char *slash = memrchr(url->text.ptr + url->path_at, '/', url->text.len - url->path_at);
    if (slash) {
        buf_truncate(&url->text, (size_t)(slash - url->text.ptr));
    }
}

/* Appends each segment of `path` after a slash. */
static void add_segments(struct url *url, struct str path)
{
    for (bool last = false; !last;) {
        struct str segment = str_head(path, find_slash(path));
        size_t dots = url_segment_dots(segment);
        last = segment.len == path.len;
        if (dots == 2) {
            drop_segment(url);
        }
        if (!dots || last) {
            buf_add_char(&url->text, '/');
        }
        if (!dots) {
            url_add_encoded(&url->text, segment, URL_ESCAPES_PATH);
        }
        path = str_skip(path, segment.len + 1);
    }
    url->path_end = url->text.len;
}

/* Makes `url` the first `len` bytes of `base`. */
static void inherit(struct url *url, const struct url *base, size_t len)
{
    struct buf text = url->text;
    buf_truncate(&text, 0);
    buf_add(&text, str_head(url_href(base), len));
    *url = *base;
    url->text = text;
    url->route_len = 0;
}

static size_t target_end(const struct url *url)
{
    return url->text.len - url->route_len;
}

static void add_relative(struct url *url, struct str path, bool has_query, const struct url *base)
{
    if (!path.len) {
        inherit(url, base, has_query ? base->path_end : target_end(base));
    } else if (url_is_slash(path.ptr[0])) {
        inherit(url, base, base->path_at);
        add_segments(url, str_skip(path, 1));
    } else {
        inherit(url, base, base->path_end);
        drop_segment(url);
        add_segments(url, path);
    }
}

static enum url_fault add_absolute(struct url *url, struct str rest)
{
    rest = str_skip(rest, count_slashes(rest));
    size_t authority_len = find_slash(rest);
    enum url_fault fault = add_authority(url, str_head(rest, authority_len));
    if (!fault) {
        add_segments(url, str_skip(rest, authority_len + 1));
    }
    return fault;
}

/* `url` is empty, and `input` has neither padding nor a fragment. */
static enum url_fault build(struct url *url, struct str input, const struct url *base,
                            const char *encoding)
{
    struct str query = input;
    struct str rest = str_cut(&query, '?');
    struct str scheme = url_scheme_of(rest);
    bool has_base = base && base->text.len;
    if (scheme.ptr) {
        url->https = str_is_nocase(scheme, "https");
        rest = str_skip(rest, scheme.len + 1);
    } else {
        url->https = has_base && base->https;
    }
    if (scheme.ptr ? !url->https && !str_is_nocase(scheme, "http") : !has_base) {
        return URL_FAULT_SCHEME;
    }
    enum url_fault fault = URL_FAULT_NONE;
    if (has_base && base->https == url->https && count_slashes(rest) < 2) {
        add_relative(url, rest, query.ptr != NULL, base);
    } else {
        fault = add_absolute(url, rest);
    }
    if (!fault && query.ptr) {
        buf_add_char(&url->text, '?');
        url_add_query(&url->text, query, encoding);
    }
    return url->text.len > URL_MAX_BYTES ? URL_FAULT_LENGTH : fault;
}

static struct str trim_controls(struct str s)
{
    while (s.len && (unsigned char)s.ptr[0] <= ' ') {
        s = str_skip(s, 1);
    }
    while (s.len && (unsigned char)s.ptr[s.len - 1] <= ' ') {
        s.len--;
    }
    return s;
}

static bool is_break(char c)
{
    return c == '\t' || c == '\n' || c == '\r';
}

/* `input` without tabs and line breaks. It is copied, into `spare`, only if it has any. */
static struct str without_breaks(struct str input, struct buf *spare)
{
    size_t i = 0;
    while (i < input.len && !is_break(input.ptr[i])) {
        i++;
    }
    if (i == input.len) {
        return input;
    }
    for (i = 0; i < input.len; i++) {
        if (!is_break(input.ptr[i])) {
            buf_add_char(spare, input.ptr[i]);
        }
    }
    return buf_str(spare);
}

static void make_empty(struct url *url)
{
    buf_truncate(&url->text, 0);
    *url = (struct url){.text = url->text};
}

enum url_fault url_resolve(struct url *url, struct str input, const struct url *base,
                           const char *encoding)
{
    /* When the URL is its own base or input, its old text must outlive the building of the new. */
    struct url old = {0};
    if (base == url || (uintptr_t)input.ptr - (uintptr_t)url->text.ptr < url->text.len) {
        old = *url;
        *url = (struct url){0};
        base = base == url ? &old : base;
    }
    struct buf spare = {0};
    enum url_fault fault = URL_FAULT_LENGTH;
    input = trim_controls(input);
    input = str_head(input, str_find(input, '#'));
    make_empty(url);
    if (input.len <= URL_MAX_BYTES) {
        fault = build(url, without_breaks(input, &spare), base, encoding);
    }
    if (fault) {
        make_empty(url);
    }
    buf_clear(&spare);
    buf_clear(&old.text);
    return fault;
}

bool url_parse_in(struct url *url, struct str input, const struct url *base, const char *encoding)
{
    return url_resolve(url, input, base, encoding) == URL_FAULT_NONE;
}

bool url_parse(struct url *url, struct str input, const struct url *base)
{
    return url_parse_in(url, input, base, NULL);
}

void url_clear(struct url *url)
{
    buf_clear(&url->text);
    make_empty(url);
}

void url_copy(struct url *to, const struct url *from)
{
    if (to != from) {
        inherit(to, from, from->text.len);
        to->route_len = from->route_len;
    }
}

static struct str slice(const struct url *url, size_t at, size_t end)
{
    return (struct str){buf_text(&url->text) + at, end - at};
}

struct str url_href(const struct url *url)
{
    return buf_str(&url->text);
}

struct str url_userinfo(const struct url *url)
{
    size_t at = scheme_prefix(url).len;
    return url->host_at > at ? slice(url, at, url->host_at - 1) : STR_NONE;
}

struct str url_host(const struct url *url)
{
    return slice(url, url->host_at, url->host_end);
}

struct str url_path(const struct url *url)
{
    return slice(url, url->path_at, url->path_end);
}

struct str url_query(const struct url *url)
{
    size_t end = target_end(url);
    return url->path_end < end ? slice(url, url->path_end + 1, end) : STR_NONE;
}

struct str url_target(const struct url *url)
{
    return slice(url, url->path_at, target_end(url));
}

struct str url_origin(const struct url *url)
{
    return slice(url, 0, url->path_at);
}

bool url_host_is_address(const struct url *url)
{
    return url_names_address(url_host(url));
}

void url_drop_userinfo(struct url *url)
{
    struct str userinfo = url_userinfo(url);
    if (!userinfo.ptr) {
        return;
    }
    size_t gap = userinfo.len + 1;
    char *host = url->text.ptr + url->host_at;
    memmove(host - gap, host, url->text.len - url->host_at);
    buf_truncate(&url->text, url->text.len - gap);
    url->host_at -= gap;
    url->host_end -= gap;
    url->path_at -= gap;
    url->path_end -= gap;
}
