#include "common/core/http/media.h"

#include "common/core/base/mem.h"
#include "common/core/http/html_tag.h"
#include "common/core/http/inflater.h"

#define UTF8_BOM "\xEF\xBB\xBF"

/* Signatures that a line of prose could begin with ("BM", "MZ") are left to media_is_text(). */
static const struct signature {
    size_t offset;
    const char *bytes;
} signatures[] = {
    {0, "%PDF-"},      {0, "%!PS-Adobe-"},  {0, "\x89PNG\r\n"},      {0, "\xFF\xD8\xFF"},
    {0, "GIF87a"},     {0, "GIF89a"},       {8, "WEBPVP8"},          {8, "WAVEfmt "},
    {8, "AVI LIST"},   {0, "ID3\x03"},      {0, "ID3\x04"},          {0, "\x1A\x45\xDF\xA3"},
    {0, "PK\x03\x04"}, {0, "Rar!\x1A\x07"}, {0, "7z\xBC\xAF\x27"},   {0, "\xFD\x37zXZ"},
    {0, "\177ELF"},    {0, "wOFF"},         {0, "\xD0\xCF\x11\xE0"}, {0, "wOF2"},
};

/* First tags that give a document away, beside "<!DOCTYPE html". */
static const char *const html_roots[] = {
    "html",  "head", "script", "iframe", "h1", "div",  "font", "table", "a",        "style",
    "title", "b",    "body",   "br",     "p",  "meta", "link", "base",  "frameset",
};
static const char *const feed_roots[] = {"urlset", "sitemapindex", "rss", "feed", "RDF"};

static const struct type {
    const char *name; /* a '*' at either end stands for anything */
    enum media_kind kind;
} types[] = {
    {"text/html", MEDIA_HTML},
    {"application/xhtml+xml", MEDIA_HTML},
    {"application/vnd.wap.xhtml+xml", MEDIA_HTML},
    {"*/xml", MEDIA_XML},
    {"*+xml", MEDIA_XML},
    {"*/json", MEDIA_JSON},
    {"*+json", MEDIA_JSON},
    {"text/*", MEDIA_TEXT},
    {"*/javascript", MEDIA_TEXT},
    {"*/x-javascript", MEDIA_TEXT},
    {"*/ecmascript", MEDIA_TEXT},
    {"*/x-ndjson", MEDIA_TEXT},
    {"*/yaml", MEDIA_TEXT},
};

/* Types that say nothing. Gzip's are here because servers also put them on unpacked files. */
static const char *const vague_types[] = {
    "application/octet-stream",
    "binary/octet-stream",
    "application/unknown",
    "unknown/unknown",
    "*/*",
    "application/gzip",
    "application/x-gzip",
};

/* Sorted, for bsearch(). */
static const char download_extensions[][9] = {
    "3gp", "7z",   "aac",  "aif",  "aiff",  "apk", "apng", "appimage", "avi",  "avif",
    "bmp", "bz2",  "cab",  "deb",  "dmg",   "eot", "exe",  "flac",     "flv",  "gif",
    "gz",  "heic", "heif", "ico",  "ipa",   "iso", "jar",  "jfif",     "jpeg", "jpg",
    "jxl", "lz4",  "lzma", "m4a",  "m4v",   "mid", "midi", "mkv",      "mov",  "mp3",
    "mp4", "mpeg", "mpg",  "msi",  "msix",  "oga", "ogg",  "ogv",      "opus", "otf",
    "pkg", "png",  "psd",  "rar",  "rpm",   "svg", "svgz", "swf",      "tar",  "tbz2",
    "tgz", "tif",  "tiff", "ttc",  "ttf",   "txz", "wav",  "weba",     "webm", "webp",
    "whl", "wma",  "wmv",  "woff", "woff2", "xz",  "zip",  "zst",
};

static bool is_one_of(struct str word, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (str_is_nocase(word, list[i])) {
            return true;
        }
    }
    return false;
}

struct str media_essence(struct str content_type)
{
    /* A comma is where a repeated header was joined. */
    struct str first = str_cut(&content_type, ';');
    return str_trim(str_cut(&first, ','));
}

static struct str cut_parameter_value(struct str *rest)
{
    *rest = str_trim(*rest);
    if (!str_starts(*rest, "\"")) {
        struct str value = str_cut(rest, ';');
        return str_trim(str_cut(&value, ','));
    }
    size_t end = 1;
    while (end < rest->len && rest->ptr[end] != '"') {
        end += rest->ptr[end] == '\\' ? 2 : 1;
    }
    struct str value = str_skip(str_head(*rest, end), 1);
    *rest = str_skip(*rest, end);
    str_cut(rest, ';');
    return value;
}

struct str media_parameter(struct str content_type, const char *name)
{
    struct str rest = content_type;
    str_cut(&rest, ';');
    while (rest.ptr) {
        struct str after = rest;
        struct str item = str_cut(&after, ';');
        size_t equals = str_find(item, '=');
        if (equals == item.len) {
            rest = after;
            continue;
        }
        rest = str_skip(rest, equals + 1);
        struct str value = cut_parameter_value(&rest);
        if (str_is_nocase(str_trim(str_head(item, equals)), name)) {
            return value;
        }
    }
    return STR_NONE;
}

bool media_has_signature(struct str body)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        struct str at = str_skip(body, signatures[i].offset);
        if (at.len && at.ptr[0] == signatures[i].bytes[0] && str_starts(at, signatures[i].bytes)) {
            return true;
        }
    }
    /* MP4, AVIF and their kin: the length of a short box, then its name. */
    return body.len >= 8 && body.ptr[0] == '\0' && str_starts(str_skip(body, 4), "ftyp");
}

static bool has_utf16_bom(struct str body)
{
    return str_starts(body, "\xFF\xFE") || str_starts(body, "\xFE\xFF");
}

bool media_is_text(struct str body)
{
    if (has_utf16_bom(body) || str_starts(body, UTF8_BOM)) {
        return true;
    }
    body = str_head(body, MEDIA_SNIFF_BYTES);
    for (size_t i = 0; i < body.len; i++) {
        char c = body.ptr[i];
        if ((uint8_t)c < ' ' && !ascii_is_space(c) && c != '\x1B') {
            return false;
        }
    }
    return true;
}

/* The body's first bytes, from the first that is neither a byte order mark nor blank. */
static struct str opening(struct str body)
{
    body = str_head(body, MEDIA_SNIFF_BYTES);
    return str_trim(str_skip(body, str_starts(body, UTF8_BOM) ? strlen(UTF8_BOM) : 0));
}

/* MEDIA_HTML or MEDIA_XML if the document opens as a page or as a feed does, or else `fallback`. */
static enum media_kind kind_by_root(struct str start, enum media_kind fallback)
{
    struct html_tag tag;
    if (str_starts_nocase(start, "<!DOCTYPE html")) {
        return MEDIA_HTML;
    }
    if (!str_starts(start, "<") || !html_tag_next(&start, false, &tag)) {
        return fallback;
    }
    if (is_one_of(tag.name, html_roots, COUNT_OF(html_roots))) {
        /* Any XML vocabulary may have a <table> or a <title>. */
        return fallback != MEDIA_XML || str_is_nocase(tag.name, "html") ? MEDIA_HTML : fallback;
    }
    size_t colon = str_find(tag.name, ':');
    struct str local_name = str_skip(tag.name, colon < tag.name.len ? colon + 1 : 0);
    return is_one_of(local_name, feed_roots, COUNT_OF(feed_roots)) ? MEDIA_XML : fallback;
}

static enum media_kind kind_by_content(struct str body)
{
    struct str start = opening(body);
    enum media_kind fallback = MEDIA_TEXT;
    if (str_starts(start, "<?xml")) {
        fallback = MEDIA_XML;
    } else if (!media_is_text(body)) {
        fallback = MEDIA_BINARY;
    } else if (str_starts(start, "<!--")) {
        fallback = MEDIA_HTML;
    }
    return kind_by_root(start, fallback);
}

static bool type_matches(struct str essence, const char *pattern)
{
    size_t fixed = strlen(pattern) - 1;
    if (pattern[0] == '*') {
        return essence.len > fixed &&
               str_is_nocase(str_skip(essence, essence.len - fixed), pattern + 1);
    }
    if (pattern[fixed] == '*') {
        return str_equal_nocase(str_head(essence, fixed), (struct str){pattern, fixed});
    }
    return str_is_nocase(essence, pattern);
}

static enum media_kind kind_by_type(struct str essence)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (type_matches(essence, types[i].name)) {
            return types[i].kind;
        }
    }
    return MEDIA_BINARY;
}

enum media_kind media_classify(struct str content_type, struct str body)
{
    if (inflater_is_gzip(body)) {
        return MEDIA_GZIP;
    }
    if (media_has_signature(body)) {
        return MEDIA_BINARY;
    }
    struct str essence = media_essence(content_type);
    if (str_find(essence, '/') == essence.len ||
        is_one_of(essence, vague_types, COUNT_OF(vague_types))) {
        return kind_by_content(body);
    }
    enum media_kind kind = kind_by_type(essence);
    if (kind == MEDIA_HTML || kind == MEDIA_XML) {
        return kind_by_root(opening(body), kind);
    }
    /* Text stays text even if it shows HTML, as in a browser. UTF-16 is full of zero bytes. */
    bool binary = kind == MEDIA_TEXT && !media_is_text(body) &&
                  !str_starts_nocase(media_parameter(content_type, "charset"), "utf-16");
    return binary ? MEDIA_BINARY : kind;
}

bool media_is_style_sheet(struct str content_type, struct str url_path)
{
    struct str essence = media_essence(content_type);
    return str_is_nocase(essence, "text/css") ||
           (str_ends(url_path, ".css") && kind_by_type(essence) != MEDIA_HTML);
}

static int compare_extensions(const void *a, const void *b)
{
    return strcmp(a, b);
}

bool media_is_obvious_download(struct str url_path)
{
    char extension[sizeof download_extensions[0]] = "";
    const char *dot = url_path.len ? memrchr(url_path.ptr, '.', url_path.len) : NULL;
    struct str tail = dot ? str_skip(url_path, (size_t)(dot - url_path.ptr) + 1) : STR_NONE;
    if (tail.len == 0 || tail.len >= sizeof extension) {
        return false;
    }
    for (size_t i = 0; i < tail.len; i++) {
        extension[i] = ascii_lower(tail.ptr[i]);
    }
    /* Sitemaps travel packed. A name with a prefix, as File:Lamp.jpg, is a page about a file. */
    const char *slash = memrchr(url_path.ptr, '/', url_path.len);
    struct str name = str_skip(url_path, slash ? (size_t)(slash - url_path.ptr) : 0);
    size_t colon = str_find(name, ':');
    if (str_ends(url_path, ".xml.gz") ||
        (colon > 0 && colon < name.len && !ascii_is_digit(name.ptr[colon - 1]))) {
        return false;
    }
    return bsearch(extension, download_extensions, COUNT_OF(download_extensions), sizeof extension,
                   compare_extensions);
}
