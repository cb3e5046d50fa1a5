#include "fetcher/http/trust.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "common/core/base/mem.h"

enum {
    MOST_URLS = 256,
    MOST_URL_BYTES = 2048,
    MOST_CERTIFICATES_PER_URL = 8,
    MOST_OFFERED = 32, /* certificates that a chain is built from, beyond which none is added */
    KEPT_MS = 60 * 60 * 1000,
};

typedef STACK_OF(X509) certificates;

struct fetched {
    char *url; /* NULL in a slot that was never used */
    certificates *list;
    uint64_t expires_ms;
};

struct trust {
    const uv_loop_t *loop;
    const char *ca_file;
    X509_STORE *authorities; /* NULL until the first TLS connection */
    struct fetched fetched[MOST_URLS];
    size_t added; /* ever; the slots are used in turn */
};

struct trust *trust_new(const uv_loop_t *loop, const char *ca_file)
{
    struct trust *trust = mem_new(sizeof *trust);
    trust->loop = loop;
    trust->ca_file = ca_file;
    return trust;
}

static void fetched_clear(struct fetched *issuers)
{
    free(issuers->url);
    sk_X509_pop_free(issuers->list, X509_free);
}

void trust_free(struct trust *trust)
{
    for (size_t i = 0; i < MOST_URLS; i++) {
        fetched_clear(&trust->fetched[i]);
    }
    X509_STORE_free(trust->authorities);
    free(trust);
}

/* Returns the first http URL that `certificate` gives for its issuer, for free(), or NULL. */
static char *issuer_url(const X509 *certificate)
{
    AUTHORITY_INFO_ACCESS *list = X509_get_ext_d2i(certificate, NID_info_access, NULL, NULL);
    char *url = NULL;
    for (int i = 0; !url && i < sk_ACCESS_DESCRIPTION_num(list); i++) {
        const ACCESS_DESCRIPTION *access = sk_ACCESS_DESCRIPTION_value(list, i);
        if (OBJ_obj2nid(access->method) == NID_ad_ca_issuers && access->location->type == GEN_URI) {
            const ASN1_IA5STRING *uri = access->location->d.uniformResourceIdentifier;
            struct str text = {(const char *)ASN1_STRING_get0_data(uri),
                               (size_t)ASN1_STRING_length(uri)};
            bool is_usable = str_starts_nocase(text, "http://") && text.len <= MOST_URL_BYTES;
            url = is_usable ? str_dup(text) : NULL;
        }
    }
    AUTHORITY_INFO_ACCESS_free(list);
    return url;
}

static certificates *find_issuers(const struct trust *trust, const char *url)
{
    for (size_t i = 0; url && i < MOST_URLS && trust->fetched[i].url; i++) {
        const struct fetched *issuers = &trust->fetched[i];
        if (uv_now(trust->loop) < issuers->expires_ms && strcmp(issuers->url, url) == 0) {
            return issuers->list;
        }
    }
    return NULL;
}

/* Returns a list that borrows the certificates in `sent`, their fetched issuers, and theirs. */
static certificates *with_fetched_issuers(const struct trust *trust, const certificates *sent)
{
    certificates *offered = mem_check(sk_X509_dup(sent));
    for (int i = 0; i < sk_X509_num(offered) && sk_X509_num(offered) < MOST_OFFERED; i++) {
        char *url = issuer_url(sk_X509_value(offered, i));
        const certificates *issuers = find_issuers(trust, url);
        for (int j = 0; j < sk_X509_num(issuers); j++) {
            if (sk_X509_find(offered, sk_X509_value(issuers, j)) < 0) {
                sk_X509_push(offered, sk_X509_value(issuers, j));
            }
        }
        free(url);
    }
    return offered;
}

static void note_missing_issuer(const struct trust *trust, X509_STORE_CTX *verification)
{
    const SSL *connection =
        X509_STORE_CTX_get_ex_data(verification, SSL_get_ex_data_X509_STORE_CTX_idx());
    struct trust_check *check = SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection));
    int error = X509_STORE_CTX_get_error(verification);
    if (!check || check->missing_url ||
        (error != X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY &&
         error != X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE)) {
        return;
    }
    char *url = issuer_url(X509_STORE_CTX_get_current_cert(verification));
    if (find_issuers(trust, url)) {
        free(url);
    } else {
        check->missing_url = url;
    }
}

/* The store lets a chain end at any certificate in it, so a fetched one must never go there. It
 * joins the untrusted ones that the server sent. */
static int on_verify(X509_STORE_CTX *verification, void *context)
{
    const struct trust *trust = context;
    certificates *sent = X509_STORE_CTX_get0_untrusted(verification);
    certificates *offered = trust->added ? with_fetched_issuers(trust, sent) : NULL;
    X509_STORE_CTX_set0_untrusted(verification, offered ? offered : sent);
    bool is_valid = X509_verify_cert(verification) > 0;
    X509_STORE_CTX_set0_untrusted(verification, sent);
    sk_X509_free(offered);
    if (!is_valid) {
        note_missing_issuer(trust, verification);
    }
    return is_valid;
}

/* By default libcurl would load the authorities again for each connection or each multi handle. */
static X509_STORE *authorities_of(struct trust *trust)
{
    if (!trust->authorities) {
        trust->authorities = mem_check(X509_STORE_new());
        X509_STORE_set_flags(trust->authorities, X509_V_FLAG_PARTIAL_CHAIN);
        if (trust->ca_file) {
            X509_STORE_load_locations(trust->authorities, trust->ca_file, NULL);
        } else {
            X509_STORE_set_default_paths(trust->authorities);
        }
    }
    return trust->authorities;
}

void trust_check_begin(struct trust *trust, struct trust_check *check, SSL_CTX *context)
{
    trust_check_clear(check);
    SSL_CTX_up_ref(context);
    check->context = context;
    SSL_CTX_set_app_data(context, check);
    SSL_CTX_set1_cert_store(context, authorities_of(trust));
    SSL_CTX_set_cert_verify_callback(context, on_verify, trust);
}

void trust_check_clear(struct trust_check *check)
{
    /* The connection outlives the check, and is verified again if the server renegotiates. */
    if (check->context) {
        SSL_CTX_set_app_data(check->context, NULL);
        SSL_CTX_free(check->context);
    }
    free(check->missing_url);
    *check = (struct trust_check){0};
}

static certificates *read_certificates(struct str bytes)
{
    certificates *list = mem_check(sk_X509_new_null());
    const unsigned char *start = (const unsigned char *)bytes.ptr;
    X509 *one = d2i_X509(NULL, &(const unsigned char *){start}, (long)bytes.len);
    if (one) {
        sk_X509_push(list, one);
        return list;
    }
    PKCS7 *bundle = d2i_PKCS7(NULL, &(const unsigned char *){start}, (long)bytes.len);
    if (bundle && PKCS7_type_is_signed(bundle) && bundle->d.sign) {
        X509_add_certs(list, bundle->d.sign->cert, X509_ADD_FLAG_UP_REF);
    }
    PKCS7_free(bundle);
    /* The empty password keeps OpenSSL from asking the terminal for one. */
    BIO *text = mem_check(BIO_new_mem_buf(bytes.ptr, (int)bytes.len));
    while ((one = PEM_read_bio_X509(text, NULL, NULL, ""))) {
        sk_X509_push(list, one);
    }
    BIO_free(text);
    ERR_clear_error();
    return list;
}

bool trust_add_issuers(struct trust *trust, const char *url, struct str bytes)
{
    certificates *list = bytes.len ? read_certificates(bytes) : NULL;
    if (sk_X509_num(list) <= 0) {
        sk_X509_free(list);
        return false;
    }
    while (sk_X509_num(list) > MOST_CERTIFICATES_PER_URL) {
        X509_free(sk_X509_pop(list));
    }
    struct fetched *slot = &trust->fetched[trust->added++ % MOST_URLS];
    fetched_clear(slot);
    *slot = (struct fetched){mem_strdup(url), list, uv_now(trust->loop) + KEPT_MS};
    return true;
}
