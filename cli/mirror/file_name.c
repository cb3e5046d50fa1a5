#include "cli/mirror/file_name.h"

#include <inttypes.h>

#include "common/core/base/mem.h"
#include "common/core/base/text.h"

enum {
    MOST_PART_BYTES = 120,
    MOST_EXTENSION_BYTES = 10,
    MOST_FOLDERS = 20, /* which keeps a path well below PATH_MAX */
};

/* The first extension is the one that is added. */
static const struct {
    const char *type, *extensions[2];
} TYPES[] = {
    {"text/html", {".html", ".htm"}},
    {"application/xhtml+xml", {".xhtml"}},
    {"text/css", {".css"}},
    {"text/javascript", {".js", ".mjs"}},
    {"application/javascript", {".js", ".mjs"}},
    {"application/x-javascript", {".js", ".mjs"}},
    {"image/svg+xml", {".svg"}},
    {"image/png", {".png"}},
    {"image/jpeg", {".jpg", ".jpeg"}},
    {"image/gif", {".gif"}},
    {"image/webp", {".webp"}},
    {"image/avif", {".avif"}},
    {"video/mp4", {".mp4", ".m4v"}},
    {"video/webm", {".webm"}},
    {"audio/mpeg", {".mp3"}},
    {"text/vtt", {".vtt"}},
    {"application/pdf", {".pdf"}},
};

/* Many formats are sent under these types, so a name keeps its extension unless that is a script's.
 */
static const struct {
    const char *type, *extension;
} BROAD_TYPES[] = {
    {"application/zip", ".zip"},
    {"application/gzip", ".gz"},
    {"application/json", ".json"},
    {"application/msword", ".doc"},
    {"application/epub+zip", ".epub"},
    {"application/vnd.openxmlformats-officedocument.presentationml.presentation", ".pptx"},
    {"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", ".xlsx"},
    {"application/vnd.openxmlformats-officedocument.wordprocessingml.document", ".docx"},
    {"text/csv", ".csv"},
};
static const char *const SCRIPTS[] = {"", ".php", ".asp", ".aspx", ".ashx", ".jsp", ".cgi", ".cfm"};

/* From the last dot of the last part on; empty if there is none. */
static struct str extension_of(struct str name)
{
    for (size_t len = 1; len <= MOST_EXTENSION_BYTES && len < name.len; len++) {
        char c = name.ptr[name.len - len];
        if (!ascii_is_alpha(c) && !ascii_is_digit(c)) {
            return str_skip(name, c == '.' ? name.len - len : name.len);
        }
    }
    return str_skip(name, name.len);
}

static bool is_of_type(struct str extension, size_t type)
{
    const char *const *known = TYPES[type].extensions;
    return str_is_nocase(extension, known[0]) || (known[1] && str_is_nocase(extension, known[1]));
}

static bool says_no_format(struct str extension)
{
    for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++) {
        if (str_is_nocase(extension, SCRIPTS[i])) {
            return true;
        }
    }
    return false;
}

/* What a name must gain to suit `type`. A text that only shows markup must not open as a page. */
static const char *missing_extension(struct str extension, struct str type)
{
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (str_is(type, TYPES[i].type)) {
            return is_of_type(extension, i) ? "" : TYPES[i].extensions[0];
        }
    }
    for (size_t i = 0; i < COUNT_OF(BROAD_TYPES); i++) {
        if (str_is(type, BROAD_TYPES[i].type) && says_no_format(extension)) {
            return BROAD_TYPES[i].extension;
        }
    }
    return is_of_type(extension, 0) ? ".txt" : "";
}

bool file_name_suits(struct str name, struct str type)
{
    return !*missing_extension(extension_of(name), type);
}

/* `text` is decoded. Windows drops a dot or a blank that ends a name. */
static void add_part(struct buf *name, struct str text)
{
    bool is_utf8 = text_is_utf8(text);
    size_t len = str_head(text, MOST_PART_BYTES).len;
    while (is_utf8 && len < text.len && (text.ptr[len] & 0xC0) == 0x80) {
        len--;
    }
    for (size_t i = 0; i < len; i++) {
        char c = text.ptr[i];
        bool is_safe = (uint8_t)c >= 0x80 ? is_utf8 : c >= ' ' && !strchr("/\\:*?\"<>|\x7F", c);
        bool is_at_edge = (c == '.' || c == ' ') && (i == 0 || i == len - 1);
        buf_add_char(name, (char)(is_safe && !is_at_edge ? c : '_'));
    }
    buf_add_text(name, len ? "" : "_");
}

/* Appends the origin's folder and those of the path, and returns the rest of the path. */
static struct str add_folders(struct buf *name, const struct url *url, struct buf *text)
{
    add_part(name, url_host(url));
    if (url->port != (url->https ? 443 : 80)) {
        buf_printf(name, "+%u", url->port);
    }
    struct str rest = str_skip(url_path(url), 1);
    for (int depth = 0; depth < MOST_FOLDERS && str_find(rest, '/') < rest.len; depth++) {
        buf_truncate(text, 0);
        url_add_decoded(text, str_cut(&rest, '/'));
        buf_add_char(name, '/');
        add_part(name, buf_str(text));
    }
    buf_add_char(name, '/');
    return rest;
}

bool file_name_of(struct buf *name, const struct url *url, struct str type)
{
    struct buf text = {0};
    struct str last = add_folders(name, url, &text);
    struct str extension = extension_of(last);
    size_t start = name->len;
    buf_truncate(&text, 0);
    url_add_decoded(&text, last.len ? str_head(last, last.len - extension.len) : STR("index"));
    if (url_query(url).len) {
        buf_add_char(&text, '@');
        url_add_decoded(&text, url_query(url));
    }
    if (url->route_len) {
        buf_add_char(&text, '@');
        url_add_decoded(&text, str_skip(url_route(url), strlen("#/")));
    }
    add_part(name, buf_str(&text));
    buf_add(name, extension.len > 1 ? extension : STR_NONE);
    buf_add_text(name, missing_extension(extension_of(buf_str(name)), type));
    buf_clear(&text);
    return !url_query(url).ptr && str_equal(str_skip(buf_str(name), start), last);
}

void file_name_add_digest(struct buf *out, struct str name, uint32_t digest)
{
    struct str extension = extension_of(name);
    buf_add(out, str_head(name, name.len - extension.len));
    buf_printf(out, "~%08" PRIx32, digest);
    buf_add(out, extension);
}

bool file_name_is_safe(struct str name)
{
    bool is_safe = name.len > 0;
    while (is_safe && name.ptr) {
        struct str part = str_cut(&name, '/');
        is_safe = part.len && part.ptr[0] != '.' && str_find(part, '\0') == part.len;
    }
    return is_safe;
}

void file_name_add_link(struct buf *out, struct str from, struct str to)
{
    size_t shared = 0;
    for (size_t i = 0; i < from.len && i < to.len && from.ptr[i] == to.ptr[i]; i++) {
        shared = from.ptr[i] == '/' ? i + 1 : shared;
    }
    for (size_t i = shared; i < from.len; i++) {
        if (from.ptr[i] == '/') {
            buf_add(out, STR("../"));
        }
    }
    char *start = buf_reserve(out, 3 * to.len);
    char *at = start;
    for (size_t i = shared; i < to.len; i++) {
        char c = to.ptr[i];
        if (ascii_is_alpha(c) || ascii_is_digit(c) || strchr("./-_~@+=", c)) {
            *at++ = c;
        } else {
            *at++ = '%';
            *at++ = "0123456789ABCDEF"[(uint8_t)c >> 4];
            *at++ = "0123456789ABCDEF"[c & 15];
        }
    }
    buf_commit(out, (size_t)(at - start));
}
