#include "common/queue/endpoint.h"

#include "common/core/base/mem.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

enum {
    LONGEST_NAME = 100
};

const struct flag ENDPOINT_FLAGS[] = {
    {"redis", 0, "URL", "redis[s][+cluster|+sentinel]://... or unix:PATH (localhost)", true},
    {"name", 0, "NAME", "the crawl, and the prefix of its keys (trawl)", true},
    {0},
};

bool endpoint_parse(struct endpoint *endpoint, const char *url, const char *name, struct error *err)
{
    *endpoint = (struct endpoint){.name = mem_strdup(name ? name : "trawl")};
    size_t length = strlen(endpoint->name);
    if (length == 0 || length > LONGEST_NAME || strspn(endpoint->name, NAME_CHARACTERS) < length) {
        return error_set(err, "--name must be up to %d letters, digits, '.', '_' and '-'",
                         LONGEST_NAME);
    }
    return redis_url_parse(&endpoint->redis, str_of(url ? url : "redis://127.0.0.1:6379"), err);
}

bool endpoint_from_flags(struct endpoint *endpoint, const struct flags *flags, struct error *err)
{
    return endpoint_parse(endpoint, flags_get(flags, "redis"), flags_get(flags, "name"), err);
}

void endpoint_clear(struct endpoint *endpoint)
{
    redis_url_clear(&endpoint->redis);
    free(endpoint->name);
    endpoint->name = NULL;
}

bool endpoint_owns_key(const struct endpoint *endpoint, struct str key)
{
    struct str name = str_cut(&key, ':');
    return str_is(name, endpoint->name) &&
           (str_starts(key, "_") || str_starts(key, "{") || str_is(key, "fetch") ||
            str_is(key, "parse") || str_is(key, "update") || str_is(key, "dead") ||
            str_is(key, "counts"));
}

bool endpoint_unreachable(const struct endpoint *endpoint, struct error *err)
{
    struct error why = *err;
    return error_set(err, "cannot use Redis at %s: %s%s", endpoint->redis.label, why.text,
                     strchr(why.text, ';') ? ""
                                           : "; start redis-server, or name yours with --redis");
}
