/* Who may use the server: programs that have the token or, without one, run on this machine; and
 * never another site's page in a browser. Pure. */
#pragma once

#include "common/core/base/error.h"
#include "common/core/base/str.h"

/* A request's method, and the values of its headers, absent where it has none. */
struct access_request {
    struct str method, host, origin, sec_fetch_site, authorization;
};

/* Each is the HTTP status that says so. */
enum access_decision {
    ACCESS_GRANTED = 200,
    ACCESS_UNAUTHORIZED = 401,
    ACCESS_FORBIDDEN = 403
};

/* Whether it is safe to listen at `authority` with `token`, which is NULL if there is none. */
bool access_check_setup(struct str authority, const char *token, struct error *err);

/* Whether the request's method changes nothing. */
bool access_only_reads(const struct access_request *request);

/* Sets `why` unless the request passes. */
enum access_decision access_decide(const struct access_request *request, const char *token,
                                   struct error *why);
