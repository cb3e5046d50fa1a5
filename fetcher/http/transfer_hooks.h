/* How the HTTP client calls back whoever started a transfer. */
#pragma once

#include "fetcher/attempt/result.h"

enum body_use {
    BODY_CAPTURED, /* as if there were no hook */
    BODY_TAKEN,
    BODY_WAITS,   /* until http_resume(), when the same bytes are offered again */
    BODY_REFUSED, /* the hook has set the result's error */
};

struct transfer_hooks {
    /* Called just before the request is written; returning false stops it. May be NULL. */
    bool (*on_sending)(void *context);

    /* Called once, and never from within http_start(). The callee may take ownership of any member
     * of `result`, and must then leave that member empty. */
    void (*on_result)(void *context, struct result *result);

    void *context;

    /* Called with the host's address before a request is sent there, unless a proxy resolves the
     * name; returning false stops the request. May be NULL. */
    bool (*on_address)(void *context, struct str address);

    /* Is offered each piece of the body, whose Content-Length is `length` or -1. While it takes
     * them, the request's timeout counts from the last. May be NULL. */
    enum body_use (*on_body)(void *context, struct result *result, int64_t length, struct str more);
};
