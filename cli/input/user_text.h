/* Text as people's editors and spreadsheets save it: UTF-8, padded, with any line ending. */
#pragma once

#include "common/core/base/error.h"
#include "common/core/base/str.h"

#define USER_TEXT_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Drops a byte order mark. False, with the cure, if `bytes` are UTF-16 or not text at all. */
bool user_text_open(struct str *bytes, struct error *err);

/* Without white space at either end, including the invisible kinds that come with pasting. */
struct str user_text_trim(struct str text);

/* Whether `line` is a Markdown code fence, copied along with what it encloses. */
static inline bool user_text_is_fence(struct str line)
{
    return str_starts(line, "```");
}

/* A place in a text. */
struct user_text {
    struct str rest;
    size_t line; /* the number of the line that `rest` starts in, from 1 */
};

/* Takes the rest of the current line, less its LF, CRLF or CR. */
struct str user_text_take_line(struct user_text *text);

/* The number, from 1, of the line in which `text` ends. */
size_t user_text_last_line(struct str text);

/* Reads a host as an operator types it: a name, host:port or a URL. Returns the host, for free(),
 * or NULL if `text` is none of those. A port is kept only if `with_port` is set and `text` has one.
 */
char *user_text_parse_host(const char *text, bool with_port, struct error *err);
