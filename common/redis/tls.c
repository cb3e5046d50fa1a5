#include "common/redis/tls.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "common/core/base/mem.h"

enum {
    RECORD_BYTES = 16384
};

struct tls_trust {
    SSL_CTX *context;
    char *given_host;
};

struct tls {
    const struct tls_trust *trust;
    SSL *session;
    char *host;
    bool is_ready;
};

static const char *last_reason(void)
{
    unsigned long code = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return reason ? reason : "the server ended it";
}

static bool check_file(int result, const char *path, struct error *err)
{
    return result == 1 || error_set(err, "--redis: cannot use %s: %s", path, last_reason());
}

static bool load_files(SSL_CTX *context, const struct tls_files *files, struct error *err)
{
    const char *own = files->certificate;
    const char *key = files->key ? files->key : own;
    ERR_clear_error();
    return (files->authorities ? check_file(SSL_CTX_load_verify_file(context, files->authorities),
                                            files->authorities, err)
                               : check_file(SSL_CTX_set_default_verify_paths(context),
                                            "the system's authorities", err)) &&
           (!own || check_file(SSL_CTX_use_certificate_chain_file(context, own), own, err)) &&
           (!key ||
            check_file(SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM), key, err));
}

struct tls_trust *tls_trust_new(const struct tls_files *files, const char *given_host,
                                struct error *err)
{
    struct tls_trust *trust = mem_new(sizeof *trust);
    trust->context = mem_check(SSL_CTX_new(TLS_client_method()));
    trust->given_host = mem_strdup(given_host);
    SSL_CTX_set_min_proto_version(trust->context, TLS1_2_VERSION);
    SSL_CTX_set_options(trust->context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_verify(trust->context, SSL_VERIFY_PEER, NULL);
    if (!load_files(trust->context, files, err)) {
        tls_trust_free(trust);
        return NULL;
    }
    return trust;
}

void tls_trust_free(struct tls_trust *trust)
{
    if (trust) {
        SSL_CTX_free(trust->context);
        free(trust->given_host);
        free(trust);
    }
}

static bool is_address(const char *host)
{
    struct in6_addr ignored;
    return inet_pton(AF_INET, host, &ignored) == 1 || inet_pton(AF_INET6, host, &ignored) == 1;
}

struct tls *tls_new(const struct tls_trust *trust, const char *host)
{
    struct tls *tls = mem_new(sizeof *tls);
    *tls = (struct tls){trust, mem_check(SSL_new(trust->context)), mem_strdup(host), false};
    SSL_set_bio(tls->session, mem_check(BIO_new(BIO_s_mem())), mem_check(BIO_new(BIO_s_mem())));
    SSL_set_connect_state(tls->session);
    char *name = is_address(host) ? trust->given_host : tls->host;
    if (!is_address(name)) {
        SSL_set_tlsext_host_name(tls->session, name);
    }
    return tls;
}

void tls_free(struct tls *tls)
{
    if (tls) {
        SSL_free(tls->session);
        free(tls->host);
        free(tls);
    }
}

static void take_output(struct tls *tls, struct buf *out)
{
    BIO *output = SSL_get_wbio(tls->session);
    size_t count = BIO_ctrl_pending(output);
    if (count && BIO_read_ex(output, buf_reserve(out, count), count, &count)) {
        buf_commit(out, count);
    }
}

static bool is_named(X509 *certificate, const char *host)
{
    return (is_address(host) ? X509_check_ip_asc(certificate, host, 0)
                             : X509_check_host(certificate, host, 0, 0, NULL)) == 1;
}

static bool check_name(struct tls *tls, struct error *err)
{
    X509 *certificate = SSL_get0_peer_certificate(tls->session);
    tls->is_ready = certificate && (is_named(certificate, tls->host) ||
                                    is_named(certificate, tls->trust->given_host));
    return tls->is_ready ||
           error_set(err, "its certificate is not for %s; give the name that it is for in --redis",
                     tls->host);
}

static bool explain(const struct tls *tls, struct error *err)
{
    long verdict = SSL_get_verify_result(tls->session);
    if (verdict != X509_V_OK) {
        return error_set(err,
                         "its certificate cannot be verified (%s); to trust its authority, end "
                         "--redis with ?ca-file=FILE",
                         X509_verify_cert_error_string(verdict));
    }
    bool wants_certificate =
        ERR_GET_REASON(ERR_peek_error()) == SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED;
    return error_set(err, "TLS: %s%s", last_reason(),
                     wants_certificate ? "; give yours in --redis, as cert-file and key-file" : "");
}

bool tls_receive(struct tls *tls, struct str cipher, struct buf *plain, struct buf *answer,
                 struct error *err)
{
    size_t count;
    ERR_clear_error();
    BIO_write_ex(SSL_get_rbio(tls->session), cipher.ptr, cipher.len, &count);
    while (SSL_read_ex(tls->session, buf_reserve(plain, RECORD_BYTES), RECORD_BYTES, &count)) {
        buf_commit(plain, count);
    }
    bool ok = SSL_get_error(tls->session, 0) == SSL_ERROR_WANT_READ || explain(tls, err);
    ok = ok && (tls->is_ready || !SSL_is_init_finished(tls->session) || check_name(tls, err));
    take_output(tls, answer);
    if (!tls->is_ready) {
        buf_truncate(plain, 0);
    }
    return ok;
}

bool tls_is_ready(const struct tls *tls)
{
    return tls->is_ready;
}

/* Writing to memory fails only on a session that tls_receive() has already reported as broken. */
void tls_send(struct tls *tls, struct str plain, struct buf *cipher)
{
    size_t count;
    SSL_write_ex(tls->session, plain.ptr, plain.len, &count);
    take_output(tls, cipher);
}
