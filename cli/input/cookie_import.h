/* Gathers cookies from a user's file as the lines of a cookies.txt, in the one form that libcurl
 * reads as meant. */
#pragma once

#include "common/core/base/buf.h"

struct cookie_import {
    struct buf *lines;
    int64_t now_s;
    size_t added, expired;
};

struct imported_cookie {
    struct str domain, path, name, value;
    struct str expiry; /* seconds since 1970, or RFC 3339; for the session: empty, 0 or -1 */
    bool for_subdomains, is_secure, is_http_only;
};

/* Adds the cookie, or counts it as expired. Returns NULL, or its fault, which quotes none of it. */
const char *cookie_import_add(struct cookie_import *import, const struct imported_cookie *cookie);
