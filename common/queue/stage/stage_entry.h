/* What stands for a job in a stage's list and ledger. A stored format:
 *
 *     {"v":2,"seq":LEASE_ID,"bytes":N,"job":NAME,"capture":NAME,"url":URL,"continued":true,
 *      "verdict":N,"render":{...},"past_render":true}
 *
 * The stage job itself, with its record, is stored under its name, so that no script has to handle
 * it. Scripts rely on the order of the first keys, and add those after the URL. */
#pragma once

#include "common/core/job/stage_job.h"

enum {
    STAGE_ENTRY_NAME_SIZE = 48
};

struct stage_entry {
    int64_t lease_id;
    int64_t bytes; /* that the job and its capture count for in the backlog */
    char job[STAGE_ENTRY_NAME_SIZE], capture[STAGE_ENTRY_NAME_SIZE]; /* the second may be empty */
    bool continued;
    bool is_past_render; /* it has been in that stage, and must not go there again */
    enum {
        STAGE_UNJUDGED,
        STAGE_BELIEVED, /* it was held as a suspect, and there was no wall */
        STAGE_ACCEPTED, /* the operator has accepted whatever its site answers */
    } verdict;
};

/* The name under which a worker stores what it makes of a lease. */
void stage_entry_name(char name[STAGE_ENTRY_NAME_SIZE], const char *worker_id, int64_t lease_id);

/* Appends the entry of a job whose JSON has `job_bytes`. Returns its `bytes`. */
int64_t stage_entry_write(const struct stage_job *stage_job, const char *name, size_t job_bytes,
                          struct buf *out);

struct stage_entry stage_entry_read(struct str json);
