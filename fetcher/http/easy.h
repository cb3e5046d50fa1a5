/* libcurl's easy handles: sets one up for a transfer, and runs it. */
#pragma once

#include "fetcher/http/transfer.h"

/* What outlives a transfer: idle easy handles and TLS sessions. */
struct easy_cache *easy_cache_new(void);

/* Every connection must have been closed. */
void easy_cache_free(struct easy_cache *cache);

/* Sets transfer->easy to a handle that is ready to make the transfer's request. */
void easy_acquire(struct transfer *transfer);

/* Starts the request. A request that was stopped before it was sent can be started again. */
void easy_run(struct transfer *transfer);
void easy_stop(struct transfer *transfer);

/* Stops the request, and takes the handle back. */
void easy_release(struct transfer *transfer);
