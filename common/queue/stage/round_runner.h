/* An updater's work on the store for the crawl as a whole: it waits for there to be some, has that
 * done in a thread, and reports it. lua/lib/refresh/round.lua describes the phases of a round, and
 * lua/lib/store/walks.lua the walks. */
#pragma once

#include "common/core/refresh/survey.h"
#include "common/queue/admit/admission.h"
#include "common/queue/fleet/worker.h"

enum round_phase {
    ROUND_NONE,
    ROUND_BEGINNING,
    ROUND_SURVEYING,
    ROUND_FEEDING,
    ROUND_RUNNING,
    ROUND_CLOSING,
    ROUND_SAVING, /* the settings */
    WALK_SEEN,
    WALK_LINKS,
    WALK_OVERFLOW,
    WALK_PAGES
};

struct round_work {
    const struct settings *settings;
    enum round_phase phase;
    int64_t number, began_ms;
    struct str filter; /* as revisit_read() takes it */
    bool is_listed;
    struct str *listed; /* the next jobs of its list; none at the end */
    size_t listed_count;
    int64_t most;                /* pages to go through */
    int64_t version, created_ms; /* of the settings; when Redis began to hold the crawl */
    bool is_saved;               /* the store has had settings from this Redis before */

    /* For the work to set. */
    int64_t cursor;
    bool is_complete; /* the phase has no more work */
    struct command steps;
};

/* Runs in a thread. On false it is called again after a wait. */
typedef bool round_work_fn(void *context, struct round_work *work, struct error *err);

/* Set the first three members and zero the others. The runner is then idle. */
struct round_runner {
    struct worker *worker;
    round_work_fn *work;
    void *context;

    uv_work_t request;
    struct round_work current;
    struct settings *settings;
    redisReply *reply;
    struct error fault;
    bool is_calling, is_working, is_void, worked, has_complained;
};

/* For the worker's hooks of the same names. */
void round_runner_on_tick(struct round_runner *runner);
void round_runner_on_lost(struct round_runner *runner);

/* The steps of a piece of work. */
void round_work_renumber(struct round_work *work, int64_t number);
void round_work_count(struct round_work *work, const struct forecast_site *site);
void round_work_admit(struct round_work *work, const struct job *job, enum admission_source source,
                      const struct admission_past *past);

/* Counts the stored page of `url` as done. `tallies` are names, one a line. */
void round_work_recall(struct round_work *work, const struct url *url, const struct record *row,
                       struct str tallies, bool is_missed);
