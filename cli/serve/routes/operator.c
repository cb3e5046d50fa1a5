#include "cli/serve/routes/operator.h"

#include "cli/input/user_text.h"
#include "cli/report/host_list.h"
#include "cli/report/report.h"
#include "cli/report/retry_note.h"
#include "cli/serve/routes/metrics.h"
#include "common/core/base/mem.h"

enum {
    MOST_HOST_BYTES = 1024
};

static enum blocking_call_end run_status(const struct blocking_call_input *input,
                                         struct buf *answer, struct error *err)
{
    json_t *report = report_read(input->control, err);
    json_object_set_new(report, "has_store", json_boolean(input->store_location));
    return blocking_call_add_json(answer, report);
}

const struct blocking_call_kind OPERATOR_STATUS = {run_status, BLOCKING_CALL_JSON, false};

static enum blocking_call_end run_metrics(const struct blocking_call_input *input,
                                          struct buf *answer, struct error *err)
{
    json_t *report = report_read(input->control, err);
    if (!report) {
        return BLOCKING_CALL_FAILED;
    }
    metrics_write(report, answer);
    json_decref(report);
    return BLOCKING_CALL_DONE;
}

static enum blocking_call_end run_hosts(const struct blocking_call_input *input, struct buf *answer,
                                        struct error *err)
{
    return blocking_call_add_json(answer, host_list_read(input->control, input->argument, err));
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

static enum blocking_call_end set_paused(const struct blocking_call_input *input, bool paused,
                                         struct buf *answer, struct error *err)
{
    bool ok = *input->argument ? pause_host(input, paused, err)
                               : control_pause(input->control, STR_NONE, paused, err);
    return blocking_call_add_json(answer, ok ? json_pack("{sb}", "paused", paused) : NULL);
}

static enum blocking_call_end run_pause(const struct blocking_call_input *input, struct buf *answer,
                                        struct error *err)
{
    return set_paused(input, true, answer, err);
}

static enum blocking_call_end run_resume(const struct blocking_call_input *input,
                                         struct buf *answer, struct error *err)
{
    return set_paused(input, false, answer, err);
}

static enum blocking_call_end run_retry(const struct blocking_call_input *input, struct buf *answer,
                                        struct error *err)
{
    int64_t count = 0;
    char *host = *input->argument ? user_text_parse_host(input->argument, false, err) : NULL;
    struct retry_filter filter = {.host = host};
    bool ok = (host || !*input->argument) && control_retry(input->control, &filter, &count, err);
    struct buf note = {0};
    retry_note_write(&filter.leftovers, &note);
    json_t *json =
        ok ? json_pack("{sI ss*}", "retried", (json_int_t)count, "note", note.ptr) : NULL;
    buf_clear(&note);
    free(host);
    return blocking_call_add_json(answer, json);
}

static void on_status(void *calls, struct exchange *exchange)
{
    blocking_calls_add(calls, exchange, &OPERATOR_STATUS, STR_NONE);
}

static void on_metrics(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_metrics, METRICS_TYPE, false};
    blocking_calls_add(calls, exchange, &kind, STR_NONE);
}

static void on_hosts(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_hosts, BLOCKING_CALL_JSON, false};
    blocking_calls_add(calls, exchange, &kind,
                       str_head(str_trim(exchange_query(exchange, "search")), MOST_HOST_BYTES));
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
    static const struct blocking_call_kind kind = {run_pause, BLOCKING_CALL_JSON, false};
    act(calls, exchange, &kind);
}

static void on_resume(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_resume, BLOCKING_CALL_JSON, false};
    act(calls, exchange, &kind);
}

static void on_retry(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_retry, BLOCKING_CALL_JSON, false};
    act(calls, exchange, &kind);
}

const struct route OPERATOR_ROUTES[] = {
    {"GET", "/status", 0, on_status, ROUTE_PROTECTED},
    {"GET", "/metrics", 0, on_metrics, ROUTE_PROTECTED},
    {"GET", "/hosts", 0, on_hosts, ROUTE_PROTECTED},
    {"POST", "/pause", MOST_HOST_BYTES, on_pause, ROUTE_PROTECTED},
    {"POST", "/resume", MOST_HOST_BYTES, on_resume, ROUTE_PROTECTED},
    {"POST", "/retry", MOST_HOST_BYTES, on_retry, ROUTE_PROTECTED},
    {0},
};
