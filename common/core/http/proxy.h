/* The `proxy` setting's URLs. */
#pragma once

#include "common/core/url/url.h"

enum proxy_kind {
    PROXY_HTTP,
    PROXY_HTTPS,
    PROXY_SOCKS5,
    PROXY_SOCKS5H
};

/* Zeroed is ready. */
struct proxy {
    enum proxy_kind kind;
    struct url server; /* only its host and port mean anything */
};

/* The error never shows the URL, which may hold a password. */
bool proxy_parse(struct proxy *proxy, struct str text, struct error *err);
void proxy_clear(struct proxy *proxy);
