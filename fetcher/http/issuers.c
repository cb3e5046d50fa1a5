#include "fetcher/http/issuers.h"

#include "common/core/base/mem.h"
#include "common/core/http/header.h"

enum {
    MOST_BYTES = 64 * 1024,
    MOST_HOPS = 2,
    TIMEOUT_MS = 10000,
};

struct issuer_download {
    struct issuers *issuers;
    char *url; /* as the certificate has it */
    char *proxy;
    struct request request;
    struct transfer *transfer;
    int hops;
    LIST_HEAD(, issuer_wait) waits;
    LIST_ENTRY(issuer_download) link;
};

static void download_free(struct issuer_download *download)
{
    LIST_REMOVE(download, link);
    request_clear(&download->request);
    free(download->proxy);
    free(download->url);
    free(download);
}

void issuers_clear(struct issuers *issuers)
{
    for (struct issuer_download *next, *each = LIST_FIRST(&issuers->downloads); each; each = next) {
        next = LIST_NEXT(each, link);
        issuers->cancel(each->transfer);
        download_free(each);
    }
}

static void on_result(void *context, struct result *result);

/* `location` may be relative to the URL that was requested last. */
static bool request_url(struct issuer_download *download, struct str location)
{
    struct issuers *issuers = download->issuers;
    struct url *url = &download->request.url;
    if (!url_parse(url, location, url->text.len ? url : NULL)) {
        return false;
    }
    url_drop_userinfo(url);
    download->transfer =
        issuers->start(issuers->http, &download->request,
                       (struct transfer_hooks){.on_result = on_result, .context = download});
    return true;
}

static bool keep(struct issuer_download *download, const struct result *result, struct error *err)
{
    if (result->error) {
        return error_set(err, "%s", result->detail.text);
    }
    if (result->status != 200) {
        return error_set(err, "the server answered %d", (int)result->status);
    }
    if (result->truncated) {
        return error_set(err, "it passes the limit of 64KB");
    }
    return trust_add_issuers(download->issuers->trust, download->url,
                             result_capture(result).body) ||
           error_set(err, "it is not a certificate");
}

static void on_result(void *context, struct result *result)
{
    struct issuer_download *download = context;
    struct str location = result->error ? STR_NONE : result_location(result);
    if (location.ptr && download->hops++ < MOST_HOPS && request_url(download, location)) {
        return;
    }
    struct error err;
    bool is_kept = keep(download, result, &err);
    bool is_final = result->error ? result->is_final : !result_status_is_failure(result->status);
    for (struct issuer_wait *wait; (wait = LIST_FIRST(&download->waits));) {
        issuers_cancel(wait);
        wait->on_end(wait, is_kept ? NULL : err.text, is_final);
    }
    download_free(download);
}

static struct issuer_download *download_new(struct issuers *issuers, const char *url,
                                            const struct request *cause)
{
    struct issuer_download *download = mem_new(sizeof *download);
    download->issuers = issuers;
    download->url = mem_strdup(url);
    download->proxy = str_dup(str_of(cause->proxy));
    download->request = (struct request){.method = "GET",
                                         .http = SPEC_HTTP_1_1,
                                         .proxy = download->proxy,
                                         .connect_timeout_ms = TIMEOUT_MS,
                                         .timeout_ms = TIMEOUT_MS,
                                         .send_timeout_ms = SPEC_UNSET,
                                         .body_limit = MOST_BYTES};
    header_add(&download->request.headers, STR("User-Agent"),
               header_find(buf_str(&cause->headers), "User-Agent"));
    LIST_INSERT_HEAD(&issuers->downloads, download, link);
    if (!request_url(download, str_of(url))) {
        download_free(download);
        return NULL;
    }
    return download;
}

bool issuers_ask(struct issuers *issuers, const char *url, const struct request *cause,
                 struct issuer_wait *wait)
{
    struct issuer_download *download = LIST_FIRST(&issuers->downloads);
    while (download && (strcmp(download->url, url) != 0 ||
                        !str_equal(str_of(download->proxy), str_of(cause->proxy)))) {
        download = LIST_NEXT(download, link);
    }
    download = download ? download : download_new(issuers, url, cause);
    if (download) {
        wait->waiting = true;
        LIST_INSERT_HEAD(&download->waits, wait, link);
    }
    return download;
}

void issuers_cancel(struct issuer_wait *wait)
{
    if (wait->waiting) {
        LIST_REMOVE(wait, link);
        wait->waiting = false;
    }
}
