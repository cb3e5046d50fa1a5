/* struct spec, which has what a pushed job asks for. spec.h has the functions that read it. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

enum {
    SPEC_MAX_BYTES = 1 << 20,
    SPEC_MAX_HOSTS = 256,
    SPEC_UNSET = -1
};

enum spec_http {
    SPEC_HTTP_ANY,
    SPEC_HTTP_1_0,
    SPEC_HTTP_1_1,
    SPEC_HTTP_2
};

struct spec {
    char *url, *method, *reply_to, *jar; /* NULL where not given */
    struct str id, meta, also, hosts;    /* JSON, borrowed from the text that was read; or absent */
    bool force;
    int64_t follow, retries, connect_timeout_ms, send_timeout_ms, timeout_ms; /* or SPEC_UNSET */
    int64_t render; /* as the setting's value, or SPEC_UNSET */
    int64_t priority, not_before_ms;
    enum spec_http http;
    struct buf headers; /* a block of lines */
    size_t host_count;

    bool has_body;
    struct buf body;
    char *body_type; /* the Content-Type that the body's key implies, or NULL */
};
