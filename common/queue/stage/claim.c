#include "common/queue/stage/claim.h"

#include "common/core/base/mem.h"

void claim_read(struct claim *claim, const struct stage_turn_reply *turn)
{
    claim->is_fatal = str_is(turn->kind, "fatal");
    claim->is_again = claim->is_fatal || str_is(turn->kind, "again");
    claim->may_be_overtaken = turn->may_overtake;
    claim->count = reply_count(turn->entries);
    claim->jobs = mem_resize(claim->jobs, claim->count + 1, sizeof *claim->jobs);
    for (size_t i = 0; i < claim->count; i++) {
        claim->jobs[i] =
            (struct claimed_job){.entry = stage_entry_read(reply_str(reply_at(turn->entries, i)))};
        stage_job_init(&claim->jobs[i].stage_job);
    }
}

static bool wants_all_captures(const struct claim *claim, const struct stage_hooks *hooks)
{
    return !hooks->wants_capture && !claim->is_fatal;
}

static bool comes_with_job(const struct claim *claim, const struct stage_hooks *hooks,
                           const struct claimed_job *job)
{
    return wants_all_captures(claim, hooks) && *job->entry.capture &&
           !capture_ring_names(job->entry.capture);
}

struct command claim_ask_jobs(const struct claim *claim, const struct stage_hooks *hooks,
                              struct str job_prefix, struct str capture_prefix)
{
    struct command command = {0};
    command_add(&command, STR("MGET"));
    for (size_t i = 0; i < claim->count; i++) {
        command_add_joined(&command, job_prefix, str_of(claim->jobs[i].entry.job));
        if (comes_with_job(claim, hooks, &claim->jobs[i])) {
            command_add_joined(&command, capture_prefix, str_of(claim->jobs[i].entry.capture));
        }
    }
    return command;
}

static bool read_job(struct claim *claim, struct claimed_job *job, struct str json)
{
    struct error err = {"Redis has dropped its record"};
    if (json.ptr && stage_job_read(&job->stage_job, json, &err)) {
        job->stage_job.continued |= job->entry.continued;
        job->stage_job.lease_id = job->entry.lease_id; /* a suspect gets a new one */
        if (job->stage_job.capture && strcmp(job->stage_job.capture, job->entry.capture) != 0) {
            free(job->stage_job.capture); /* a suspect's has moved from the ring to Redis */
            job->stage_job.capture = mem_strdup(job->entry.capture);
        }
        return true;
    }
    ARGS_ADD(&claim->abandoned, abandon, .lease_id = job->entry.lease_id,
             .cause = json.ptr ? STR("invalid_job") : STR("evicted"), .detail = str_of(err.text));
    stage_job_clear(&job->stage_job);
    return false;
}

void claim_take_jobs(struct claim *claim, const struct stage_hooks *hooks, redisReply *reply)
{
    size_t kept = 0;
    claim->stored = reply;
    for (size_t i = 0, got = 0; i < claim->count; i++) {
        struct claimed_job *job = &claim->jobs[kept];
        *job = claim->jobs[i];
        struct str json = reply_str(reply_at(reply, got++));
        if (comes_with_job(claim, hooks, job)) {
            job->capture = reply_str(reply_at(reply, got++));
        }
        job->is_in_ring =
            wants_all_captures(claim, hooks) && capture_ring_names(job->entry.capture);
        kept += read_job(claim, job, json);
    }
    claim->count = kept;
}

void claim_drop_jobs(struct claim *claim)
{
    for (size_t i = 0; i < claim->count; i++) {
        stage_job_clear(&claim->jobs[i].stage_job);
    }
    free(claim->jobs);
    freeReplyObject(claim->stored);
    freeReplyObject(claim->captures);
    buf_clear(&claim->from_ring);
    *claim = (struct claim){.abandoned = claim->abandoned};
}

static bool wants_capture(const struct claim *claim, const struct stage_hooks *hooks, size_t index)
{
    const struct stage_job *stage_job = &claim->jobs[index].stage_job;
    return hooks->wants_capture && stage_job->capture && !claim->is_fatal &&
           hooks->wants_capture(hooks->context, stage_job);
}

struct command claim_ask_captures(struct claim *claim, const struct stage_hooks *hooks,
                                  struct str prefix)
{
    struct command command = {0};
    for (size_t i = 0; i < claim->count; i++) {
        bool is_wanted = wants_capture(claim, hooks, i);
        if (is_wanted && capture_ring_names(claim->jobs[i].entry.capture)) {
            claim->jobs[i].is_in_ring = true;
        } else if (is_wanted) {
            if (command.count == 0) {
                command_add(&command, STR("MGET"));
            }
            command_add_joined(&command, prefix, str_of(claim->jobs[i].stage_job.capture));
        }
    }
    return command;
}

void claim_read_ring(struct claim *claim, const struct capture_ring *ring,
                     const struct settings *settings)
{
    struct buf *all = &claim->from_ring;
    size_t bytes = 0;
    size_t kept = 0;
    for (size_t i = 0; i < claim->count; i++) {
        bytes +=
            claim->jobs[i].is_in_ring ? capture_ring_length(claim->jobs[i].entry.capture) + 1 : 0;
    }
    buf_reserve(all, bytes); /* so that the captures do not move */
    for (struct claimed_job *job = claim->jobs; job < claim->jobs + claim->count; job++) {
        size_t start = all->len;
        if (job->is_in_ring && !capture_ring_get(ring, job->entry.capture, all)) {
            stage_add_refetch(&claim->abandoned, job, settings);
            stage_job_clear(&job->stage_job);
            continue;
        }
        if (job->is_in_ring) {
            job->capture = str_skip(buf_str(all), start);
            job->is_in_ring = false;
            buf_add_char(all, '\0'); /* as after a reply's string */
        }
        claim->jobs[kept++] = *job;
    }
    claim->count = kept;
}

void claim_take_captures(struct claim *claim, const struct stage_hooks *hooks, redisReply *reply)
{
    claim->captures = reply;
    for (size_t i = 0, got = 0; i < claim->count; i++) {
        if (wants_capture(claim, hooks, i) && !claim->jobs[i].is_in_ring) {
            claim->jobs[i].capture = reply_str(reply_at(reply, got++));
        }
    }
}
