#include "fetcher/attempt/result.h"

#include <stdarg.h>

#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/core/http/header.h"

void result_init(struct result *result, const char *error, struct str detail)
{
    *result = (struct result){.error = error};
    if (detail.len) {
        error_set(&result->detail, "%.*s", STR_ARG(detail));
    }
    for (size_t i = 0; i < MOMENTS; i++) {
        result->at_us[i] = -1;
    }
}

void result_clear(struct result *result)
{
    buf_clear(&result->capture);
    curl_slist_free_all(result->cookies);
    result->cookies = NULL;
}

void result_fail(struct result *result, const char *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(result->detail.text, sizeof result->detail.text, format, args);
    va_end(args);
    result->error = error;
    buf_clear(&result->capture);
}

void result_drop_body(struct result *result)
{
    struct buf heads = {0};
    buf_add(&heads,
            str_head(buf_str(&result->capture), result->request_bytes + result->head_bytes));
    buf_clear(&result->capture);
    result->capture = heads;
}

struct capture result_capture(const struct result *result)
{
    struct stage_job lengths = {.request_bytes = (int64_t)result->request_bytes,
                                .head_bytes = (int64_t)result->head_bytes};
    return stage_job_capture(&lengths, buf_str(&result->capture));
}

struct str result_location(const struct result *result)
{
    return job_status_redirects(result->status)
               ? header_find(result_capture(result).head, "Location")
               : STR_NONE;
}

bool result_has_error(const struct result *result, const char *error)
{
    return str_is(str_of(result->error), error);
}

bool result_status_is_failure(int64_t status)
{
    return status == 408 || status == 429 || (status >= 500 && status <= 599);
}

bool result_status_is_gateway_failure(int64_t status)
{
    return status >= 502 && status <= 504;
}

static bool is_refusal(const char *error)
{
    return strcmp(error, "robots") == 0 || strcmp(error, "address") == 0 ||
           strcmp(error, "cancelled") == 0;
}

static void note_file(const struct result_file *file, struct stage_job *stage_job)
{
    stage_job->files = mem_strdup(file->folder);
    record_set_text(&stage_job->record, RECORD_FILE, file->name);
    record_set_text(&stage_job->record, RECORD_SHA256, file->sha256);
    record_set_int(&stage_job->record, RECORD_BYTES, file->bytes);
}

void result_make_record(const struct result *result, struct stage_job *stage_job, int64_t round,
                        int64_t now_ms, const char *error, const char *detail)
{
    struct record *record = &stage_job->record;
    stage_job_begin_record(&stage_job->job, round, record);
    stage_job_fail(stage_job,
                   !error              ? "fetched"
                   : is_refusal(error) ? "refused"
                                       : "failed",
                   error, detail);
    record_set_text(record, RECORD_FETCHED_AT, units_time(now_ms).text);
    if (result->at_us[AT_COMPLETED] >= 0) {
        record_set_int(record, RECORD_ELAPSED_MS, (result->at_us[AT_COMPLETED] + 500) / 1000);
    }
    if (result->capture.len) {
        record_set_int(record, RECORD_STATUS, result->status);
        record_set_bool(record, RECORD_TRUNCATED, result->truncated);
        stage_job->request_bytes = (int64_t)result->request_bytes;
        stage_job->head_bytes = (int64_t)result->head_bytes;
        stage_job->is_cut = result->truncated;
        stage_job->address = mem_strdup(result->address);
    }
    if (result->file.name) {
        note_file(&result->file, stage_job);
    } else if (result->truncated && result_has_error(result, "file")) {
        record_set_bool(record, RECORD_TRUNCATED, true); /* so that a higher max-file fetches it */
    }
    stage_job->job.flags |= result->misses_file ? JOB_MISSED : 0;
}
