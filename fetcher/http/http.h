/* The HTTP client: makes single attempts, each under the address guard, size limits and timeouts.
 * It knows nothing of Redis, redirects or retries. */
#pragma once

#include <uv.h>

#include "fetcher/attempt/request.h"
#include "fetcher/http/network.h"
#include "fetcher/http/transfer_hooks.h"

struct http;
struct transfer;

/* `network` must outlive the client. Returns NULL on failure. */
struct http *http_new(uv_loop_t *loop, const struct network *network, struct error *err);

/* No transfer may be under way. */
void http_free(struct http *http);

/* `request` must stay valid until the transfer has given its result or is cancelled. The transfer
 * then frees itself. */
struct transfer *http_start(struct http *http, const struct request *request,
                            struct transfer_hooks hooks);

/* Ends a transfer without calling its hooks. */
void http_cancel(struct transfer *transfer);

/* Lets a transfer go on whose on_body() has said BODY_WAITS. */
void http_resume(struct transfer *transfer);

/* Makes a transfer that has been sent give its result on the loop's next turn, with an error. */
void http_break_off(struct transfer *transfer);

/* Says how many bytes of finished results the caller still keeps in memory. They count against the
 * budget of budget.h, so responses may pause or resume. */
void http_set_unsent_bytes(struct http *http, size_t bytes);
