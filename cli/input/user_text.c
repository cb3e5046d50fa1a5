#include "cli/input/user_text.h"

#include "common/core/base/mem.h"
#include "common/core/url/url.h"

/* Files joined with cat have byte order marks in the middle. */
static const char *const WIDE_BLANKS[] = {
    USER_TEXT_BYTE_ORDER_MARK,
    "\xC2\xA0" /* no-break */,
    "\xE2\x80\x8B" /* zero-width */,
    "\xE3\x80\x80" /* ideographic */,
};

bool user_text_open(struct str *bytes, struct error *err)
{
    if (str_starts(*bytes, "\xFF\xFE") || str_starts(*bytes, "\xFE\xFF")) {
        return error_set(err, "the file is UTF-16; save it as UTF-8");
    }
    if (str_find(*bytes, '\0') < bytes->len) {
        return error_set(err, "the file has NUL bytes, as UTF-16, a workbook or an archive does; "
                              "save it as UTF-8 text");
    }
    while (str_starts(*bytes, USER_TEXT_BYTE_ORDER_MARK)) {
        *bytes = str_skip(*bytes, strlen(USER_TEXT_BYTE_ORDER_MARK));
    }
    return true;
}

static struct str trim_wide_blanks(struct str text)
{
    for (size_t i = 0; i < COUNT_OF(WIDE_BLANKS); i++) {
        if (str_starts(text, WIDE_BLANKS[i])) {
            text = str_skip(text, strlen(WIDE_BLANKS[i]));
        }
        if (str_ends(text, WIDE_BLANKS[i])) {
            text.len -= strlen(WIDE_BLANKS[i]);
        }
    }
    return text;
}

struct str user_text_trim(struct str text)
{
    for (size_t before = SIZE_MAX; text.len < before;) {
        text = str_trim(text);
        before = text.len;
        if (text.len && ((text.ptr[0] | text.ptr[text.len - 1]) & 0x80)) {
            text = trim_wide_blanks(text);
        }
    }
    return text;
}

struct str user_text_take_line(struct user_text *text)
{
    struct str line = str_head(text->rest, 0);
    while (line.len < text->rest.len && line.ptr[line.len] != '\n' && line.ptr[line.len] != '\r') {
        line.len++;
    }
    text->rest = str_skip(text->rest, line.len);
    text->rest = str_skip(text->rest, str_starts(text->rest, "\r\n") ? 2 : 1);
    text->line++;
    return line;
}

size_t user_text_last_line(struct str text)
{
    size_t line = 1;
    for (size_t i = 0; i < text.len; i++) {
        line +=
            text.ptr[i] == '\n' || (text.ptr[i] == '\r' && !str_starts(str_skip(text, i), "\r\n"));
    }
    return line;
}

char *user_text_parse_host(const char *text, bool with_port, struct error *err)
{
    struct url url = {0};
    char *host = NULL;
    if (strchr(text, '*') || !url_parse_seed(&url, str_of(text), err)) {
        error_set(err, "\"%.100s\" is not a host, such as example.org", text);
    } else {
        char *port = mem_printf(":%d", url.port);
        host = mem_printf("%.*s%s", STR_ARG(url_host(&url)),
                          with_port && strstr(text, port) ? port : "");
        free(port);
    }
    url_clear(&url);
    return host;
}
