#include "common/core/job/stage_job.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/job/identity.h"
#include "common/core/job/stage_job_migrate.h"

enum {
    USUAL_BYTES = 700, /* beside the record's values */
    MOST_QUOTED_BYTES = 4096
};

/* The links come last, so that a reader need not search for their end. */
#define LINKS_HEAD ",\"links\":["

void stage_job_init(struct stage_job *stage_job)
{
    *stage_job = (struct stage_job){0};
    job_init(&stage_job->job);
}

void stage_job_clear(struct stage_job *stage_job)
{
    job_clear(&stage_job->job);
    record_clear(&stage_job->record);
    free(stage_job->capture);
    free(stage_job->address);
    free(stage_job->sitemaps);
    free(stage_job->files);
    buf_clear(&stage_job->links);
    stage_job_rendering_clear(&stage_job->rendering);
    stage_job_init(stage_job);
}

void stage_job_rendering_clear(struct stage_job_rendering *rendering)
{
    free(rendering->failure);
    free(rendering->doubt);
    free(rendering->location);
    *rendering = (struct stage_job_rendering){0};
}

void stage_job_fail_rendering(struct stage_job *stage_job, const char *failure)
{
    stage_job_rendering_clear(&stage_job->rendering);
    stage_job->rendering.failure = mem_strdup(failure);
}

bool stage_job_has_rendering(const struct stage_job *stage_job)
{
    return stage_job->rendering.dom_bytes || stage_job->rendering.failure;
}

static void put_rendering(struct buf *out, const struct stage_job_rendering *rendering)
{
    json_text_put(out, "rendering", STR("{"));
    json_text_put_int(out, "dom_bytes", rendering->dom_bytes);
    json_text_put_int(out, "absent", rendering->absent_status);
    json_text_put_if_true(out, "has_data", rendering->has_data);
    json_text_put_string(out, "failure", str_of(rendering->failure));
    json_text_put_string(out, "doubt", str_of(rendering->doubt));
    json_text_put_string(out, "location", str_of(rendering->location));
    json_text_put_if_true(out, "partial", rendering->is_partial);
    json_text_put_if_true(out, "lacks_data", rendering->lacks_data);
    json_text_put_if_true(out, "denied", rendering->is_denied);
    buf_add_char(out, '}');
}

static void read_rendering(struct stage_job_rendering *rendering, struct str json)
{
    stage_job_rendering_clear(rendering);
    *rendering = (struct stage_job_rendering){
        .dom_bytes = json_text_int(json_text_get(json, "dom_bytes")),
        .absent_status = json_text_int(json_text_get(json, "absent")),
        .has_data = json_text_get(json, "has_data").ptr != NULL,
        .failure = json_text_dup(json_text_get(json, "failure")),
        .doubt = json_text_dup(json_text_get(json, "doubt")),
        .location = json_text_dup(json_text_get(json, "location")),
        .is_partial = json_text_get(json, "partial").ptr != NULL,
        .lacks_data = json_text_get(json, "lacks_data").ptr != NULL,
        .is_denied = json_text_get(json, "denied").ptr != NULL,
    };
}

static void put_job(struct buf *out, const char *key, const struct job *job)
{
    json_text_put(out, key, STR("{"));
    job_write(job, out);
    buf_add_char(out, '}');
}

static void put_unless_zero(struct buf *out, const char *key, int64_t value)
{
    if (value) {
        json_text_put_int(out, key, value);
    }
}

void stage_job_write(const struct stage_job *stage_job, struct buf *out)
{
    buf_reserve(out, stage_job->record.values.len + USUAL_BYTES);
    buf_add_char(out, '{');
    json_text_put_int(out, "v", STAGE_JOB_VERSION);
    json_text_put_int(out, "seq", stage_job->lease_id);
    if (stage_job->capture) {
        json_text_put_string(out, "capture", str_of(stage_job->capture));
        json_text_put_int(out, "capture_bytes", stage_job->capture_bytes);
        json_text_put_int(out, "request_bytes", stage_job->request_bytes);
        json_text_put_int(out, "head_bytes", stage_job->head_bytes);
        json_text_put_if_true(out, "cut", stage_job->is_cut);
        json_text_put_string(out, "address", str_of(stage_job->address));
    }
    if (stage_job_has_rendering(stage_job)) {
        put_rendering(out, &stage_job->rendering);
    }
    json_text_put(out, "sitemaps", str_of(stage_job->sitemaps));
    json_text_put_string(out, "files", str_of(stage_job->files));
    json_text_put_if_true(out, "complete", stage_job->is_complete);
    put_unless_zero(out, "crawl_delay", stage_job->crawl_delay_ms);
    put_unless_zero(out, "row", stage_job->record.row);
    put_unless_zero(out, "kept", stage_job->record.kept >> RECORD_FIRST_EXTRA);
    put_job(out, "job", &stage_job->job);
    json_text_key(out, "record");
    struct record lean = stage_job->record;
    lean.present &= ~(RECORD_BIT(RECORD_URL) | RECORD_BIT(RECORD_PARENT)); /* the job has them */
    record_write_sparse(&lean, out);
    if (stage_job->links.len) {
        buf_add(out, STR(LINKS_HEAD));
        buf_add(out, buf_str(&stage_job->links));
        buf_add_char(out, ']');
    }
    buf_add_char(out, '}');
}

static int64_t *number_field(struct stage_job *stage_job, struct str key)
{
    return str_is(key, "seq")             ? &stage_job->lease_id
           : str_is(key, "crawl_delay")   ? &stage_job->crawl_delay_ms
           : str_is(key, "row")           ? &stage_job->record.row
           : str_is(key, "capture_bytes") ? &stage_job->capture_bytes
           : str_is(key, "request_bytes") ? &stage_job->request_bytes
           : str_is(key, "head_bytes")    ? &stage_job->head_bytes
                                          : NULL;
}

static void read_member(struct stage_job *stage_job, struct str key, struct str value)
{
    int64_t *number = number_field(stage_job, key);
    if (number) {
        *number = json_text_int(value);
    } else if (str_is(key, "record")) {
        record_read(&stage_job->record, value);
    } else if (str_is(key, "kept")) {
        stage_job->record.kept = record_kept_bits(json_text_int(value));
    } else if (str_is(key, "continued")) {
        stage_job->continued = true;
    } else if (str_is(key, "complete")) {
        stage_job->is_complete = true;
    } else if (str_is(key, "cut")) {
        stage_job->is_cut = true;
    } else if (str_is(key, "capture") && !stage_job->capture) {
        stage_job->capture = json_text_dup(value);
    } else if (str_is(key, "address") && !stage_job->address) {
        stage_job->address = json_text_dup(value);
    } else if (str_is(key, "sitemaps") && !stage_job->sitemaps) {
        stage_job->sitemaps = str_dup(value);
    } else if (str_is(key, "files") && !stage_job->files) {
        stage_job->files = json_text_dup(value);
    } else if (str_is(key, "rendering")) {
        read_rendering(&stage_job->rendering, value);
    }
}

static bool read_present_version(struct stage_job *stage_job, struct str json, struct error *err)
{
    bool has_job = false;
    for (struct str key, value;
         !str_starts(json, LINKS_HEAD) && json_text_member(&json, &key, &value);) {
        if (str_is(key, "job")) {
            has_job = job_read(&stage_job->job, value);
        } else {
            read_member(stage_job, key, value);
        }
    }
    if (str_starts(json, LINKS_HEAD) && str_ends(json, "]}")) {
        json = str_skip(json, strlen(LINKS_HEAD));
        buf_add(&stage_job->links, str_head(json, json.len - strlen("]}")));
    }
    if (!record_get(&stage_job->record, RECORD_FILE).ptr) {
        stage_job_drop_file(stage_job);
    }
    if (!has_job || !record_get(&stage_job->record, RECORD_FETCHED_AT).ptr) {
        return error_set(err, "it lacks a job or a record");
    }
    record_set(&stage_job->record, RECORD_URL, url_href(&stage_job->job.url));
    record_set_text(&stage_job->record, RECORD_PARENT, stage_job->job.parent);
    return true;
}

bool stage_job_read(struct stage_job *stage_job, struct str json, struct error *err)
{
    int64_t version = json_text_int(json_text_get(json, "v"));
    if (version == STAGE_JOB_VERSION) {
        return read_present_version(stage_job, json, err);
    }
    struct buf migrated = {0};
    stage_job->lease_id = json_text_int(json_text_get(json, "seq"));
    bool ok = stage_job_migrate(json, version, &migrated, err) &&
              read_present_version(stage_job, buf_str(&migrated), err);
    buf_clear(&migrated);
    return ok;
}

struct capture stage_job_capture(const struct stage_job *stage_job, struct str bytes)
{
    struct str response = str_skip(bytes, (size_t)stage_job->request_bytes);
    struct str bodies = str_skip(response, (size_t)stage_job->head_bytes);
    struct str sent = str_head(bodies, bodies.len - (size_t)stage_job->rendering.dom_bytes);
    bool is_dom =
        stage_job->rendering.dom_bytes && record_get(&stage_job->record, RECORD_RENDERED).ptr;
    return (struct capture){
        .request = str_head(bytes, (size_t)stage_job->request_bytes),
        .head = str_head(response, (size_t)stage_job->head_bytes),
        .sent_body = sent,
        .dom = str_skip(bodies, sent.len),
        .body = is_dom                     ? str_skip(bodies, sent.len)
                : stage_job->file_body.ptr ? stage_job->file_body
                                           : sent,
        .is_dom = is_dom,
        .is_file = stage_job->files != NULL,
    };
}

void stage_job_begin_record(const struct job *job, int64_t round, struct record *record)
{
    record_reset(record);
    record->row = identity_row(job);
    record_set(record, RECORD_URL, job->url.text.len ? url_href(&job->url) : STR_NONE);
    record_set_text(record, RECORD_METHOD, job_method(job));
    record_set_int(record, RECORD_ROUND, round);
    record_set_int(record, RECORD_DEPTH, job->depth);
    record_set_text(record, RECORD_PARENT, job->parent);
    record_set_int(record, RECORD_ATTEMPTS, job->attempts);
    record_set(record, RECORD_ID, job->spec.id);
    record_set(record, RECORD_META, job->spec.meta);
}

void stage_job_fail(struct stage_job *stage_job, const char *outcome, const char *error,
                    const char *detail)
{
    record_set_text(&stage_job->record, RECORD_OUTCOME, outcome);
    record_set_text(&stage_job->record, RECORD_ERROR, error);
    record_set_text(&stage_job->record, RECORD_ERROR_DETAIL, detail);
}

void stage_job_drop_file(struct stage_job *stage_job)
{
    free(stage_job->files);
    stage_job->files = NULL;
    record_set(&stage_job->record, RECORD_FILE, STR_NONE);
    record_set(&stage_job->record, RECORD_SHA256, STR_NONE);
}

void stage_job_lose_file(struct stage_job *stage_job, const char *what, int cause)
{
    char *detail = mem_printf("%s it in %s: %s; every daemon must have that folder, at that path",
                              what, stage_job->files, strerror(cause));
    stage_job_fail(stage_job, "failed", "file", detail);
    stage_job_drop_file(stage_job);
    stage_job->job.flags |= JOB_MISSED;
    free(detail);
}

/* A retry takes the failure out of its round's tallies, which these keys have decided. */
static void put_counted_keys(struct buf *out, const struct record *record)
{
    static const enum record_key KEYS[] = {RECORD_ROUND, RECORD_STATUS, RECORD_TRUNCATED,
                                           RECORD_RENDERED};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (record_get(record, KEYS[i]).ptr && !str_is(record_get(record, KEYS[i]), "false")) {
            json_text_key(out, record_key_name(KEYS[i]));
            record_write_value(record, KEYS[i], out);
        }
    }
}

void stage_job_write_dead(const struct job *job, struct str given, const struct record *record,
                          struct buf *out)
{
    buf_add_char(out, '{');
    if (job->given) {
        json_text_put(out, "job", str_of(job->given));
    } else if (given.ptr) {
        json_text_put_string(
            out, "job", given.len > SPEC_MAX_BYTES ? str_head(given, MOST_QUOTED_BYTES) : given);
    } else {
        json_text_put_string(out, "job", url_href(&job->url));
    }
    json_text_put_string(out, "error", record_get(record, RECORD_ERROR));
    json_text_put_string(out, "error_detail", record_get(record, RECORD_ERROR_DETAIL));
    if (!str_is(record_get(record, RECORD_ERROR), "invalid_job")) {
        put_counted_keys(out, record);
        put_job(out, "retry", job);
    }
    buf_add_char(out, '}');
}
