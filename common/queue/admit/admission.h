/* Writes a job that is offered to the frontier as the arguments of a script. */
#pragma once

#include "common/core/job/job.h"
#include "common/core/settings/settings.h"
#include "common/redis/command.h"

enum admission_source {
    ADMIT_HOP,
    ADMIT_PUSH,
    ADMIT_STORED, /* the store has kept it as a link, or as overflow that Redis has lost */
    ADMIT_RETRY,
    ADMIT_ROUND
};

/* What is known of a job that is admitted again. Zeroed is nothing. */
struct admission_past {
    struct str tallies; /* under which this round has counted it, one a line */
    bool was_missed;    /* it has failed in this round because its host was down */
    bool was_good;      /* its page has answered well */
    int64_t last_round; /* that fetched it, if this round is over the store's pages */
    struct str cap;     /* that still stops it, if it is a stored link */
};

/* What a parser knows of a link. Zeroed is nothing. */
struct admission_link {
    struct str cap;  /* the word of the cap that stops it */
    bool is_studied; /* its page is that of the last step `study` */
};

/* The site that a job's next attempt belongs to, and its frontier entry. */
struct admission_place {
    struct str site, entry;

    /* Private. */
    struct url target;
    struct buf text;
};

void admission_place_init(struct admission_place *place, const struct settings *settings,
                          const struct job *job);
void admission_place_clear(struct admission_place *place);

/* The first two add the arguments `job` of calls.def, and the third a step `link`. */
void admission_add(struct command *args, const struct settings *settings, const struct job *job,
                   enum admission_source source);
void admission_add_again(struct command *args, const struct settings *settings,
                         const struct job *job, enum admission_source source,
                         const struct admission_past *past);
void admission_add_link(struct command *args, const struct settings *settings,
                        const struct job *link, const struct admission_link *known);

/* The key under which max-query-variants counts a link. */
uint64_t admission_path_digest(const struct url *url);
