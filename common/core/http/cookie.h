/* A line of a cookies.txt, as browsers' exporters and libcurl write it. */
#pragma once

#include "common/core/base/buf.h"

struct cookie {
    struct str domain; /* without a leading dot */
    struct str for_subdomains, path, secure, expiry, name, value;
    bool is_http_only;
};

/* False for a comment or anything else that is no cookie. */
bool cookie_read(struct cookie *cookie, struct str line);

/* Whether one would replace the other in a jar. */
bool cookie_is_same(const struct cookie *a, const struct cookie *b);

/* Whether the cookie is sent with a request for `path` (RFC 6265, 5.1.4). */
bool cookie_covers_path(const struct cookie *cookie, struct str path);

/* Appends what tells it from the other cookies of its domain. */
void cookie_write_key(const struct cookie *cookie, struct buf *out);
