#include "common/queue/stage/stage_entry.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/core/base/json_text.h"
#include "common/core/job/stage_job_migrate.h"

enum {
    USUAL_BYTES = 100 /* of an entry, beside its URL */
};

void stage_entry_name(char name[STAGE_ENTRY_NAME_SIZE], const char *worker_id, int64_t lease_id)
{
    snprintf(name, STAGE_ENTRY_NAME_SIZE, "%s:%" PRId64, worker_id, lease_id);
}

int64_t stage_entry_write(const struct stage_job *stage_job, const char *name, size_t job_bytes,
                          struct buf *out)
{
    struct str url = url_href(&stage_job->job.url);
    size_t entry_bytes = USUAL_BYTES + url.len;
    int64_t bytes = stage_job->capture_bytes + (int64_t)(job_bytes + 2 * entry_bytes);
    buf_reserve(out, entry_bytes + USUAL_BYTES);
    buf_add_char(out, '{');
    json_text_put_int(out, "v", STAGE_JOB_VERSION);
    json_text_put_int(out, "seq", stage_job->lease_id);
    json_text_put_int(out, "bytes", bytes);
    json_text_put_string(out, "job", str_of(name));
    json_text_put_string(out, "capture", str_of(stage_job->capture));
    json_text_put_string(out, "url", url);
    buf_add_char(out, '}');
    return bytes;
}

/* A name has nothing that JSON escapes. */
static void read_name(char name[STAGE_ENTRY_NAME_SIZE], struct str quoted)
{
    if (quoted.len >= 2 && quoted.len < STAGE_ENTRY_NAME_SIZE) {
        memcpy(name, quoted.ptr + 1, quoted.len - 2);
    }
}

struct stage_entry stage_entry_read(struct str json)
{
    struct stage_entry entry = {0};
    for (struct str key, value; json_text_member(&json, &key, &value);) {
        if (str_is(key, "seq")) {
            entry.lease_id = json_text_int(value);
        } else if (str_is(key, "bytes")) {
            entry.bytes = json_text_int(value);
        } else if (str_is(key, "job")) {
            read_name(entry.job, value);
        } else if (str_is(key, "capture")) {
            read_name(entry.capture, value);
        } else if (str_is(key, "continued")) {
            entry.continued = true;
        } else if (str_is(key, "past_render")) {
            entry.is_past_render = true;
        } else if (str_is(key, "verdict")) {
            entry.verdict = str_is(value, "2") ? STAGE_ACCEPTED : STAGE_BELIEVED;
        }
    }
    return entry;
}
