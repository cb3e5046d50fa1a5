/* A batch of jobs that a parser or updater has claimed, and the steps that finish its jobs. */
#pragma once

#include "common/core/job/exchange.h"
#include "common/core/job/stage_job.h"
#include "common/queue/admit/admission.h"
#include "common/queue/capture_ring.h"
#include "common/queue/stage/round_runner.h"
#include "common/queue/stage/stage_entry.h"

enum stage_name {
    STAGE_PARSE,
    STAGE_UPDATE
};

struct claimed_job {
    struct stage_job stage_job;
    struct str capture; /* absent if it has none, or it was not wanted */
    bool is_in_ring;    /* its capture is wanted, and has yet to be read from there */
    struct stage_entry entry;
    size_t made_end;    /* once it is parsed: where its new JSON ends in the batch's `made` */
    int64_t good_level; /* if it is a good page: one more than its finding's `level` */
};

/* Lines about the scopes of seeds. Each kind has a quota of its own in the log. */
enum stage_notice {
    STAGE_SCOPE_MOVED,
    STAGE_SCOPE_LEFT, /* a warning */
    STAGE_NOTICE_COUNT
};

struct stage_batch {
    struct claimed_job *jobs;
    size_t count;
    bool is_fatal; /* it has killed its workers too often, and is to be failed without handling */
    const struct settings *settings;
    uint64_t cache_epoch;    /* when it changes, cached settings and seen URLs are out of date */
    struct buf full_sites;   /* lines: where max-host-pages has turned earlier links away */
    struct buf render_kinds; /* as the reply `stage_turn` has them; the work empties it */
    bool is_watching;        /* some origin has suspects, so each page may be evidence */
    const struct capture_ring *ring;
    size_t shard, shards;
    char worker_id[17];

    /* Set by the functions below. */
    size_t finished, links;
    struct command steps;
    struct stage_pages {
        struct command words; /* the arguments `page` of those that have no hop */
        int64_t count, bytes, next_bytes;
        bool is_urgent;
    } pages;
    struct buf made; /* the JSON of each parsed job, which is stored as the steps are sent */
    struct command links_away[1 + SETTINGS_MOST_SHARDS]; /* steps for each other shard */
    bool is_verbose;
    struct buf log; /* if so, a line for each job finished, each ended by a NUL */

    struct buf notices[STAGE_NOTICE_COUNT]; /* lines that the work adds, each ended by a NUL */
};

/* No two pieces of work ever run at once. */
struct stage_hooks {
    /* NULL if all are wanted. The work then reads them with stage_read_capture(). */
    bool (*wants_capture)(void *context, const struct stage_job *stage_job);

    /* In a thread. Finishes one or more of the first jobs, in order, and is called again for the
     * rest. Or it finishes none and returns false, and is called again after a wait. */
    bool (*work)(void *context, struct stage_batch *batch, struct error *err);

    void *context;
    int64_t batch_size;

    /* An updater's, in the same thread. On false it is called again after a wait. */
    bool (*exchange)(void *context, const struct settings *settings, struct exchange *exchange,
                     struct error *err);

    /* Optional, and apart from the others: it may run while they do. */
    round_work_fn *work_on_round;
    void *round_context;
};

/* Moves the batch's steps to `args`. */
void stage_take_steps(struct stage_batch *batch, enum stage_name stage, struct command *args);

/* Adds a step that puts a job whose capture is gone back in the frontier. */
void stage_add_refetch(struct command *steps, struct claimed_job *job,
                       const struct settings *settings);

/* Gives the next job its capture, which lies in `room` if it was in the ring. Reading one at a time
 * keeps it in the processor's cache. If it is gone, finishes the job and returns false. */
bool stage_read_capture(struct stage_batch *batch, struct buf *room);

/* A parser's steps. `tallies` are names to count, one a line; `hop` may be NULL. */
void stage_admit_link(struct stage_batch *batch, const struct job *link,
                      const struct admission_link *known);
void stage_report_full(struct stage_batch *batch, struct str host);
void stage_tally(struct stage_batch *batch, const char *name, int64_t count);
void stage_finish_parse(struct stage_batch *batch, struct str tallies, const struct job *hop);

/* The first passes the next job to the renderers as it came. `kind` may be empty. */
void stage_pass_to_renderers(struct stage_batch *batch, struct str kind, bool is_sample);
void stage_report_comparison(struct stage_batch *batch, struct str kind, bool has_gained);

/* What a parser has seen in an answer, for lua/lib/wall/suspicion.lua, which explains the words. */
struct stage_finding {
    char sign[48];       /* empty unless the answer is a suspect */
    struct error detail; /* what "its pages" do, if the answer is a wall's */
    int64_t level;
    bool is_good, asks_for_login, may_be_stray;
    bool is_aside; /* it is suspect only if its origin has other suspects */
};

/* Finishes the next job without a record, and returns true, if it is a suspect or a check. */
bool stage_withdraw_suspect(struct stage_batch *batch, const struct stage_finding *finding);

/* Reports the finished pages, if some origin has suspects that they may clear. */
void stage_report_pages(struct stage_batch *batch);

/* What an updater's finished job adds to Redis's lists. Each is empty where it does not apply. */
struct stage_list_entries {
    struct buf tallies, dead, result, reply;
};
void stage_finish_update(struct stage_batch *batch, const struct stage_list_entries *list_entries);

/* For a renderer's request, whose record has its headers and its body by now. */
void stage_finish_resource(struct stage_batch *batch);
