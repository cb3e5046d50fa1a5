/* Downloads the intermediate certificates that servers omit. Those who want the same one at the
 * same time share a download. */
#pragma once

#include <sys/queue.h>

#include "fetcher/attempt/request.h"
#include "fetcher/http/transfer_hooks.h"
#include "fetcher/http/trust.h"

struct http;
struct transfer;

/* The owner sets all but `downloads`, which starts zeroed. A download is a transfer like any other,
 * so the address guard applies to it. */
struct issuers {
    struct trust *trust;
    struct http *http;
    struct transfer *(*start)(struct http *, const struct request *, struct transfer_hooks);
    void (*cancel)(struct transfer *);

    LIST_HEAD(, issuer_download) downloads;
};

/* The caller owns a wait, sets `on_end` and zeroes the other members. */
struct issuer_wait {
    /* `failure` is NULL if `trust` has the certificate now. `is_final` says that another download
     * would fail too. */
    void (*on_end)(struct issuer_wait *wait, const char *failure, bool is_final);

    LIST_ENTRY(issuer_wait) link;
    bool waiting;
};

/* Ends the downloads. Nobody may still be waiting. */
void issuers_clear(struct issuers *issuers);

/* Downloads `url` with the proxy and the User-Agent of `cause`, and nothing else of it. Returns
 * false if the URL is invalid. on_end() is never called from within this function. */
bool issuers_ask(struct issuers *issuers, const char *url, const struct request *cause,
                 struct issuer_wait *wait);

/* Does nothing to a wait that has ended. The download goes on, for the next who wants it. */
void issuers_cancel(struct issuer_wait *wait);
