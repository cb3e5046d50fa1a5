/* Where a Redis is and how to log in to it. docs/redis.md has the forms of the URL. */
#pragma once

#include "common/redis/server_list.h"
#include "common/redis/tls.h"

enum redis_url_kind {
    REDIS_URL_SINGLE,
    REDIS_URL_CLUSTER,
    REDIS_URL_SENTINEL
};

/* Either may be NULL. */
struct credentials {
    char *user, *password;
};

/* It owns all that it points to. */
struct redis_url {
    enum redis_url_kind kind;
    char *path;                  /* of a Unix socket, or NULL */
    struct server_list *servers; /* the server, the cluster's nodes or the sentinels */
    char *master;                /* its name among the sentinels */
    struct credentials login, sentinel_login;
    int64_t database;
    struct tls_trust *trust; /* NULL without TLS */
    char *label;             /* for messages: it has no password */
};

/* Clear `url` whether this succeeds or not. The error never shows a password. */
bool redis_url_parse(struct redis_url *url, struct str text, struct error *err);
void redis_url_clear(struct redis_url *url);
