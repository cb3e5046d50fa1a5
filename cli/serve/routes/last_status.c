#include "cli/serve/routes/last_status.h"

#include "cli/serve/routes/operator.h"

enum {
    LONGEST_HOLD_MS = 24 * 3600 * 1000
};

static void on_gone(void *place)
{
    *(struct exchange **)place = NULL;
}

static void on_last_status(void *context, struct exchange *exchange)
{
    struct last_status *last = context;
    for (size_t i = 0; last->is_offered && i < LAST_STATUS_MOST_HELD; i++) {
        if (!last->held[i]) {
            last->held[i] = exchange;
            exchange_defer(exchange, LONGEST_HOLD_MS, on_gone, &last->held[i]);
            return;
        }
    }
    exchange_answer_json(exchange, MHD_HTTP_NO_CONTENT, &(struct buf){0});
}

void last_status_send(struct last_status *last, struct blocking_calls *calls)
{
    last->is_offered = false;
    for (size_t i = 0; i < LAST_STATUS_MOST_HELD; i++) {
        if (last->held[i]) {
            blocking_calls_add(calls, last->held[i], &OPERATOR_STATUS, STR_NONE);
            last->held[i] = NULL;
        }
    }
}

const struct route LAST_STATUS_ROUTES[] = {
    {"GET", "/last-status", 0, on_last_status, ROUTE_PROTECTED},
    {0},
};
