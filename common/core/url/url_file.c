#include "common/core/url/url_file.h"

#include <inttypes.h>
#include <openssl/sha.h>

#include "common/core/base/mem.h"
#include "common/core/base/text.h"

enum {
    MOST_PART_BYTES = 100,
    MOST_EXTENSION_BYTES = 10,
    MOST_FOLDERS = 16,
    DIGEST_BYTES = 8
};

/* From the last dot on, as in ".pdf" or ".7z" but not ".12"; empty if the part has none. */
static struct str extension_of(struct str part)
{
    bool has_letter = false;
    size_t at = part.len;
    while (at > 0 && part.len - at < MOST_EXTENSION_BYTES &&
           (ascii_is_alpha(part.ptr[at - 1]) || ascii_is_digit(part.ptr[at - 1]))) {
        has_letter |= ascii_is_alpha(part.ptr[--at]);
    }
    if (!has_letter || at < 2 || part.ptr[at - 1] != '.') {
        return str_skip(part, part.len);
    }
    return str_skip(part, at - 1 - (str_ends(str_head(part, at), ".tar.") && at > 5 ? 4 : 0));
}

/* Appends `part` as a safe name. Returns whether no other part gives that name. */
static bool add_part(struct buf *name, struct str part)
{
    struct buf decoded = {0};
    url_add_decoded(&decoded, part);
    struct str text = buf_str(&decoded);
    bool is_utf8 = text_is_utf8(text);
    bool is_exact = part.len > 0 && part.len <= MOST_PART_BYTES && text.len == part.len;
    size_t len = str_head(text, MOST_PART_BYTES).len;
    while (is_utf8 && len < text.len && (text.ptr[len] & 0xC0) == 0x80) {
        len--;
    }
    for (size_t i = 0; i < len; i++) {
        char c = text.ptr[i];
        /* The characters that begin with these two bytes include controls and marks of direction.
         */
        size_t barred =
            !is_utf8      ? 0
            : c == '\xC2' ? 1
            : str_starts(str_skip(text, i), "\xE2\x80") || str_starts(str_skip(text, i), "\xE2\x81")
                ? 2
                : 0;
        bool is_safe = ascii_is_alpha(c) || ascii_is_digit(c) || c == '_' ||
                       ((uint8_t)c >= 0x80 && is_utf8 && !barred) ||
                       (i > 0 && i + 1 < len && (c == '-' || c == '.' || c == '+'));
        buf_add_char(name, (char)(is_safe ? c : '_'));
        is_exact &= is_safe && c == ascii_lower(c);
        i += barred;
    }
    buf_add_text(name, len ? "" : "_");
    buf_clear(&decoded);
    return is_exact;
}

/* A file's name has an extension or a digest, so a folder's must have neither. */
static bool add_folder(struct buf *name, struct str part)
{
    size_t start = name->len;
    bool is_exact = add_part(name, part);
    bool is_like_file = extension_of(str_skip(buf_str(name), start)).len > 0;
    buf_add_text(name, is_like_file ? "_/" : "/");
    return is_exact && !is_like_file;
}

bool url_file_is_known_by_path(const struct url *url, int64_t row)
{
    return row == 0 && !url_query(url).ptr && !url->route_len && !url_userinfo(url).ptr;
}

void url_file_add_port(struct buf *name, const struct url *url)
{
    if (!url->https || url->port != 443) {
        buf_printf(name, "+%u%s", url->port, url->https ? "s" : "");
    }
}

void url_file_add_digest(struct buf *name, const struct url *url, int64_t row)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    char *key = mem_printf("%" PRId64 " %.*s", row, STR_ARG(url_href(url)));
    SHA256((const unsigned char *)key, strlen(key), digest);
    free(key);
    buf_add_char(name, '~');
    for (size_t i = 0; i < DIGEST_BYTES; i++) {
        buf_printf(name, "%02x", digest[i]);
    }
}

char *url_file_name(const struct url *url, int64_t row)
{
    struct buf name = {0};
    bool is_exact = add_part(&name, url_host(url)) &&
                    str_find(url_host(url), '+') == url_host(url).len && row == 0 &&
                    !url_query(url).ptr && !url->route_len && !url_userinfo(url).ptr;
    if (!url->https || url->port != 443) {
        buf_printf(&name, "+%u%s", url->port, url->https ? "s" : "");
    }
    buf_add_char(&name, '/');
    struct str rest = str_skip(url_path(url), 1);
    for (int depth = 0; depth < MOST_FOLDERS && str_find(rest, '/') < rest.len; depth++) {
        is_exact &= add_folder(&name, str_cut(&rest, '/'));
    }
    struct str extension = extension_of(rest);
    is_exact &= add_part(&name, rest.len ? str_head(rest, rest.len - extension.len) : STR("index"));
    for (size_t i = 0; i < extension.len; i++) {
        is_exact &= extension.ptr[i] == ascii_lower(extension.ptr[i]);
    }
    if (!is_exact || !extension.len) {
        url_file_add_digest(&name, url, row);
    }
    buf_add(&name, extension);
    return buf_take(&name);
}
