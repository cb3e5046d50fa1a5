#include "parser/html/style.h"

#include <unistr.h>

#include "common/core/http/charset.h"

enum {
    MOST_HEX_DIGITS = 6,
    LONGEST_KEYWORD = 24,
    LAST_CODE_POINT = 0x10FFFF,
    REPLACEMENT_CHARACTER = 0xFFFD,
};

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r' || c == '\f';
}

static struct str skip_blanks(struct str text)
{
    while (text.len && ascii_is_space(text.ptr[0])) {
        text = str_skip(text, 1);
    }
    return text;
}

static struct str skip_one_blank(struct str text)
{
    return str_skip(text, str_starts(text, "\r\n") ? 2 : text.len && ascii_is_space(text.ptr[0]));
}

/* `rest` starts with a backslash. Returns the code point that its hexadecimal digits name, or -1 if
 * it has none, in which case only the backslash is taken. */
static int32_t cut_hex_escape(struct str *rest)
{
    int32_t code = 0;
    size_t len = 1;
    for (; len <= MOST_HEX_DIGITS && len < rest->len && ascii_hex(rest->ptr[len]) >= 0; len++) {
        code = code * 16 + ascii_hex(rest->ptr[len]);
    }
    *rest = str_skip(*rest, len);
    if (len == 1) {
        return -1;
    }
    *rest = skip_one_blank(*rest);
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code && code <= LAST_CODE_POINT && !is_surrogate ? code : REPLACEMENT_CHARACTER;
}

/* Takes one byte or one escape off `rest`, which is not empty, and returns what that stands for. */
static int32_t cut_character(struct str *rest)
{
    int32_t code = rest->ptr[0] == '\\' ? cut_hex_escape(rest) : -1;
    if (code < 0 && rest->len) {
        code = (uint8_t)rest->ptr[0];
        *rest = str_skip(*rest, str_starts(*rest, "\r\n") ? 2 : 1);
    }
    return code;
}

static bool is_in_name(char c)
{
    return ascii_is_alpha(c) || ascii_is_digit(c) || c == '-' || c == '_' || c == '\\' ||
           (uint8_t)c >= 0x80;
}

/* Takes a name off `rest`, and returns as much of it as `word` holds, in lower case. */
static struct str cut_name(struct str *rest, char word[LONGEST_KEYWORD])
{
    size_t len = 0;
    while (rest->len && is_in_name(rest->ptr[0])) {
        int32_t code = cut_character(rest);
        if (len < LONGEST_KEYWORD) {
            word[len++] = ascii_lower((char)(code < 0x80 ? code : '?'));
        }
    }
    return (struct str){word, len};
}

/* `rest` starts with a quote. A string that a line end breaks off is absent. */
static struct str cut_string(struct str *rest)
{
    char quote = rest->ptr[0];
    struct str start = *rest = str_skip(*rest, 1);
    while (rest->len && rest->ptr[0] != quote) {
        if (is_line_end(rest->ptr[0])) {
            return STR_NONE;
        }
        cut_character(rest);
    }
    struct str text = str_head(start, start.len - rest->len);
    *rest = str_skip(*rest, 1);
    return text;
}

static bool ends_bare_url(char c)
{
    return (uint8_t)c <= ' ' || c == '"' || c == '\'' || c == '(' || c == ')' || c == '\x7F';
}

/* Takes a URL without quotes, and its closing parenthesis. A malformed one is absent. */
static struct str cut_bare_url(struct str *rest)
{
    struct str start = *rest;
    while (rest->len && !ends_bare_url(rest->ptr[0])) {
        cut_character(rest);
    }
    struct str url = str_head(start, start.len - rest->len);
    for (*rest = skip_blanks(*rest); rest->len && rest->ptr[0] != ')'; cut_character(rest)) {
        url = STR_NONE;
    }
    *rest = str_skip(*rest, 1);
    return url;
}

static void skip_comment(struct str *rest)
{
    const char *close = memmem(rest->ptr + 2, rest->len - 2, "*/", 2);
    *rest = str_skip(*rest, close ? (size_t)(close - rest->ptr) + 2 : rest->len);
}

static struct str take_url(struct style_reader *reader, struct str url)
{
    bool is_loaded = reader->expects_url || !reader->is_in_prelude;
    reader->expects_url = false;
    return is_loaded ? url : STR_NONE;
}

/* Reads a name, and the opening parenthesis if it is a function's. */
static struct str read_name(struct style_reader *reader)
{
    char word[LONGEST_KEYWORD];
    struct str name = cut_name(&reader->rest, word);
    if (!str_starts(reader->rest, "(")) {
        reader->expects_url = false;
        return STR_NONE;
    }
    struct str *rest = &reader->rest;
    *rest = skip_blanks(str_skip(*rest, 1));
    bool is_url = str_is(name, "url");
    if (is_url && !str_starts(*rest, "\"") && !str_starts(*rest, "'")) {
        return take_url(reader, cut_bare_url(rest));
    }
    reader->depth++;
    reader->expects_url =
        (is_url || str_is(name, "src")) && (reader->expects_url || !reader->is_in_prelude);
    if (str_is(name, "image-set") || str_is(name, "-webkit-image-set")) {
        reader->set_depth = reader->depth;
    }
    return STR_NONE;
}

static void read_punctuation(struct style_reader *reader)
{
    char word[LONGEST_KEYWORD];
    char c = reader->rest.ptr[0];
    reader->rest = str_skip(reader->rest, 1);
    reader->expects_url = false;
    if (c == '@') {
        reader->expects_url = str_is(cut_name(&reader->rest, word), "import");
        reader->is_in_prelude = true;
    } else if (c == '#') {
        cut_name(&reader->rest, word);
    } else if (c == '(') {
        reader->depth++;
    } else if (c == ')' && reader->depth) {
        reader->set_depth = reader->set_depth == reader->depth ? 0 : reader->set_depth;
        reader->depth--;
    } else if (c == ';' || c == '{' || c == '}') {
        *reader = (struct style_reader){.rest = reader->rest};
    }
}

/* Returns the token's URL, if it is one. */
static struct str read_token(struct style_reader *reader)
{
    char c = reader->rest.ptr[0];
    if (is_in_name(c)) {
        return read_name(reader);
    }
    if (c == '"' || c == '\'') {
        struct str text = cut_string(&reader->rest);
        bool is_image = reader->set_depth && reader->set_depth == reader->depth;
        return reader->expects_url || is_image ? take_url(reader, text) : STR_NONE;
    }
    if (ascii_is_space(c)) {
        reader->rest = skip_blanks(reader->rest);
    } else if (str_starts(reader->rest, "/*")) {
        skip_comment(&reader->rest);
    } else {
        read_punctuation(reader);
    }
    return STR_NONE;
}

struct str style_next_url(struct style_reader *reader)
{
    while (reader->rest.len) {
        struct str url = read_token(reader);
        struct str start = skip_blanks(url);
        if (start.len && start.ptr[0] != '#') {
            return url;
        }
    }
    return STR_NONE;
}

static void add_code_point(struct buf *out, int32_t code)
{
    buf_commit(out, (size_t)u8_uctomb((uint8_t *)buf_reserve(out, 4), (ucs4_t)code, 4));
}

struct str style_unescape(struct str raw, struct buf *scratch)
{
    if (str_find(raw, '\\') == raw.len) {
        return raw;
    }
    buf_truncate(scratch, 0);
    while (raw.len) {
        bool is_escape = raw.ptr[0] == '\\';
        int32_t code = is_escape ? cut_hex_escape(&raw) : -1;
        if (code >= 0) {
            add_code_point(scratch, code);
        } else if (is_escape && raw.len && is_line_end(raw.ptr[0])) {
            raw = skip_one_blank(raw); /* The string goes on in the next line. */
        } else {
            buf_add(scratch, str_head(raw, 1));
            raw = str_skip(raw, 1);
        }
    }
    return buf_str(scratch);
}

/* A '<' could end the style element that the URL stands in. */
void style_add_escaped(struct buf *out, struct str url)
{
    for (size_t i = 0; i < url.len; i++) {
        char c = url.ptr[i];
        if (ends_bare_url(c) || c == '\\' || c == '<') {
            buf_printf(out, "\\%x ", (unsigned)c);
        } else {
            buf_add_char(out, c);
        }
    }
}

struct str style_to_utf8(struct str content_type, struct str bytes, struct buf *scratch)
{
    struct buf guess = {0};
    const char *encoding = charset_find(content_type, bytes, false);
    if (!encoding && str_starts(bytes, "@charset \"")) {
        struct str label = str_skip(bytes, strlen("@charset \""));
        encoding = charset_of_label(str_cut(&label, '"'));
        /* A rule that could be read as ASCII is not in UTF-16, whatever it says. */
        encoding = str_starts(str_of(encoding), "UTF-16") ? "UTF-8" : encoding;
    }
    struct str text =
        charset_to_utf8(encoding ? encoding : charset_guess(bytes, &guess), bytes, scratch);
    buf_clear(&guess);
    return text;
}
