#include <errno.h>
#include <iconv.h>
#include <unistr.h>

#include "common/core/base/text.h"
#include "common/core/url/url.h"
#include "common/core/url/url_internal.h"

/* The standard's sets nest: each of these is in the sets of those before it. */
enum {
    FORM = URL_ESCAPES_FORM,
    USERINFO = FORM | URL_ESCAPES_USERINFO,
    PATH = USERINFO | URL_ESCAPES_PATH,
    QUERY = PATH | URL_ESCAPES_QUERY,
    NORMAL = URL_ESCAPES_NORMALIZED,
};

/* clang-format off */
static const uint8_t ESCAPES[128] = {
    [' '] = QUERY | NORMAL,    ['"'] = QUERY | NORMAL,    ['#'] = QUERY | NORMAL,
    ['<'] = QUERY | NORMAL,    ['>'] = QUERY | NORMAL,
    ['^'] = PATH | NORMAL,     ['`'] = PATH | NORMAL,     ['{'] = PATH | NORMAL,
    ['}'] = PATH | NORMAL,     ['?'] = PATH,
    ['['] = USERINFO | NORMAL, [']'] = USERINFO | NORMAL, ['|'] = USERINFO | NORMAL,
    ['\\'] = USERINFO | NORMAL,
    ['/'] = USERINFO, [':'] = USERINFO, [';'] = USERINFO, ['='] = USERINFO, ['@'] = USERINFO,
    ['!'] = FORM, ['$'] = FORM, ['%'] = FORM, ['&'] = FORM, ['('] = FORM, [')'] = FORM,
    ['+'] = FORM, [','] = FORM, ['~'] = FORM,
    ['\''] = FORM | URL_ESCAPES_QUERY | NORMAL,
};
/* clang-format on */

static bool needs_escape(char c, enum url_escapes escapes)
{
    unsigned char byte = (unsigned char)c;
    return byte < ' ' || byte > '~' || (ESCAPES[byte] & escapes);
}

static void add_escape(struct buf *out, char c)
{
    static const char DIGITS[] = "0123456789ABCDEF";
    unsigned char byte = (unsigned char)c;
    buf_add(out, (struct str){(char[]){'%', DIGITS[byte >> 4], DIGITS[byte & 15]}, 3});
}

/* Takes one byte, or the escape that stands for one, from `rest`. True if it was an escape. */
static bool take_byte(struct str *rest, char *c)
{
    const char *at = rest->ptr;
    bool escaped = at[0] == '%' && rest->len > 2 && ascii_hex(at[1]) >= 0 && ascii_hex(at[2]) >= 0;
    *c = (char)(escaped ? ascii_hex(at[1]) * 16 + ascii_hex(at[2]) : at[0]);
    *rest = str_skip(*rest, escaped ? 3 : 1);
    return escaped;
}

void url_add_encoded(struct buf *out, struct str bytes, enum url_escapes escapes)
{
    while (bytes.len) {
        size_t plain = 0;
        while (plain < bytes.len && !needs_escape(bytes.ptr[plain], escapes)) {
            plain++;
        }
        buf_add(out, str_head(bytes, plain));
        if (plain < bytes.len) {
            add_escape(out, bytes.ptr[plain]);
        }
        bytes = str_skip(bytes, plain + 1);
    }
}

void url_add_decoded(struct buf *out, struct str encoded)
{
    while (encoded.len) {
        char c;
        take_byte(&encoded, &c);
        buf_add_char(out, c);
    }
}

void url_add_form_encoded(struct buf *out, struct str bytes)
{
    while (bytes.ptr) {
        url_add_encoded(out, str_cut(&bytes, ' '), URL_ESCAPES_FORM);
        buf_add(out, bytes.ptr ? STR("+") : STR_NONE);
    }
}

static bool is_unreserved(char c)
{
    return ascii_is_alpha(c) || ascii_is_digit(c) || c == '-' || c == '.' || c == '_' || c == '~';
}

void url_add_normalized(struct buf *out, struct str encoded, const char *merged)
{
    while (encoded.len) {
        char c;
        bool escaped = take_byte(&encoded, &c);
        if (needs_escape(c, URL_ESCAPES_NORMALIZED) ||
            (escaped && !is_unreserved(c) && !strchr(merged, c))) {
            add_escape(out, c);
        } else {
            buf_add_char(out, c);
        }
    }
}

bool url_is_normalized(struct str encoded)
{
    for (size_t i = 0; i < encoded.len; i++) {
        if (encoded.ptr[i] == '%' || needs_escape(encoded.ptr[i], URL_ESCAPES_NORMALIZED)) {
            return false;
        }
    }
    return true;
}

/* Converts as much of `rest` as the character set can hold. With NULL, returns a stateful
 * converter such as ISO-2022-JP's to ASCII. */
static void add_converted(struct buf *out, iconv_t converter, struct str *rest)
{
    for (bool more = true; more;) {
        char chunk[256];
        char *end = chunk;
        size_t room = sizeof chunk;
        size_t result = iconv(converter, rest ? (char **)&rest->ptr : NULL,
                              rest ? &rest->len : NULL, &end, &room);
        more = result == (size_t)-1 && errno == E2BIG;
        url_add_encoded(out, (struct str){chunk, sizeof chunk - room}, URL_ESCAPES_QUERY);
    }
}

/* Browsers send a character that the page's character set lacks as an escaped "&#N;". */
static void add_unconvertible(struct buf *out, struct str *rest)
{
    ucs4_t c;
    int len = u8_mbtoucr(&c, (const uint8_t *)rest->ptr, rest->len);
    if (len > 0) {
        buf_printf(out, "%%26%%23%u%%3B", c);
    } else {
        add_escape(out, rest->ptr[0]);
    }
    *rest = str_skip(*rest, len > 0 ? (size_t)len : 1);
}

static bool add_query_in(struct buf *out, struct str query, const char *encoding)
{
    iconv_t converter = iconv_open(encoding, "UTF-8");
    if ((intptr_t)converter == -1) {
        return false;
    }
    while (query.len) {
        add_converted(out, converter, &query);
        add_converted(out, converter, NULL);
        if (query.len) {
            add_unconvertible(out, &query);
        }
    }
    iconv_close(converter);
    return true;
}

void url_add_query(struct buf *out, struct str query, const char *encoding)
{
    bool as_utf8 = !encoding || text_is_ascii(query) || str_starts_nocase(str_of(encoding), "UTF-");
    if (as_utf8 || !add_query_in(out, query, encoding)) {
        url_add_encoded(out, query, URL_ESCAPES_QUERY);
    }
}
