#include "cli/serve/routes/submission.h"

#include "common/core/job/job.h"

static void write_job(const struct job *job, struct buf *out)
{
    spec_write_changed(str_of(job->given),
                       json_pack("{sb ss*}", "follow", job->spec.follow == true, "url",
                                 job->given ? NULL : job->url.text.ptr),
                       out);
}

bool submission_read_job(struct str body, const char *crawl_name, struct buf *out,
                         struct error *err)
{
    if (!str_trim(body).len) {
        return error_set(err, "the body holds no job");
    }
    struct job job;
    job_init(&job);
    bool ok = job_from_push(&job, body, crawl_name, 0, err) &&
              (!job.spec.reply_to ||
               error_set(err, "\"reply_to\": /fetch answers the caller; post this job to /jobs"));
    if (ok) {
        write_job(&job, out);
    }
    job_clear(&job);
    return ok;
}

static bool read_line(struct str line, const char *crawl_name, struct buf *out, struct error *err)
{
    struct job job;
    job_init(&job);
    bool ok = job_from_push(&job, line, crawl_name, 0, err);
    job_clear(&job);
    buf_add(out, line);
    buf_add_char(out, '\n');
    return ok;
}

bool submission_read_lines(struct str body, const char *crawl_name, struct buf *out,
                           struct error *err)
{
    size_t len_before = out->len;
    for (size_t number = 1; body.ptr; number++) {
        struct str line = str_trim(str_cut(&body, '\n'));
        if (line.len && !read_line(line, crawl_name, out, err)) {
            return error_wrap(err, "line %zu", number);
        }
    }
    return out->len > len_before || error_set(err, "the body holds no job");
}
