/* What the url*.c files share. */
#pragma once

#include "common/core/base/buf.h"

struct url;

/* Sets of bytes that are percent-encoded. */
enum url_escapes {
    URL_ESCAPES_QUERY = 1 << 0,
    URL_ESCAPES_PATH = 1 << 1,
    URL_ESCAPES_USERINFO = 1 << 2,
    URL_ESCAPES_FORM = 1 << 3,
    URL_ESCAPES_NORMALIZED = 1 << 4,
};

enum url_fault {
    URL_FAULT_NONE,
    URL_FAULT_SCHEME,
    URL_FAULT_HOST,
    URL_FAULT_PORT,
    URL_FAULT_LENGTH,
};

static inline bool url_is_slash(char c)
{
    return c == '/' || c == '\\';
}

/* url_parse_in(), telling what was wrong. */
enum url_fault url_resolve(struct url *url, struct str input, const struct url *base,
                           const char *encoding);

/* The scheme that `input` starts with, without its colon, or absent. */
struct str url_scheme_of(struct str input);

/* 1 for the path segment ".", 2 for "..", however they are spelled; else 0. */
size_t url_segment_dots(struct str segment);

void url_add_encoded(struct buf *out, struct str bytes, enum url_escapes escapes);

/* Appends a UTF-8 query as a page in `encoding` sends it. */
void url_add_query(struct buf *out, struct str query, const char *encoding);

/* Whether url_add_normalized() is sure to change nothing. */
bool url_is_normalized(struct str encoded);

/* Each appends a host's canonical form. On failure `out` holds part of it. */
bool url_add_host(struct buf *out, struct str host);
bool url_add_idn(struct buf *out, struct str domain);

/* Whether the standard reads `host` as an IPv4 or IPv6 address. */
bool url_names_address(struct str host);
