#include "fetcher/http/easy.h"

#include <openssl/opensslv.h>

#include "common/core/base/mem.h"
#include "common/core/http/header.h"
#include "fetcher/http/response.h"

enum {
    MOST_IDLE_HANDLES = 1024,
    MANY_HANDLES = 128,
    RECEIVE_BYTES = 32 * 1024, /* libcurl allocates these for each request in flight */
    RECEIVE_BYTES_AMONG_MANY = 16 * 1024,
    SEND_BYTES = 16 * 1024
};

struct easy_cache {
    CURL **idle;
    size_t idle_count, idle_capacity, busy_count;
    CURLSH *tls_sessions;
};

struct easy_cache *easy_cache_new(void)
{
    struct easy_cache *cache = mem_new(sizeof *cache);
    cache->tls_sessions = mem_check(curl_share_init());
    curl_share_setopt(cache->tls_sessions, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
    return cache;
}

void easy_cache_free(struct easy_cache *cache)
{
    while (cache->idle_count) {
        curl_easy_cleanup(cache->idle[--cache->idle_count]);
    }
    curl_share_cleanup(cache->tls_sessions);
    free(cache->idle);
    free(cache);
}

static CURLcode on_tls_context(CURL *easy, void *ssl_context, void *context)
{
    struct transfer *transfer = context;
    (void)easy;
    trust_check_begin(transfer->shared->trust, &transfer->trust_check, ssl_context);
    return CURLE_OK;
}

/* The address guard has checked the addresses that libcurl was given. It checks again here, where
 * the address is the one that libcurl really connects to.
 *
 * Only here does it show that libcurl has no connection to reuse. If there are several addresses,
 * it is turned away, and is run again once one of them has won the race. */
static curl_socket_t on_open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *to)
{
    struct transfer *transfer = context;
    struct result *result = &transfer->result;
    struct str host = url_host(&transfer->request->url);
    (void)purpose;
    if (result->sent) {
        return CURL_SOCKET_BAD; /* see on_request() */
    }
    uv_ip_name(&to->addr, result->address, sizeof result->address);
    if (!transfer->request->proxy &&
        !network_allows_socket(transfer->shared->network, host, &to->addr)) {
        transfer_refuse_address(transfer, str_of(result->address));
        return CURL_SOCKET_BAD;
    }
    result->tried = true;
    curl_socket_t fd = transfer->won_socket;
    transfer->won_socket = CURL_SOCKET_BAD;
    if (!transfer_has_several_addresses(transfer)) {
        fd = socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
    } else if (fd == CURL_SOCKET_BAD) {
        transfer->needs_race = true;
    }
    if (fd != CURL_SOCKET_BAD) {
        transfer->opened_socket = true;
        multi_set_adopt_socket(transfer->shared->multis, fd);
    }
    return fd;
}

static int on_socket_opened(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)fd;
    (void)purpose;
    return transfer_has_several_addresses(context) ? CURL_SOCKOPT_ALREADY_CONNECTED
                                                   : CURL_SOCKOPT_OK;
}

/* When a kept-alive connection dies, libcurl sends the request again unasked, even a POST. This
 * callback stops the second request, because a retry must go through the frontier. */
static int on_request(void *context, char *address, char *local_address, int port, int local_port)
{
    struct transfer *transfer = context;
    struct result *result = &transfer->result;
    (void)local_address;
    (void)port;
    (void)local_port;
    if (result->sent ||
        (transfer->hooks.on_sending && !transfer->hooks.on_sending(transfer->hooks.context))) {
        return CURL_PREREQFUNC_ABORT;
    }
    transfer_close_won_socket(transfer);
    http2_expect(&transfer->stream);
    result->sent = result->tried = true;
    result->reused = !transfer->opened_socket;
    snprintf(result->address, sizeof result->address, "%s", address);
    if (transfer->request->body.len == 0) {
        result->at_us[AT_WRITTEN] = transfer_elapsed_us(transfer);
    }
    return CURL_PREREQFUNC_OK;
}

static int on_progress(void *context, curl_off_t expected, curl_off_t received, curl_off_t to_send,
                       curl_off_t sent)
{
    struct transfer *transfer = context;
    (void)expected;
    (void)received;
    if (to_send > 0 && sent == to_send && transfer->result.at_us[AT_WRITTEN] < 0) {
        transfer->result.at_us[AT_WRITTEN] = transfer_elapsed_us(transfer);
    }
    return 0;
}

static CURL *easy_new(struct easy_cache *cache)
{
    CURL *easy = mem_check(curl_easy_init());
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)SEND_BYTES);
    /* A day, so that the transfer's own timer fires first. */
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 86400L);
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_COOKIEFILE, ""); /* turns the cookie engine on */
    curl_easy_setopt(easy, CURLOPT_SHARE, cache->tls_sessions);
    curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, on_tls_context);
#if OPENSSL_VERSION_NUMBER < 0x30500000L /* from 3.5, OpenSSL's default curves are better */
    curl_easy_setopt(easy, CURLOPT_SSL_EC_CURVES, "X25519:P-256:P-384:P-521:X448");
#endif
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open_socket);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket_opened);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_request);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, response_on_header);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, response_on_body);
    return easy;
}

static void set_method(CURL *easy, const struct request *request)
{
    struct str method = str_of(request->method);
    bool is_head = str_is(method, "HEAD");
    /* Servers insist on a Content-Length with these methods, even if it is 0. */
    bool has_body = request->body.ptr || str_is(method, "POST") || str_is(method, "PUT") ||
                    str_is(method, "PATCH");
    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    if (has_body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.ptr ? request->body.ptr : "");
    } else if (is_head) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    }
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, is_head ? NULL : request->method);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, (long)(request->body.len == 0));
}

static void set_version(struct transfer *transfer)
{
    CURL *easy = transfer->easy;
    const struct request *request = transfer->request;
    transfer->has_fallen_back =
        request->http != SPEC_HTTP_2 &&
        fallbacks_has(&transfer->shared->fallbacks, url_origin(&request->url),
                      uv_now(transfer->timer.loop));
    bool is_1_1 = request->http == SPEC_HTTP_1_1 || transfer->has_fallen_back;
    bool is_cleartext_2 = request->http == SPEC_HTTP_2 && !request->url.https;
    long version = request->http == SPEC_HTTP_1_0 ? CURL_HTTP_VERSION_1_0
                   : is_1_1                       ? CURL_HTTP_VERSION_1_1
                   : is_cleartext_2               ? CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE
                                                  : CURL_HTTP_VERSION_2TLS;
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, version);
    /* libcurl lets jobs that want different versions share a connection, and libcurl 7.88 cannot
     * reuse a cleartext HTTP/2 connection at all. */
    long needs_own_connection = is_cleartext_2 || request->http == SPEC_HTTP_1_0;
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, needs_own_connection);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, needs_own_connection);
}

static void add_header_line(struct transfer *transfer, const char *line)
{
    transfer->header_list = mem_check(curl_slist_append(transfer->header_list, line));
}

static void set_headers(struct transfer *transfer)
{
    const struct request *request = transfer->request;
    struct str rest = buf_str(&request->headers);
    struct buf line = {0};
    struct buf cookie = {0};
    for (struct str name, value; header_next(&rest, &name, &value);) {
        /* A request may have only one Cookie header, so libcurl joins these with the jar's. */
        if (request->cookies && str_is_nocase(name, "Cookie")) {
            buf_add_text(&cookie, cookie.len ? "; " : "");
            buf_add(&cookie, value);
            continue;
        }
        buf_truncate(&line, 0);
        buf_add(&line, name);
        buf_add(&line, value.len ? STR(": ") : STR(";")); /* "Name;" sends an empty value */
        buf_add(&line, value);
        add_header_line(transfer, buf_text(&line));
    }
    /* "Name:" keeps libcurl from adding that header by itself. */
    if (strcmp(request->method, "GET") != 0 || request->body.ptr) {
        add_header_line(transfer, "Expect:");
        add_header_line(transfer, "Content-Type:");
    }
    curl_easy_setopt(transfer->easy, CURLOPT_HTTPHEADER, transfer->header_list);
    curl_easy_setopt(transfer->easy, CURLOPT_COOKIE, cookie.ptr);
    buf_clear(&line);
    buf_clear(&cookie);
}

static void load_cookies(CURL *easy, const char *lines)
{
    for (struct str rest = str_of(lines); rest.len;) {
        char *line = str_dup(str_cut(&rest, '\n'));
        curl_easy_setopt(easy, CURLOPT_COOKIELIST, line);
        free(line);
    }
}

void easy_acquire(struct transfer *transfer)
{
    static const CURLoption CONTEXTS[] = {
        CURLOPT_PRIVATE,    CURLOPT_OPENSOCKETDATA, CURLOPT_PREREQDATA,  CURLOPT_XFERINFODATA,
        CURLOPT_HEADERDATA, CURLOPT_WRITEDATA,      CURLOPT_SOCKOPTDATA, CURLOPT_SSL_CTX_DATA};
    struct easy_cache *cache = transfer->shared->easy_cache;
    const struct request *request = transfer->request;
    CURL *easy = transfer->easy =
        cache->idle_count ? cache->idle[--cache->idle_count] : easy_new(cache);
    for (size_t i = 0; i < COUNT_OF(CONTEXTS); i++) {
        curl_easy_setopt(easy, CONTEXTS[i], transfer);
    }
    bool is_among_many = ++cache->busy_count + cache->idle_count > MANY_HANDLES;
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE,
                     (long)(is_among_many && !transfer->hooks.on_body ? RECEIVE_BYTES_AMONG_MANY
                                                                      : RECEIVE_BYTES));
    /* The target is given apart from the URL, because libcurl would normalise it. */
    curl_easy_setopt(easy, CURLOPT_URL, request->url.text.ptr);
    curl_easy_setopt(easy, CURLOPT_REQUEST_TARGET,
                     transfer_asks_proxy(transfer) ? request->url.text.ptr
                                                   : url_target(&request->url).ptr);
    curl_easy_setopt(easy, CURLOPT_PROXY, request->proxy ? request->proxy : "");
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->curl_error);
    set_method(easy, request);
    set_version(transfer);
    set_headers(transfer);
    load_cookies(easy, request->cookies);
}

/* A server may answer before it has the request's body. libcurl 7.88 loses that answer if it is
 * another stream of the HTTP/2 connection that reads it. */
static bool must_be_alone(const struct request *request)
{
    return request->body.len > 0 && request->url.https;
}

void easy_run(struct transfer *transfer)
{
    curl_easy_setopt(transfer->easy, CURLOPT_RESOLVE, transfer->address_list);
    transfer->opened_socket = transfer->needs_race = false;
    transfer->added_ns = uv_hrtime();
    transfer->multi =
        multi_set_add(transfer->shared->multis, transfer->easy, url_host(&transfer->request->url),
                      must_be_alone(transfer->request));
}

void easy_stop(struct transfer *transfer)
{
    if (transfer->multi) {
        multi_remove(transfer->multi, transfer->easy, must_be_alone(transfer->request));
        transfer->multi = NULL;
    }
}

void easy_release(struct transfer *transfer)
{
    struct easy_cache *cache = transfer->shared->easy_cache;
    CURL *easy = transfer->easy;
    easy_stop(transfer);
    http2_forget(&transfer->stream);
    transfer->easy = NULL;
    cache->busy_count--;
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, NULL);
    if (transfer->request->cookies || transfer->result.set_cookies) {
        curl_easy_setopt(easy, CURLOPT_COOKIELIST, "ALL");
    }
    /* A transfer that was broken off may leave the handle paused. */
    if (cache->idle_count == MOST_IDLE_HANDLES || !transfer->ended_cleanly) {
        curl_easy_cleanup(easy);
        return;
    }
    cache->idle = mem_grow(cache->idle, &cache->idle_capacity, cache->idle_count, sizeof(CURL *));
    cache->idle[cache->idle_count++] = easy;
}
