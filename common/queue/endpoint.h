/* Which crawl, in which Redis: the flags --redis and --name. */
#pragma once

#include "common/io/flags.h"
#include "common/redis/redis_url.h"

extern const struct flag ENDPOINT_FLAGS[];

struct endpoint {
    struct redis_url redis;
    char *name; /* of the crawl; owned */
};

/* NULL for `url` or `name` means the default. Clear `endpoint` either way. */
bool endpoint_parse(struct endpoint *endpoint, const char *url, const char *name,
                    struct error *err);
bool endpoint_from_flags(struct endpoint *endpoint, const struct flags *flags, struct error *err);
void endpoint_clear(struct endpoint *endpoint);

/* Whether `key` is one of the crawl's own, which no setting may name. */
bool endpoint_owns_key(const struct endpoint *endpoint, struct str key);

/* Rewrites `err` as a failure to use Redis, with a cure unless it has one. Returns false. */
bool endpoint_unreachable(const struct endpoint *endpoint, struct error *err);
