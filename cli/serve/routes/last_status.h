/* The route /last-status, which is held open until the server stops, and then answers as /status.
 * A local crawl's server ends with the crawl, so a page that only polled would miss the result. */
#pragma once

#include "cli/serve/blocking_calls.h"
#include "cli/serve/server.h"

enum {
    /* A browser opens six connections to a server, so held requests must leave its tabs a few. */
    LAST_STATUS_MOST_HELD = 4
};

/* Zeroed, it holds no request, and answers each with a 204. */
struct last_status {
    bool is_offered;
    struct exchange *held[LAST_STATUS_MOST_HELD];
};

/* Mount them with a `struct last_status`. */
extern const struct route LAST_STATUS_ROUTES[];

/* Has `calls` answer the requests that are held. */
void last_status_send(struct last_status *last, struct blocking_calls *calls);
