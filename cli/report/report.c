#include "cli/report/report.h"

#include <math.h>
#include <sys/param.h>

#include "cli/report/bottleneck.h"
#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/base/units.h"
#include "common/queue/control/report_reply.h"
#include "common/queue/control/round_forecast.h"

static json_t *describe_totals(const struct report_reply_totals *totals)
{
    json_t *buckets = json_array();
    json_int_t count = 0;
    for (size_t i = 0; i < totals->bucket_count; i++) {
        count += totals->buckets[i].count;
        json_array_append_new(buckets,
                              json_pack("[fI]", (double)totals->buckets[i].bound_ms / 1000, count));
    }
    return json_pack("{sI sI sI sf so sI sI}", "bytes", (json_int_t)totals->bytes, "requests",
                     (json_int_t)totals->requests, "reused", (json_int_t)totals->reused,
                     "response_seconds_sum", (double)totals->response_us / 1e6, "response_buckets",
                     buckets, "responses", (json_int_t)totals->responses, "dead",
                     (json_int_t)totals->dead);
}

static json_t *describe_process(const struct report_reply_process *process)
{
    struct str machine = process->name;
    json_int_t pid = json_text_int(str_cut(&machine, '@'));
    double load = process->capacity ? (double)process->leases / (double)process->capacity
                                    : (double)process->busy_permille / 1000;
    return json_pack("{ss so sI sf sf sb}", "role", STATUS_ROLE_NAMES[process->role], "machine",
                     text_to_json(machine), "pid", pid, "load", fmin(load, 1), "cpu",
                     (double)process->cpu_permille / 1000, "stalled", process->stall.ptr != NULL);
}

static json_t *describe_processes(const struct report_reply *details)
{
    json_t *list = json_array();
    for (enum status_role role = 0; role < STATUS_ROLES; role++) {
        for (size_t i = 0; i < details->process_count; i++) {
            if (details->processes[i].role == role) {
                json_array_append_new(list, describe_process(&details->processes[i]));
            }
        }
    }
    return list;
}

static json_t *describe_sites(const struct report_reply *details)
{
    json_t *list = json_array();
    for (size_t i = 0; i < details->site_count; i++) {
        json_array_append_new(list, host_limit_describe(&details->sites[i]));
    }
    return list;
}

static json_t *describe_recent(const struct report_reply_recent *recent)
{
    json_t *list = json_array();
    for (size_t i = 0; i < recent->count; i++) {
        json_array_append_new(list,
                              json_loadb(recent->texts[i].ptr, recent->texts[i].len, 0, NULL));
    }
    return list;
}

/* Takes the longer of two estimates. The recent pace reflects the machines, and the forecast
 * reflects the delays and the window. */
static json_t *seconds_left(const struct symptoms *symptoms, const struct forecast *forecast,
                            const struct bottleneck *bottleneck)
{
    const struct status *status = symptoms->status;
    double pages = (double)(status_known(status) - status_done(status));
    const struct report_reply *details = symptoms->details;
    double by_pace = details->pages_per_s > 0 ? pages / details->pages_per_s : 0;
    int64_t planned_ms = MAX(forecast->ends_ms - forecast->now_ms, details->later_in_ms);
    double seconds = fmax(by_pace, (double)planned_ms / 1000);
    if (status->finished) {
        return json_real(0);
    }
    bool is_open_ended = bottleneck->needs_operator || status->down_count;
    return seconds > 0 && !is_open_ended ? json_real(seconds) : json_null();
}

static void add_forecast(json_t *report, const struct round_forecast *round_forecast)
{
    int64_t until_ms = round_forecast->sleeps_until_ms;
    json_object_set_new(report, "sleeps_until",
                        until_ms ? json_string(units_time(until_ms).text) : json_null());
    json_object_set_new(report, "forecast", forecast_to_json(&round_forecast->forecast));
    if (forecast_is_late(&round_forecast->forecast)) {
        char *warning = forecast_warning(&round_forecast->forecast);
        json_object_set_new(json_object_get(report, "forecast"), "warning", json_string(warning));
        free(warning);
    }
}

/* When the latest of those pages was fetched, or 0. An invalid job is no page. */
static int64_t latest_ms(const struct report_reply_recent *recent)
{
    int64_t latest = 0;
    for (size_t i = 0; i < recent->count; i++) {
        char *at = json_text_dup(json_text_get(recent->texts[i], "at"));
        int64_t at_ms;
        if (at && !str_is(json_text_get(recent->texts[i], "error"), "\"invalid_job\"") &&
            units_parse_time(str_of(at), &at_ms, &(struct error){""})) {
            latest = MAX(latest, at_ms);
        }
        free(at);
    }
    return latest;
}

static json_t *time_or_null(int64_t ms)
{
    return ms ? json_string(units_time(ms).text) : json_null();
}

static void add_round_times(json_t *report, const struct symptoms *symptoms)
{
    const struct report_reply *details = symptoms->details;
    int64_t began_ms = symptoms->status->round.began_ms;
    int64_t last_ms = MAX(latest_ms(&details->pages), latest_ms(&details->errors));
    bool has_ended = symptoms->status->finished && began_ms;
    json_object_set_new(report, "began_at", time_or_null(began_ms));
    json_object_set_new(report, "ended_at", time_or_null(has_ended ? MAX(last_ms, began_ms) : 0));
}

static void add_details(json_t *report, const struct symptoms *symptoms,
                        const struct forecast *forecast)
{
    const struct report_reply *details = symptoms->details;
    struct bottleneck bottleneck = bottleneck_find(symptoms);
    json_object_set_new(report, "time", json_string(units_time(details->now_ms).text));
    add_round_times(report, symptoms);
    json_object_set_new(report, "pages_per_second", json_real(details->pages_per_s));
    json_object_set_new(report, "bytes_per_second", json_real(details->bytes_per_s));
    json_object_set_new(report, "seconds_left", seconds_left(symptoms, forecast, &bottleneck));
    json_object_set_new(report, "bottleneck",
                        json_pack("{ss so}", "kind", bottleneck.kind, "sentence",
                                  text_to_json(str_of(bottleneck.sentence.text))));
    json_object_set_new(report, "totals", describe_totals(&details->totals));
    json_object_set_new(report, "processes", describe_processes(details));
    json_object_set_new(report, "hosts", describe_sites(details));
    json_object_set_new(report, "redis",
                        json_pack("{sI sI}", "used_memory", (json_int_t)details->used_memory,
                                  "maxmemory", (json_int_t)details->maxmemory));
    json_object_set_new(report, "recent",
                        json_pack("{so so}", "pages", describe_recent(&details->pages), "errors",
                                  describe_recent(&details->errors)));
}

json_t *report_read(struct control *control, struct error *err)
{
    int64_t version;
    struct settings *settings = control_settings(control, &version, err);
    struct status status = {0};
    struct report_reply details = {0};
    struct round_forecast round_forecast;
    json_t *report = NULL;
    if (settings && status_read(&status, control, err) &&
        round_forecast_read(&round_forecast, control, settings, err) &&
        report_reply_read(&details, control, settings, err)) {
        report = json_pack("{ss}", "name", control->endpoint->name);
        json_object_update_new(report, status_to_json(&status));
        add_forecast(report, &round_forecast);
        add_details(report, &(struct symptoms){&status, &details, settings},
                    &round_forecast.forecast);
    }
    report_reply_clear(&details);
    status_clear(&status);
    settings_release(settings);
    return report;
}
