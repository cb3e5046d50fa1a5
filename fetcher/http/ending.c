#include "fetcher/http/ending.h"

#include <sys/param.h>

#include "common/core/http/body.h"
#include "common/core/http/header.h"

enum {
    /* CURLE_TOO_LARGE, which a libcurl that is newer than its headers may return. */
    LIBCURL_TOO_LARGE = 100,
    STATUS_PROXY_LOGIN = 407
};

static long info_of(const struct transfer *transfer, CURLINFO which)
{
    long value = 0;
    curl_easy_getinfo(transfer->easy, which, &value);
    return value;
}

/* Decompresses the body as far as a parser would. Only a body whose end is in doubt needs it. */
static void open_body(const struct transfer *transfer, struct body *body)
{
    struct capture capture = result_capture(&transfer->result);
    int64_t sitemap_limit = transfer->request->may_be_sitemap ? BODY_MAX_SITEMAP_BYTES : 0;
    body_open(body, &capture, MAX(transfer->result.body_limit, sitemap_limit));
}

/* Some servers compress a page after they have measured it. */
static bool has_length_of_unpacked_body(const struct transfer *transfer)
{
    struct str head = result_capture(&transfer->result).head;
    if (transfer->length < 0 || !header_find(head, "Content-Encoding").ptr) {
        return false;
    }
    struct body body = {0};
    open_body(transfer, &body);
    bool has = body.result == CODING_OK && (int64_t)body.bytes.len == transfer->length;
    body_clear(&body);
    return has;
}

bool ending_accepts_answer(struct transfer *transfer)
{
    struct result *result = &transfer->result;
    if (!transfer->head_is_complete || result->error) {
        return false;
    }
    /* Sending fails if the server answers before it has the request's body. */
    if ((int64_t)transfer->share.bytes == transfer->length) {
        return true;
    }
    result->truncated |= result_location(result).ptr != NULL;
    return result->truncated || has_length_of_unpacked_body(transfer);
}

/* Where only the close of the connection ends a body, its coding alone can show that it was cut. */
static bool was_cut_by_close(const struct transfer *transfer)
{
    struct str head = result_capture(&transfer->result).head;
    if (!str_starts(head, "HTTP/1") || transfer->length >= 0 ||
        !header_find(head, "Content-Encoding").ptr ||
        str_contains_nocase(header_find(head, "Transfer-Encoding"), "chunked")) {
        return false;
    }
    struct body body = {0};
    open_body(transfer, &body);
    bool was_cut = coding_ended_early(body.coding);
    body_clear(&body);
    return was_cut;
}

static bool proxy_wants_login(const struct transfer *transfer)
{
    return transfer->request->proxy &&
           (transfer_asks_proxy(transfer)
                ? transfer->result.status
                : info_of(transfer, CURLINFO_HTTP_CONNECTCODE)) == STATUS_PROXY_LOGIN;
}

static bool is_head_too_large(CURLcode code)
{
    /* Before 8.6, libcurl says that it is out of memory. */
    return code == CURLE_OUT_OF_MEMORY || (int)code == LIBCURL_TOO_LARGE;
}

static const char *error_word(const struct transfer *transfer, CURLcode code)
{
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SSL_CACERT_BADFILE:
        return "tls";
    case CURLE_WEIRD_SERVER_REPLY:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_BAD_CONTENT_ENCODING:
        return "protocol";
    default:
        return is_head_too_large(code) ? "protocol"
               : transfer->result.sent ? "network"
                                       : transfer_connect_error(transfer);
    }
}

/* libcurl quotes a proxy URL that it cannot use, with the password. */
static const char *error_text(const struct transfer *transfer, CURLcode code)
{
    const char *text = transfer->curl_error;
    return *text && !(transfer->request->proxy && strstr(text, "://")) ? text
                                                                       : curl_easy_strerror(code);
}

static void set_curl_error(struct transfer *transfer, CURLcode code)
{
    struct result *result = &transfer->result;
    const char *word = error_word(transfer, code);
    bool is_protocol = strcmp(word, "protocol") == 0;
    long os_error = info_of(transfer, CURLINFO_OS_ERRNO);
    result->stale = result->reused && result->at_us[AT_FIRST_BYTE] < 0 && !is_protocol;
    result->is_final |= code == CURLE_PEER_FAILED_VERIFICATION || is_protocol;
    if (result->stale) {
        transfer_set_error(transfer, "network",
                           "the server closed the connection without an answer");
    } else if (code == CURLE_COULDNT_CONNECT && os_error) {
        transfer_set_error(transfer, word, "%s: %s", result->address, strerror((int)os_error));
    } else if (is_head_too_large(code)) {
        transfer_set_error(transfer, word, "a header of the response passes the limit of 100KB");
    } else {
        transfer_set_error(transfer, word, "%s", error_text(transfer, code));
    }
}

static void set_refused(struct transfer *transfer)
{
    transfer->result.unprocessed = true;
    transfer_set_error(transfer, "network", "the server refused the HTTP/2 stream");
    if (!transfer->result.reused) {
        fallbacks_note_refusal(&transfer->shared->fallbacks, url_origin(&transfer->request->url),
                               uv_now(transfer->timer.loop));
    }
}

static void set_http2_fault(struct transfer *transfer, const char *fault)
{
    struct result *result = &transfer->result;
    transfer_set_error(transfer, "protocol", "%s; the job's http_version can be 1.1", fault);
    if (transfer->request->http == SPEC_HTTP_2) {
        result->is_final = true;
        return;
    }
    result->falls_back = true;
    fallbacks_add(&transfer->shared->fallbacks, url_origin(&transfer->request->url),
                  uv_now(transfer->timer.loop));
}

static void judge_failure(struct transfer *transfer, CURLcode code)
{
    struct result *result = &transfer->result;
    /* An error of the whole connection closes no stream. */
    bool is_http2_broken = code == CURLE_HTTP2 && transfer->stream.error == HTTP2_NO_ERROR;
    const char *fault =
        http2_fault(is_http2_broken ? HTTP2_PROTOCOL_ERROR : transfer->stream.error);
    if (transfer->stream.error == HTTP2_REFUSED_STREAM && result->at_us[AT_FIRST_BYTE] < 0) {
        set_refused(transfer);
    } else if (fault) {
        set_http2_fault(transfer, fault);
    } else if (code == CURLE_OK) {
        transfer_set_error(transfer, "network",
                           "the connection closed within the response's headers");
    } else {
        set_curl_error(transfer, code);
    }
    /* A server that speaks only HTTP/2 must not be shut out for one fault. */
    if (transfer->has_fallen_back && !result->reused && result->at_us[AT_FIRST_BYTE] < 0) {
        fallbacks_remove(&transfer->shared->fallbacks, url_origin(&transfer->request->url));
    }
}

static void judge(struct transfer *transfer, CURLcode code)
{
    struct result *result = &transfer->result;
    if (proxy_wants_login(transfer)) {
        transfer_set_error(transfer, "proxy",
                           "the proxy answered 407; check the user and password in its URL");
    } else if (result->error || result->truncated) {
        return;
    } else if (code != CURLE_OK || !transfer->head_is_complete) {
        if (!ending_accepts_answer(transfer)) {
            judge_failure(transfer, code);
        }
    } else if (was_cut_by_close(transfer) && !ending_accepts_answer(transfer)) {
        transfer_set_error(transfer, "network", "the connection closed within a compressed body");
    }
}

static void note_moment(struct transfer *transfer, enum moment moment, CURLINFO which)
{
    curl_off_t us = 0;
    curl_easy_getinfo(transfer->easy, which, &us);
    if (us > 0 && !transfer->result.reused) {
        transfer->result.at_us[moment] =
            (int64_t)(transfer->added_ns - transfer->began_ns) / 1000 + us;
    }
}

void ending_conclude(struct transfer *transfer, CURLcode code)
{
    struct result *result = &transfer->result;
    judge(transfer, code);
    note_moment(transfer, AT_CONNECTED, CURLINFO_CONNECT_TIME_T);
    note_moment(transfer, AT_TLS, CURLINFO_APPCONNECT_TIME_T);
    if (result->set_cookies && transfer->request->keeps_cookies && !result->cookies) {
        curl_easy_getinfo(transfer->easy, CURLINFO_COOKIELIST, &result->cookies);
    }
}
