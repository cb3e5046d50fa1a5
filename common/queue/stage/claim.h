/* The jobs that a parser or updater has claimed on one shard, with their captures. */
#pragma once

#include "common/queue/calls.h"
#include "common/queue/capture_ring.h"
#include "common/queue/stage/stage_batch.h"

/* Zeroed is empty. */
struct claim {
    struct claimed_job *jobs;
    size_t next, count;       /* those from `next` on are unfinished */
    bool is_again, is_fatal;  /* it was delivered again; it has killed too many workers */
    bool may_be_overtaken;    /* by other parsers' jobs, whose captures then overwrite its own */
    struct command abandoned; /* steps for the jobs that cannot be read */
    redisReply *stored, *captures;
    struct buf from_ring; /* the captures that were not in Redis */
};

/* Fills an empty claim with the entries of a reply. */
void claim_read(struct claim *claim, const struct stage_turn_reply *turn);

/* Frees the jobs and their captures, but keeps `abandoned`. */
void claim_drop_jobs(struct claim *claim);

/* The first returns an MGET of the jobs, and of the captures that Redis has if `hooks` want them
 * all. The second takes its reply, and leaves out the jobs that cannot be read. */
struct command claim_ask_jobs(const struct claim *claim, const struct stage_hooks *hooks,
                              struct str job_prefix, struct str capture_prefix);
void claim_take_jobs(struct claim *claim, const struct stage_hooks *hooks, redisReply *reply);

/* The same for the captures that `hooks` want once they know the jobs. The command may be empty. */
struct command claim_ask_captures(struct claim *claim, const struct stage_hooks *hooks,
                                  struct str prefix);
void claim_take_captures(struct claim *claim, const struct stage_hooks *hooks, redisReply *reply);

/* Reads the wanted captures that are in the ring. A job whose capture is gone is left out, and
 * fetched again. */
void claim_read_ring(struct claim *claim, const struct capture_ring *ring,
                     const struct settings *settings);
