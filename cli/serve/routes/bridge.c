#include "cli/serve/routes/bridge.h"

#include "cli/serve/routes/submission.h"
#include "common/core/job/spec.h"

enum {
    MOST_JOB_BYTES = SPEC_MAX_BYTES - 1024, /* leaves room for the keys that are added */
    MOST_LINES_BYTES = 8 << 20
};

static void on_result(void *exchange, const struct producer_result *result)
{
    struct buf text = {0};
    if (result->failure) {
        buf_printf(&text, "%s; jobs known to be queued: %zu", result->failure, result->queued);
        exchange_fail_unavailable(exchange, buf_text(&text));
        buf_clear(&text);
    } else if (result->record.ptr) {
        buf_add(&text, result->record);
        exchange_answer_json(exchange, MHD_HTTP_OK, &text);
    } else {
        buf_printf(&text, "{\"queued\":%zu}", result->queued);
        exchange_answer_json(exchange, MHD_HTTP_ACCEPTED, &text);
    }
}

static void on_gone(void *order)
{
    producer_abandon(order);
}

typedef bool read_fn(struct str body, const char *crawl_name, struct buf *out, struct error *err);
typedef struct producer_order *order_fn(struct producer *producer, struct buf *jobs,
                                        producer_fn *on_result, void *context);

static void submit(const struct bridge *bridge, struct exchange *exchange, read_fn *read_jobs,
                   order_fn *place_order)
{
    struct buf jobs = {0};
    struct error err;
    if (!read_jobs(exchange_body(exchange), bridge->crawl_name, &jobs, &err)) {
        exchange_fail(exchange, MHD_HTTP_BAD_REQUEST, "invalid_job", err.text);
    } else if (producer_outage(bridge->producer)) {
        exchange_fail_unavailable(exchange, producer_outage(bridge->producer));
    } else {
        exchange_defer(exchange, bridge->deadline_ms, on_gone,
                       place_order(bridge->producer, &jobs, on_result, exchange));
    }
    buf_clear(&jobs);
}

static void on_fetch(void *bridge, struct exchange *exchange)
{
    submit(bridge, exchange, submission_read_job, producer_ask);
}

static void on_jobs(void *bridge, struct exchange *exchange)
{
    submit(bridge, exchange, submission_read_lines, producer_push);
}

/* Anyone may ask, so it costs Redis nothing, and does not say where Redis is. */
static void on_health(void *context, struct exchange *exchange)
{
    const struct bridge *bridge = context;
    struct buf text = {0};
    if (producer_outage(bridge->producer)) {
        exchange_fail_unavailable(exchange, "Redis is away");
    } else {
        buf_add_text(&text, "{\"ok\":true}");
        exchange_answer_json(exchange, MHD_HTTP_OK, &text);
    }
}

const struct route BRIDGE_ROUTES[] = {
    {"POST", "/fetch", MOST_JOB_BYTES, on_fetch, ROUTE_PROTECTED},
    {"POST", "/jobs", MOST_LINES_BYTES, on_jobs, ROUTE_PROTECTED},
    {"GET", "/healthz", 0, on_health, ROUTE_PUBLIC},
    {0},
};
