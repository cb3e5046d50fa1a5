/* Verifies servers' certificates. All connections share one store of authorities, and the
 * intermediate certificates that were fetched for servers that omit theirs. Those only ever help to
 * build a chain, as if the server had sent them, and are never trusted themselves. */
#pragma once

#include <openssl/ssl.h>
#include <uv.h>

#include "common/core/base/str.h"

struct trust;

/* The verification of one transfer's connection. Zeroed is ready. */
struct trust_check {
    /* If the chain lacks a certificate that has not been fetched, the http URL that is said to have
     * it (RFC 5280, section 4.2.2.1). */
    char *missing_url;

    SSL_CTX *context; /* private */
};

/* `ca_file` is borrowed, and NULL for the system's authorities. `loop` tells the time. */
struct trust *trust_new(const uv_loop_t *loop, const char *ca_file);

/* Every connection must have been closed. */
void trust_free(struct trust *trust);

/* Has the connection that is made from `context` verified, and the findings put in `check`. */
void trust_check_begin(struct trust *trust, struct trust_check *check, SSL_CTX *context);
void trust_check_clear(struct trust_check *check);

/* Remembers for a while the certificates that `url` gave, as DER, PKCS #7 or PEM. Returns false if
 * `bytes` hold none. */
bool trust_add_issuers(struct trust *trust, const char *url, struct str bytes);
