#include "cli/serve/routes/operator.h"

#include <inttypes.h>

#include "cli/input/user_text.h"
#include "cli/report/report.h"
#include "cli/report/why.h"
#include "cli/serve/blocking_calls.h"
#include "cli/serve/routes/metrics.h"
#include "common/core/base/mem.h"

#define JSON_TYPE "application/json"

enum {
    MOST_HOST_BYTES = 1024
};

/* Takes `json`, which is NULL after a failure. */
static bool add_json(struct buf *answer, json_t *json)
{
    if (!json) {
        return false;
    }
    char *text = mem_check(json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(9)));
    buf_printf(answer, "%s\n", text);
    free(text);
    json_decref(json);
    return true;
}

static bool run_status(const struct blocking_call_input *input, struct buf *answer,
                       struct error *err)
{
    return add_json(answer, report_read(input->control, err));
}

static bool run_metrics(const struct blocking_call_input *input, struct buf *answer,
                        struct error *err)
{
    json_t *report = report_read(input->control, err);
    if (!report) {
        return false;
    }
    metrics_write(report, answer);
    json_decref(report);
    return true;
}

/* Redis alone can say a good deal, so a store that is away costs only one more line. */
static bool run_why(const struct blocking_call_input *input, struct buf *answer, struct error *err)
{
    struct error trouble;
    const char *location = input->store_location;
    struct store *store = location ? store_open(location, STORE_READ, &trouble) : NULL;
    json_t *why = why_read(input->control, store, input->argument, err);
    if (why && location && !store) {
        json_array_append_new(json_object_get(why, "lines"),
                              json_sprintf("The store cannot be read: %s", trouble.text));
    }
    store_close(store);
    return add_json(answer, why);
}

static bool pause_host(const struct blocking_call_input *input, bool paused, struct error *err)
{
    int64_t version;
    char *host = user_text_parse_host(input->argument, false, err);
    struct settings *settings = host ? control_settings(input->control, &version, err) : NULL;
    bool ok = settings &&
              control_pause(input->control, settings_site(settings, str_of(host)), paused, err);
    settings_release(settings);
    free(host);
    return ok;
}

static bool set_paused(const struct blocking_call_input *input, bool paused, struct buf *answer,
                       struct error *err)
{
    buf_printf(answer, "{\"paused\":%s}\n", paused ? "true" : "false");
    return *input->argument ? pause_host(input, paused, err)
                            : control_pause(input->control, STR_NONE, paused, err);
}

static bool run_pause(const struct blocking_call_input *input, struct buf *answer,
                      struct error *err)
{
    return set_paused(input, true, answer, err);
}

static bool run_resume(const struct blocking_call_input *input, struct buf *answer,
                       struct error *err)
{
    return set_paused(input, false, answer, err);
}

static bool run_retry(const struct blocking_call_input *input, struct buf *answer,
                      struct error *err)
{
    int64_t count = 0;
    char *host = *input->argument ? user_text_parse_host(input->argument, false, err) : NULL;
    bool ok = (host || !*input->argument) &&
              control_retry(input->control, &(struct retry_filter){.host = host}, &count, err);
    buf_printf(answer, "{\"retried\":%" PRId64 "}\n", count);
    free(host);
    return ok;
}

static void on_status(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_status, JSON_TYPE};
    blocking_calls_add(calls, exchange, &kind, STR_NONE);
}

static void on_metrics(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_metrics, METRICS_TYPE};
    blocking_calls_add(calls, exchange, &kind, STR_NONE);
}

static void on_why(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_why, JSON_TYPE};
    struct str subject = str_trim(exchange_query(exchange, "subject"));
    if (subject.len) {
        blocking_calls_add(calls, exchange, &kind, subject);
    } else {
        exchange_fail(exchange, MHD_HTTP_BAD_REQUEST, "invalid_request",
                      "name a URL or a host, as in /why?subject=example.org");
    }
}

/* The body is a host, or empty for the whole crawl. A NUL would make the one into the other. */
static void act(struct blocking_calls *calls, struct exchange *exchange,
                const struct blocking_call_kind *kind)
{
    struct str host = str_trim(exchange_body(exchange));
    if (str_find(host, '\0') == host.len) {
        blocking_calls_add(calls, exchange, kind, host);
    } else {
        exchange_fail(exchange, MHD_HTTP_BAD_REQUEST, "invalid_request", "the body is not text");
    }
}

static void on_pause(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_pause, JSON_TYPE};
    act(calls, exchange, &kind);
}

static void on_resume(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_resume, JSON_TYPE};
    act(calls, exchange, &kind);
}

static void on_retry(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_retry, JSON_TYPE};
    act(calls, exchange, &kind);
}

const struct route OPERATOR_ROUTES[] = {
    {"GET", "/status", 0, on_status, ROUTE_PROTECTED},
    {"GET", "/metrics", 0, on_metrics, ROUTE_PROTECTED},
    {"GET", "/why", 0, on_why, ROUTE_PROTECTED},
    {"POST", "/pause", MOST_HOST_BYTES, on_pause, ROUTE_PROTECTED},
    {"POST", "/resume", MOST_HOST_BYTES, on_resume, ROUTE_PROTECTED},
    {"POST", "/retry", MOST_HOST_BYTES, on_retry, ROUTE_PROTECTED},
    {0},
};
