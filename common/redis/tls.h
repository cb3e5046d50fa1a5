/* TLS under a connection to Redis. It only turns bytes into bytes; the caller moves them. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

/* PEM files, each optional. */
struct tls_files {
    char *authorities;       /* in place of the system's */
    char *certificate, *key; /* the client's own; the first may hold both */
};

/* What connections share. A server's certificate must be for the host that was connected to, or
 * for `given_host`: a cluster or a sentinel may name by address what the user named by name. */
struct tls_trust *tls_trust_new(const struct tls_files *files, const char *given_host,
                                struct error *err);
void tls_trust_free(struct tls_trust *trust);

/* `trust` must outlive it. NULL is fine to free. */
struct tls *tls_new(const struct tls_trust *trust, const char *host);
void tls_free(struct tls *tls);

/* Takes what came from the server, or nothing to begin. Appends what that says to `plain`, and what
 * is to go to the server to `answer`. */
bool tls_receive(struct tls *tls, struct str cipher, struct buf *plain, struct buf *answer,
                 struct error *err);

/* Whether the server has been verified. Only then may anything be sent. */
bool tls_is_ready(const struct tls *tls);
void tls_send(struct tls *tls, struct str plain, struct buf *cipher);
