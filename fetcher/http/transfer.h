/* The state of one request and its response, private to this folder. http.c owns a transfer and
 * takes it through its steps, easy.c tells libcurl what to send, response.c takes what comes back,
 * and ending.c judges it. */
#pragma once

#include "common/core/http/proxy.h"
#include "fetcher/attempt/request.h"
#include "fetcher/http/budget.h"
#include "fetcher/http/fallbacks.h"
#include "fetcher/http/http2.h"
#include "fetcher/http/issuers.h"
#include "fetcher/http/multi.h"
#include "fetcher/http/network.h"
#include "fetcher/http/resolver.h"
#include "fetcher/http/transfer_hooks.h"

/* What all the transfers of one client use. The client owns it. */
struct transfer_shared {
    const struct network *network;
    struct resolver *resolver;
    struct multi_set *multis;
    struct easy_cache *easy_cache;
    struct trust *trust;
    struct issuers issuers;
    struct fallbacks fallbacks;
    struct budget budget;
};

struct transfer {
    uv_timer_t timer; /* first, so that its callbacks can cast it to the transfer */
    struct transfer_shared *shared;
    const struct request *request;
    struct transfer_hooks hooks;
    struct result result;
    struct budget_share share;
    int64_t taken_ms; /* since it began, when on_body() last took bytes */
    bool awaits_room; /* on_body() has said BODY_WAITS */
    uint64_t began_ns;
    uint64_t added_ns; /* when libcurl got the request, from which libcurl counts its own times */

    struct proxy proxy;
    struct lookup lookup;
    bool proxy_is_resolved;

    struct buf addresses;     /* to connect to: the proxy's, or else the host's that are allowed */
    bool needs_race;          /* libcurl has no connection, and there are several addresses */
    struct race *race;        /* or NULL */
    curl_socket_t won_socket; /* from the end of the race until libcurl takes it */

    struct trust_check trust_check;
    struct issuer_wait issuer_wait;
    int issuers_left; /* that may still be fetched for it */

    CURL *easy;          /* NULL until the host is resolved */
    struct multi *multi; /* NULL while libcurl is not running the request */
    struct curl_slist *header_list, *address_list;
    char curl_error[CURL_ERROR_SIZE];
    struct http2_stream stream;
    bool has_fallen_back; /* it uses HTTP/1.1 because HTTP/2 failed with its origin */
    int64_t length;       /* the response's Content-Length, or -1; set once its head is complete */
    bool head_is_complete, opened_socket, ended_cleanly;
};

int64_t transfer_elapsed_us(const struct transfer *transfer);

/* Whether the request itself goes to a proxy, rather than through a tunnel. */
bool transfer_asks_proxy(const struct transfer *transfer);

bool transfer_has_several_addresses(const struct transfer *transfer);

/* Closes the socket that won the race, unless libcurl took it. It may have found another to reuse.
 */
void transfer_close_won_socket(struct transfer *transfer);

/* The error of a connection that could not be made. */
const char *transfer_connect_error(const struct transfer *transfer);

/* Sets the result's error and its detail. The first error stays, since later ones follow from it.
 */
void transfer_set_error(struct transfer *transfer, const char *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Sets the error for an address that the address guard does not allow. */
void transfer_refuse_address(struct transfer *transfer, struct str address);
