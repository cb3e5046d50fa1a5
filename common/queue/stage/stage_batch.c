#include "common/queue/stage/stage_batch.h"

#include "common/core/base/json_text.h"
#include "common/core/job/frontier_entry.h"
#include "common/core/job/login.h"
#include "common/queue/calls.h"
#include "common/queue/fleet/event_log.h"

enum {
    RECENT_KEPT = 20, /* lua/lib/base/meter.lua has it too */
    LONGEST_RECENT_TEXT = 300,
};

/* A parser's pages leave after their links are admitted, and an updater's other steps are about the
 * pages before them. */
void stage_take_steps(struct stage_batch *batch, enum stage_name stage, struct command *args)
{
    struct stage_pages *pages = &batch->pages;
    if (stage == STAGE_PARSE) {
        command_append(args, &batch->steps);
    }
    if (pages->count && stage == STAGE_PARSE) {
        ARGS_ADD(args, parsed, .count = pages->count, .bytes = pages->bytes,
                 .next_bytes = pages->next_bytes, .is_urgent = pages->is_urgent);
    } else if (pages->count) {
        ARGS_ADD(args, stored, .count = pages->count, .bytes = pages->bytes);
    }
    command_append(args, &pages->words);
    command_append(args, &batch->steps);
    *pages = (struct stage_pages){0};
}

static void add_page(struct command *args, const struct claimed_job *job, struct str tallies,
                     struct str next)
{
    ARGS_ADD(args, page, .lease_id = job->entry.lease_id, .job_name = str_of(job->entry.job),
             .tallies = tallies, .next = next);
}

static void gather_page(struct stage_pages *pages, const struct claimed_job *job,
                        struct str tallies, struct str next)
{
    add_page(&pages->words, job, tallies, next);
    pages->count++;
    pages->bytes += job->entry.bytes;
}

void stage_add_refetch(struct command *steps, struct claimed_job *job,
                       const struct settings *settings)
{
    struct job *again = &job->stage_job.job;
    struct admission_place place;
    again->attempts -= again->attempts > 0;
    again->flags |= JOB_RESENT;
    admission_place_init(&place, settings, again);
    ARGS_ADD(steps, refetch, .lease_id = job->entry.lease_id, .site = place.site,
             .entry = place.entry, .priority = job_priority(again));
    admission_place_clear(&place);
}

bool stage_read_capture(struct stage_batch *batch, struct buf *room)
{
    struct claimed_job *job = &batch->jobs[batch->finished];
    if (!job->is_in_ring) {
        return true;
    }
    buf_truncate(room, 0);
    if (capture_ring_get(batch->ring, job->entry.capture, room)) {
        job->capture = buf_str(room);
        job->is_in_ring = false;
        return true;
    }
    stage_add_refetch(&batch->steps, job, batch->settings);
    job->made_end = batch->made.len;
    batch->finished++;
    return false;
}

/* The name under which Redis has the job's capture, if it has. */
static struct str capture_in_redis(const struct claimed_job *job)
{
    return capture_ring_names(job->entry.capture) ? STR_NONE : str_of(job->entry.capture);
}

static struct command *steps_for_host(struct stage_batch *batch, struct str host)
{
    size_t shard = batch->shards
                       ? shard_of_site(settings_site(batch->settings, host), batch->shards)
                       : batch->shard;
    return shard == batch->shard ? &batch->steps : &batch->links_away[shard];
}

void stage_admit_link(struct stage_batch *batch, const struct job *link,
                      const struct admission_link *known)
{
    batch->links++;
    admission_add_link(steps_for_host(batch, url_host(&link->url)), batch->settings, link, known);
}

void stage_report_full(struct stage_batch *batch, struct str host)
{
    ARGS_ADD(steps_for_host(batch, host), full, .site = settings_site(batch->settings, host));
}

void stage_tally(struct stage_batch *batch, const char *name, int64_t count)
{
    ARGS_ADD(&batch->steps, tally, .name = str_of(name), .count = count);
}

static void log_page(struct stage_batch *batch, const char *verb, const struct stage_job *stage_job)
{
    if (batch->is_verbose) {
        event_log_describe_page(stage_job, verb, &batch->log);
        buf_add_char(&batch->log, '\0');
    }
}

/* A page that lacks a required field may show that a login has lapsed. */
static bool is_urgent(const struct stage_job *stage_job)
{
    return stage_job->job.spec.reply_to || stage_job->job.flags & JOB_LOGIN ||
           str_is(record_get(&stage_job->record, RECORD_ERROR), "missing_field");
}

void stage_finish_parse(struct stage_batch *batch, struct str tallies, const struct job *hop)
{
    struct claimed_job *job = &batch->jobs[batch->finished++];
    size_t start = batch->made.len;
    struct buf entry = {0};
    char name[STAGE_ENTRY_NAME_SIZE];
    log_page(batch, "parsed", &job->stage_job);
    stage_job_write(&job->stage_job, &batch->made);
    job->made_end = batch->made.len;
    stage_entry_name(name, batch->worker_id, job->entry.lease_id);
    int64_t bytes = stage_entry_write(&job->stage_job, name, job->made_end - start, &entry);
    if (hop) {
        ARGS_ADD(&batch->steps, redirected, .bytes = job->entry.bytes,
                 .is_urgent = is_urgent(&job->stage_job));
        add_page(&batch->steps, job, tallies, buf_str(&entry));
        admission_add(&batch->steps, batch->settings, hop, ADMIT_HOP);
    } else {
        gather_page(&batch->pages, job, tallies, buf_str(&entry));
        batch->pages.next_bytes += bytes;
        batch->pages.is_urgent |= is_urgent(&job->stage_job);
    }
    buf_clear(&entry);
}

void stage_pass_to_renderers(struct stage_batch *batch, struct str kind, bool is_sample)
{
    struct claimed_job *job = &batch->jobs[batch->finished++];
    ARGS_ADD(&batch->steps, render, .lease_id = job->entry.lease_id,
             .site = settings_site(batch->settings, url_host(&job->stage_job.job.url)),
             .kind = kind, .is_sample = is_sample);
    job->made_end = batch->made.len;
}

void stage_report_comparison(struct stage_batch *batch, struct str kind, bool has_gained)
{
    ARGS_ADD(&batch->steps, compared, .kind = kind, .has_gained = has_gained);
}

bool stage_withdraw_suspect(struct stage_batch *batch, const struct stage_finding *finding)
{
    struct claimed_job *job = &batch->jobs[batch->finished];
    struct job again = job->stage_job.job;
    if (!*finding->sign && !(again.flags & JOB_CHECK)) {
        job->good_level = finding->is_good ? finding->level + 1 : 0;
        return false;
    }
    struct admission_place place;
    again.attempts -= again.attempts > 0;
    again.flags &= ~JOB_MISSED;
    again.flags |= JOB_DOUBTED | (finding->asks_for_login ? JOB_RELOGGED : 0);
    admission_place_init(&place, batch->settings, &again);
    ARGS_ADD(&batch->steps, suspect, .lease_id = job->entry.lease_id, .site = place.site,
             .entry = place.entry, .sign = str_of(finding->sign),
             .detail = str_of(finding->detail.text), .priority = job_priority(&again),
             .capture = *finding->sign && !capture_in_redis(job).ptr ? job->capture : STR_NONE,
             .level = finding->level, .is_good = finding->is_good, .is_aside = finding->is_aside,
             .asks_for_login = finding->asks_for_login, .may_be_stray = finding->may_be_stray,
             .was_relogged = job->stage_job.job.flags & JOB_RELOGGED,
             .was_doubted = job->stage_job.job.flags & JOB_DOUBTED);
    admission_place_clear(&place);
    job->made_end = batch->made.len;
    batch->finished++;
    batch->is_watching = true;
    return true;
}

/* A page need not be reported if the next says the same of its origin, and more lately. */
static bool is_outdone(const struct claimed_job *job, const struct claimed_job *next)
{
    return str_equal(url_origin(&job->stage_job.job.url), url_origin(&next->stage_job.job.url)) &&
           (!job->good_level ||
            (next->good_level >= job->good_level && next->entry.lease_id > job->entry.lease_id));
}

void stage_report_pages(struct stage_batch *batch)
{
    struct buf origin = {0};
    for (size_t i = 0; batch->is_watching && i < batch->finished; i++) {
        const struct claimed_job *job = &batch->jobs[i];
        if (!job->is_in_ring &&
            (i + 1 == batch->finished || job[1].is_in_ring || !is_outdone(job, job + 1))) {
            struct str site = settings_site(batch->settings, url_host(&job->stage_job.job.url));
            buf_truncate(&origin, 0);
            frontier_entry_write_origin(&job->stage_job.job.url, site, &origin);
            ARGS_ADD(&batch->steps, evidence, .site = site, .origin = buf_str(&origin),
                     .lease = job->entry.lease_id, .level = job->good_level - 1);
        }
    }
    buf_clear(&origin);
}

static void add_login_end(struct command *steps, const struct stage_job *stage_job,
                          const struct settings *settings)
{
    const struct record *record = &stage_job->record;
    struct buf failure = {0};
    if (login_is_form(str_of(settings->login)) &&
        (record_get(record, RECORD_ERROR).ptr || record_get_int(record, RECORD_STATUS) >= 400)) {
        buf_add_text(&failure, stage_job->job.flags & JOB_LOGIN_PAGE ? "reading its page: "
                                                                     : "sending its form: ");
    }
    if (record_get(record, RECORD_ERROR).ptr) {
        buf_add(&failure, record_get(record, RECORD_ERROR_DETAIL));
    } else if (record_get_int(record, RECORD_STATUS) >= 400) {
        buf_printf(&failure, "the server answered %s", record_get(record, RECORD_STATUS).ptr);
    }
    ARGS_ADD(steps, login, .failure = buf_str(&failure));
    buf_clear(&failure);
}

static void add_findings(struct stage_batch *batch, const struct stage_job *stage_job,
                         const struct stage_list_entries *list_entries)
{
    struct command *steps = &batch->steps;
    struct job again = stage_job->job;
    if (stage_job->job.flags & JOB_LOGIN && !stage_job->continued) {
        add_login_end(steps, stage_job, batch->settings);
    } else if (stage_job->is_complete) {
        ARGS_ADD(steps, complete, .site = settings_site(batch->settings, url_host(&again.url)));
    } else if (again.flags & JOB_MISSED) {
        struct admission_place place;
        admission_place_init(&place, batch->settings, &again);
        ARGS_ADD(steps, missed, .site = place.site,
                 .detail = str_head(record_get(&stage_job->record, RECORD_ERROR_DETAIL),
                                    LONGEST_RECENT_TEXT));
        admission_place_clear(&place);
    } else if (str_is(record_get(&stage_job->record, RECORD_ERROR), "missing_field") &&
               job_is_idempotent(&again) && !again.spec.reply_to) {
        struct admission_place place;
        again.attempts = 0;
        admission_place_init(&place, batch->settings, &again);
        ARGS_ADD(steps, missing, .site = place.site, .entry = place.entry,
                 .dead = buf_str(&list_entries->dead), .tallies = buf_str(&list_entries->tallies),
                 .detail = record_get(&stage_job->record, RECORD_ERROR_DETAIL),
                 .priority = job_priority(&again));
        admission_place_clear(&place);
    }
}

static void put_short(struct buf *json, const char *name, struct str text)
{
    if (text.ptr) {
        json_text_put_string(json, name, str_head(text, LONGEST_RECENT_TEXT));
    } else {
        json_text_put(json, name, STR("null"));
    }
}

static void add_recent(struct stage_batch *batch, const struct record *record)
{
    struct str error = record_get(record, RECORD_ERROR);
    if (!error.ptr && batch->count - batch->finished >= RECENT_KEPT) {
        return; /* later pages of the batch would push it out */
    }
    struct buf json = {0};
    buf_add_char(&json, '{');
    put_short(&json, "url", record_get(record, RECORD_URL));
    if (error.ptr) {
        put_short(&json, "error", error);
        put_short(&json, "error_detail", record_get(record, RECORD_ERROR_DETAIL));
    } else {
        json_text_put_int(&json, "status", record_get_int(record, RECORD_STATUS));
        put_short(&json, "title", record_get(record, RECORD_TITLE));
    }
    put_short(&json, "at", record_get(record, RECORD_FETCHED_AT));
    buf_add_char(&json, '}');
    ARGS_ADD(&batch->steps, recent, .kind = error.ptr ? STR("errors") : STR("pages"),
             .json = buf_str(&json));
    buf_clear(&json);
}

void stage_finish_resource(struct stage_batch *batch)
{
    const struct claimed_job *job = &batch->jobs[batch->finished++];
    const struct stage_job *stage_job = &job->stage_job;
    struct buf json = {0};
    gather_page(&batch->pages, job, STR_NONE, capture_in_redis(job));
    record_write_sparse(&stage_job->record, &json);
    ARGS_ADD(&batch->steps, answered, .reply_to = str_of(stage_job->job.spec.reply_to),
             .json = buf_str(&json), .key = stage_job->job.spec.meta,
             .may_be_reused =
                 record_may_be_reused(&stage_job->record) || !job_is_idempotent(&stage_job->job));
    buf_clear(&json);
}

void stage_finish_update(struct stage_batch *batch, const struct stage_list_entries *list_entries)
{
    const struct claimed_job *job = &batch->jobs[batch->finished++];
    const struct stage_job *stage_job = &job->stage_job;
    gather_page(&batch->pages, job, buf_str(&list_entries->tallies), capture_in_redis(job));
    if (list_entries->dead.len) {
        ARGS_ADD(&batch->steps, dead, .json = buf_str(&list_entries->dead));
    }
    if (list_entries->result.len) {
        ARGS_ADD(&batch->steps, result, .lines = buf_str(&list_entries->result));
    }
    if (list_entries->reply.len) {
        ARGS_ADD(&batch->steps, reply, .key = str_of(stage_job->job.spec.reply_to),
                 .json = buf_str(&list_entries->reply));
    }
    add_findings(batch, stage_job, list_entries);
    add_recent(batch, &stage_job->record);
    log_page(batch, "stored", stage_job);
}
