#include "common/queue/admit/list_reader.h"

#include <sys/param.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/core/policy/render_mode.h"
#include "common/core/refresh/refresh_state.h"
#include "common/io/service.h"
#include "common/queue/admit/admission.h"

enum {
    LONGEST_RECENT_TEXT = 300
};

struct call list_reader_peek_call(bool dead, int64_t most)
{
    struct call call = {.script = &SCRIPT_PEEK};
    ARGS_ADD(&call.args, peek, .source = dead ? STR("retry") : STR("push"), .most = most);
    return call;
}

int64_t list_reader_version(const redisReply *peeked)
{
    return peek_reply_read(peeked).version;
}

size_t list_reader_count(const redisReply *peeked)
{
    return reply_count(peek_reply_read(peeked).entries);
}

int64_t list_reader_list_length(const redisReply *peeked)
{
    return peek_reply_read(peeked).length;
}

static struct call begin_call(const struct peek_reply *peek, struct str source)
{
    struct call call = {.script = &SCRIPT_ADMIT};
    ARGS_ADD(&call.args, admit, .source = source, .digest = peek->digest, .version = peek->version,
             .position = peek->position, .count = (int64_t)reply_count(peek->entries));
    return call;
}

/* The record that answers a job which never enters the crawl. */
static void begin_answer(struct stage_job *stage_job, const char *outcome, const char *error,
                         const char *detail)
{
    stage_job_begin_record(&stage_job->job, 0, &stage_job->record);
    record_set(&stage_job->record, RECORD_ROUND, STR_NONE);
    record_set_text(&stage_job->record, RECORD_FETCHED_AT, units_time(service_wall_ms()).text);
    stage_job->record.kept = stage_job->job.spec.reply_to ? STAGE_JOB_REPLY_KEYS : 0;
    stage_job_fail(stage_job, outcome, error, detail);
}

static void add_rejection(struct command *args, struct stage_job *stage_job, struct str given,
                          const char *error, const char *detail)
{
    struct buf dead = {0};
    struct buf result = {0};
    begin_answer(stage_job, "refused", error, detail);
    stage_job_write_dead(&stage_job->job, given, &stage_job->record, &dead);
    record_write(&stage_job->record, &result);
    ARGS_ADD(args, rejection, .dead = buf_str(&dead), .result = buf_str(&result),
             .reply_key = str_of(stage_job->job.spec.reply_to));
    buf_clear(&result);
    buf_clear(&dead);
}

static void add_pushed(struct command *args, const struct settings *settings,
                       struct stage_job *stage_job, struct str given)
{
    struct buf as_duplicate = {0};
    if (settings->results_list) {
        begin_answer(stage_job, "duplicate", NULL, NULL);
        record_write(&stage_job->record, &as_duplicate);
    }
    ARGS_ADD(args, valid, .as_duplicate = buf_str(&as_duplicate));
    admission_add(args, settings, &stage_job->job, ADMIT_PUSH);
    if (settings->max_pages != SETTING_NONE) {
        add_rejection(args, stage_job, given, "max_pages", "the crawl has reached max-pages");
    } else {
        ARGS_ADD(args, rejection, .dead = STR_NONE);
    }
    buf_clear(&as_duplicate);
}

/* The recent errors do not quote the job, which may have credentials in it. */
static void add_invalid(struct command *args, struct stage_job *stage_job, struct str given,
                        const char *detail)
{
    struct buf recent = {0};
    buf_add_char(&recent, '{');
    json_text_put_string(&recent, "url", STR("(a pushed job)"));
    json_text_put_string(&recent, "error", STR("invalid_job"));
    json_text_put_string(&recent, "error_detail", str_head(str_of(detail), LONGEST_RECENT_TEXT));
    json_text_put_string(&recent, "at", str_of(units_time(service_wall_ms()).text));
    buf_add_char(&recent, '}');
    ARGS_ADD(args, invalid, .recent = buf_str(&recent));
    add_rejection(args, stage_job, given, "invalid_job", detail);
    buf_clear(&recent);
}

void list_reader_add_pushed(struct command *args, const struct settings *settings,
                            const char *crawl_name, struct str given, int64_t position)
{
    struct stage_job stage_job;
    struct error err;
    stage_job_init(&stage_job);
    if (str_equal(given, LIST_READER_TAKEN)) {
        ARGS_ADD(args, drop, 0);
    } else if (job_from_push(&stage_job.job, given, crawl_name, position, &err)) {
        render_mode_keep_route(&stage_job.job, given, settings);
        add_pushed(args, settings, &stage_job, given);
    } else {
        add_invalid(args, &stage_job, given, err.text);
    }
    stage_job_clear(&stage_job);
}

struct call list_reader_push_call(const redisReply *peeked, const struct settings *settings,
                                  const char *crawl_name)
{
    struct peek_reply peek = peek_reply_read(peeked);
    struct call call = begin_call(&peek, STR("push"));
    for (size_t i = 0; i < reply_count(peek.entries); i++) {
        list_reader_add_pushed(&call.args, settings, crawl_name,
                               reply_str(reply_at(peek.entries, i)), peek.position + (int64_t)i);
    }
    return call;
}

static bool read_if_wanted(struct job *job, struct str dead, const char *error,
                           const struct retry_filter *filter)
{
    bool wanted = (filter->error ? str_is(str_of(error), filter->error)
                                 : !str_is(str_of(error), "max_pages")) &&
                  job_read(job, json_text_get(dead, "retry")) &&
                  (!filter->host || str_is(url_host(&job->url), filter->host)) &&
                  (!filter->only_missed || job->flags & JOB_MISSED);
    /* Going on from its last hop would only meet the same limit again. */
    if (wanted && str_is(str_of(error), "too_many_redirects")) {
        job_restart(job);
    }
    job->attempts = 0;
    return wanted;
}

/* Release 0.1.0 did not note the round. */
static int64_t round_of(struct str dead)
{
    return MAX(json_text_int(json_text_get(dead, "round")), 1);
}

bool list_reader_has_older_dead(const redisReply *peeked, int64_t round)
{
    const redisReply *entries = peek_reply_read(peeked).entries;
    for (size_t i = 0; i < reply_count(entries); i++) {
        struct str dead = reply_str(reply_at(entries, i));
        if (json_text_get(dead, "round").ptr && round_of(dead) < round) {
            return true;
        }
    }
    return false;
}

void list_reader_count_leftover(const redisReply *peeked, size_t index,
                                struct retry_leftovers *leftovers)
{
    struct str dead = reply_str(reply_at(peek_reply_read(peeked).entries, index));
    if (str_is(json_text_get(dead, "error"), "\"max_pages\"")) {
        leftovers->past_max_pages++;
    } else if (!json_text_get(dead, "retry").ptr && leftovers->invalid++ == 0) {
        char *detail = json_text_dup(json_text_get(dead, "error_detail"));
        error_set(&leftovers->fault, "%s", detail ? detail : "it is not a dead job's entry");
        free(detail);
    }
}

/* Appends the tallies under which updater/tallies.c has counted the failure. */
static void write_tallies(struct buf *out, struct str dead, const char *error)
{
    struct str status = json_text_get(dead, "status");
    buf_printf(out, "outcome:failed\nerror:%s", error);
    if (status.len) {
        buf_printf(out, "\nstatus:%cxx", status.ptr[0]);
    }
    if (json_text_get(dead, "truncated").ptr && strcmp(error, "file") != 0) {
        buf_add_text(out, "\ntruncated:pages");
    }
    if (json_text_get(dead, "rendered").ptr) {
        buf_add_text(out, "\nrendered:pages");
    }
}

/* Returns whether the dead job is retried. */
static bool add_dead(struct command *args, const struct settings *settings, struct str dead,
                     const struct retry_filter *filter, int64_t round)
{
    char *error = json_text_dup(json_text_get(dead, "error"));
    struct job job;
    job_init(&job);
    bool is_wanted = read_if_wanted(&job, dead, error, filter);
    if (!is_wanted) {
        ARGS_ADD(args, keep, 0);
    } else if (filter->is_from_store && refresh_state_repeats(&job) && !job.spec.reply_to &&
               !str_is(str_of(error), "max_pages")) {
        ARGS_ADD(args, drop, 0);
    } else {
        struct buf tallies = {0};
        if (error && round_of(dead) == round && strcmp(error, "max_pages") != 0) {
            write_tallies(&tallies, dead, error);
        }
        struct admission_past past = {.tallies = buf_str(&tallies),
                                      .was_missed = job.flags & JOB_MISSED};
        job.flags &= ~JOB_MISSED;
        ARGS_ADD(args, valid, .as_duplicate = STR_NONE);
        admission_add_again(args, settings, &job, ADMIT_RETRY, &past);
        buf_clear(&tallies);
        ARGS_ADD(args, rejection, .dead = STR_NONE);
    }
    job_clear(&job);
    free(error);
    return is_wanted;
}

struct call list_reader_retry_call(const redisReply *peeked, const struct settings *settings,
                                   const struct retry_filter *filter, int64_t round, bool *chosen)
{
    struct peek_reply peek = peek_reply_read(peeked);
    struct call call = begin_call(&peek, STR("retry"));
    for (size_t i = 0; i < reply_count(peek.entries); i++) {
        chosen[i] =
            add_dead(&call.args, settings, reply_str(reply_at(peek.entries, i)), filter, round);
    }
    return call;
}
