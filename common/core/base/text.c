#include "common/core/base/text.h"

#include <errno.h>
#include <iconv.h>
#include <openssl/evp.h>
#include <unistr.h>

#include "common/core/base/mem.h"

#define REPLACEMENT "\xEF\xBF\xBD"

/* Appends what is valid at the start of `bytes`, and moves past it. False if anything is left. */
static bool convert(iconv_t converter, struct buf *out, struct str *bytes)
{
    for (bool flushed = false; !flushed;) {
        size_t room = bytes->len + 16;
        char *start = buf_reserve(out, room);
        char *end = start;
        /* Some converters hold a letter back until they know that no accent follows. */
        flushed = bytes->len == 0;
        size_t result =
            iconv(converter, flushed ? NULL : (char **)&bytes->ptr, &bytes->len, &end, &room);
        buf_commit(out, (size_t)(end - start));
        if (result == (size_t)-1 && errno != E2BIG) {
            return false;
        }
    }
    return true;
}

bool text_add_decoded(struct buf *out, struct str bytes, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return false;
    }
    size_t unit = str_starts(str_of(encoding), "UTF-16") ? 2 : 1;
    while (!convert(converter, out, &bytes)) {
        buf_add(out, STR(REPLACEMENT));
        bytes = str_skip(bytes, unit);
    }
    iconv_close(converter);
    return true;
}

enum text_decoding text_add_decoded_strictly(struct buf *out, struct str bytes,
                                             const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return TEXT_UNKNOWN_ENCODING;
    }
    bool whole = convert(converter, out, &bytes);
    iconv_close(converter);
    return whole ? TEXT_DECODED : TEXT_INVALID;
}

static size_t ascii_prefix(struct str bytes)
{
    size_t i = 0;
    for (uint64_t words[2]; i + sizeof words <= bytes.len; i += sizeof words) {
        memcpy(words, bytes.ptr + i, sizeof words);
        if ((words[0] | words[1]) & 0x8080808080808080U) {
            break;
        }
    }
    while (i < bytes.len && !(bytes.ptr[i] & 0x80)) {
        i++;
    }
    return i;
}

/* How many leading bytes are valid UTF-8. glibc's iconv would let code points past U+10FFFF by. */
static size_t valid_prefix(struct str bytes)
{
    for (size_t at = ascii_prefix(bytes); at < bytes.len; at += ascii_prefix(str_skip(bytes, at))) {
        const uint8_t *run = (const uint8_t *)bytes.ptr + at;
        size_t len = 1;
        while (at + len < bytes.len && run[len] & 0x80) {
            len++;
        }
        const uint8_t *bad = u8_check(run, len);
        if (bad) {
            return at + (size_t)(bad - run);
        }
        at += len;
    }
    return bytes.len;
}

bool text_is_ascii(struct str bytes)
{
    return ascii_prefix(bytes) == bytes.len;
}

bool text_is_utf8(struct str bytes)
{
    return valid_prefix(bytes) == bytes.len;
}

bool text_is_start_of_utf8(struct str bytes)
{
    const int incomplete = -2;
    struct str rest = str_skip(bytes, valid_prefix(bytes));
    ucs4_t ignored;
    return !rest.len || u8_mbtoucr(&ignored, (const uint8_t *)rest.ptr, rest.len) == incomplete;
}

void text_add_utf8(struct buf *out, struct str bytes)
{
    for (size_t valid; (valid = valid_prefix(bytes)) < bytes.len;) {
        ucs4_t ignored;
        buf_add(out, str_head(bytes, valid));
        buf_add(out, STR(REPLACEMENT));
        bytes = str_skip(bytes, valid);
        bytes = str_skip(bytes, (size_t)u8_mbtouc(&ignored, (const uint8_t *)bytes.ptr, bytes.len));
    }
    buf_add(out, bytes);
}

json_t *text_to_json(struct str bytes)
{
    struct buf text = {0};
    text_add_utf8(&text, bytes);
    json_t *json = json_stringn(buf_text(&text), text.len);
    buf_clear(&text);
    return json;
}

void text_add_printable(struct buf *out, struct str bytes)
{
    while (bytes.len) {
        ucs4_t c;
        size_t len = (size_t)u8_mbtouc(&c, (const uint8_t *)bytes.ptr, bytes.len);
        if (c < 0x20 || (c >= 0x7F && c <= 0x9F)) {
            buf_printf(out, "\\x%02x", c);
        } else {
            buf_add(out, c == 0xFFFD ? STR(REPLACEMENT) : str_head(bytes, len));
        }
        bytes = str_skip(bytes, len);
    }
}

struct str text_find_password(struct str text)
{
    static const char *const KEYS[] = {"password", "passwd", "pass", "pwd"};
    for (; text.len; text = str_skip(text, 1)) {
        for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
            struct str after =
                str_starts_nocase(text, KEYS[i]) ? str_skip(text, strlen(KEYS[i])) : STR_NONE;
            while (after.len && strchr(" \t\"'", after.ptr[0])) {
                after = str_skip(after, 1);
            }
            /* JSON and YAML use a colon, but so does "compass:8080". */
            if (str_starts(after, "=") || (i == 0 && str_starts(after, ":"))) {
                return str_skip(after, 1);
            }
        }
    }
    return STR_NONE;
}

void text_add_base64(struct buf *out, struct str bytes)
{
    unsigned char *room = (unsigned char *)buf_reserve(out, bytes.len / 3 * 4 + 4);
    buf_commit(out, (size_t)EVP_EncodeBlock(room, (const uint8_t *)bytes.ptr, (int)bytes.len));
}

bool text_add_from_base64(struct buf *out, struct str base64)
{
    base64 = str_trim(base64);
    unsigned char *room = (unsigned char *)buf_reserve(out, base64.len);
    int len = EVP_DecodeBlock(room, (const uint8_t *)base64.ptr, (int)base64.len);
    size_t padding = str_ends(base64, "==") ? 2 : str_ends(base64, "=");
    /* OpenSSL takes '=' anywhere, and drops some trailing junk. */
    bool valid = len >= 0 && (size_t)len / 3 * 4 == base64.len &&
                 str_find(base64, '=') == base64.len - padding;
    buf_commit(out, valid ? (size_t)len - padding : 0);
    return valid;
}
