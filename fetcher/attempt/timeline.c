#include "fetcher/attempt/timeline.h"

#include <inttypes.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"

static void put_or_null(struct buf *out, const char *key, const char *text)
{
    if (text && *text) {
        json_text_put_string(out, key, str_of(text));
    } else {
        json_text_put(out, key, STR("null"));
    }
}

static void write_moments(const struct result *result, struct buf *out)
{
    static const char *const KEYS[MOMENTS] = {"resolved_ms", "connected_ms",  "tls_ms",
                                              "written_ms",  "first_byte_ms", "completed_ms"};
    for (size_t i = 0; i < MOMENTS; i++) {
        int64_t us = result->at_us[i];
        json_text_key(out, KEYS[i]);
        if (us < 0) {
            buf_add(out, STR("null"));
        } else {
            buf_printf(out, "%" PRId64 ".%03d", us / 1000, (int)(us % 1000));
        }
    }
}

static void write_attempt(const struct result *result, const struct url *url, int64_t began_ms,
                          struct buf *out)
{
    bool bad_status = !result->error && result_status_is_failure(result->status);
    char *target = mem_printf("%.*s:%d", STR_ARG(url_host(url)), url->port);
    char *status = mem_printf("%d", (int)result->status);
    buf_add_char(out, '{');
    json_text_put_string(out, "target", str_of(target));
    put_or_null(out, "address", result->address);
    json_text_put(out, "reused", result->reused ? STR("true") : STR("false"));
    json_text_put_string(out, "started_at", str_of(units_time(began_ms).text));
    write_moments(result, out);
    json_text_put(out, "status", result->status ? str_of(status) : STR("null"));
    put_or_null(out, "error", bad_status ? "http_status" : result->error);
    put_or_null(out, "error_detail", result->detail.text);
    buf_add_char(out, '}');
    free(status);
    free(target);
}

void timeline_add(struct job *job, const struct url *url, const struct result *result,
                  int64_t began_ms)
{
    struct buf timeline = {0};
    json_text_reopen(&timeline, str_of(job->timeline));
    write_attempt(result, url, began_ms, &timeline);
    buf_add_char(&timeline, ']');
    free(job->timeline);
    job->timeline = buf_take(&timeline);
}
