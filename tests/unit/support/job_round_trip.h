/* What the job's property tests and its fuzzer both check. */
#pragma once

#include "common/core/base/json_text.h"
#include "common/core/base/text.h"
#include "common/core/job/frontier_entry.h"
#include "common/core/job/stage_job.h"

static inline bool jobs_agree(const struct job *a, const struct job *b)
{
    struct buf left = {0};
    struct buf right = {0};
    job_write(a, &left);
    job_write(b, &right);
    bool agree = str_equal(buf_str(&left), buf_str(&right)) &&
                 strcmp(job_method(a), job_method(b)) == 0 &&
                 str_equal(buf_str(&a->spec.headers), buf_str(&b->spec.headers)) &&
                 a->spec.body.len == b->spec.body.len;
    buf_clear(&left);
    buf_clear(&right);
    return agree;
}

static inline bool job_survives_frontier(const struct job *job)
{
    struct url target = {0};
    struct buf entry = {0};
    struct job back;
    job_init(&back);
    job_target(job, &target);
    frontier_entry_write(job, &target, url_host(&target), &entry);
    bool survives =
        frontier_entry_read(&back, url_host(&target), buf_str(&entry)) && jobs_agree(job, &back);
    job_clear(&back);
    buf_clear(&entry);
    url_clear(&target);
    return survives;
}

static inline bool job_survives_stage(const struct job *job)
{
    struct stage_job sent = {.job = *job}; /* borrowed */
    struct stage_job back;
    struct buf json = {0};
    struct error err;
    stage_job_init(&back);
    stage_job_begin_record(job, 1, &sent.record);
    record_set_text(&sent.record, RECORD_FETCHED_AT, "2027-01-02T03:00:01.250Z");
    stage_job_write(&sent, &json);
    bool survives =
        text_is_utf8(buf_str(&json)) && stage_job_read(&back, buf_str(&json), &err) &&
        jobs_agree(job, &back.job) && back.record.row == sent.record.row &&
        str_equal(record_get(&back.record, RECORD_META), record_get(&sent.record, RECORD_META));
    stage_job_clear(&back);
    record_clear(&sent.record);
    buf_clear(&json);
    return survives;
}

/* The job, and a hop of it to another origin, come back the same from both stored forms. */
static inline bool job_survives(const struct job *job)
{
    struct url elsewhere = {0};
    struct job hop;
    url_parse(&elsewhere, STR("//b.test:81/moved?x"), &job->url);
    job_redirect(&hop, job, &elsewhere, 302);
    bool survives = job_survives_frontier(job) && job_survives_stage(job) &&
                    job_survives_frontier(&hop) && job_survives_stage(&hop);
    job_clear(&hop);
    url_clear(&elsewhere);
    return survives;
}
