/* What a row remembers for the next round, in the record's private cell RECORD_REFRESH_STATE. */
#pragma once

#include "common/core/job/stage_job.h"
#include "common/core/settings/settings.h"

/* It owns its strings. Digests are never 0, which stands for none. */
struct refresh_state {
    /* To make the job again. */
    int64_t repeatable;
    char *root; /* NULL for the origin's top folder */
    char *also; /* the job's key of that name, as JSON; or NULL */
    int64_t flags, series, push_id, priority;
    int64_t follow; /* 0 if the job did not say, 1 for no, 2 for yes */
    int64_t after;
    int64_t crawl_delay_ms;
    char *address; /* that answered, for forecasts; or NULL */

    /* Of the last good content. */
    char *etag, *modified;
    int64_t settings_digest; /* the settings that it was parsed with */
    int64_t content_digest;  /* what a change is judged on */
    int64_t body_digest;     /* 0 if it equals content_digest */
    int64_t
        failed_on_reparse; /* the row fails `require` only since `trawl reparse` read its body */

    int64_t good_ms;        /* when it was fetched, if a visit has failed since */
    char *item_keys;        /* see item.h; NULL unless a rule with a `key` applies to the page */
    char *unreadable;       /* the first text that could not be read as its field's type; or NULL */
    int64_t level;          /* see look.h; 0 if no rule applies, or it is not known */
    int64_t has_lost_items; /* in this round, to an answer that does not look like an empty list */
    int64_t is_whole;       /* though the row is `truncated`, since its last answer was */
    int64_t cut_by;         /* an enum stage_job_cut, of the last answer */

    /* As the round before left them. */
    int64_t earlier_digest;
    char *earlier_changed_at;

    /* As this round's own visit found them, if a job outside the round has since found other
     * content. */
    int64_t visited_digest;
    char *visited_changed_at, *visited_values;
};

void refresh_state_read(struct refresh_state *refresh_state, const struct record *record);
void refresh_state_write(const struct refresh_state *refresh_state, struct record *record);
void refresh_state_clear(struct refresh_state *refresh_state);

/* These give whether the record's state has `item_keys`, and its `cut_by`, at less cost than
 * reading it. */
bool refresh_state_has_keys(const struct record *record);
enum stage_job_cut refresh_state_cut_by(const struct record *record);

/* Copies what describes a record's fields and items. */
void refresh_state_take_values(struct refresh_state *refresh_state,
                               const struct refresh_state *from);

/* Gives a parsed record its refresh state. `head` and `body` are absent if there was no response.
 */
void refresh_state_note(struct stage_job *stage_job, const struct settings *settings,
                        struct str head, struct str body);

/* Whether the row of `job` can make that job again. */
bool refresh_state_repeats(const struct job *job);

/* Makes an empty `job` that repeats the one which made `record`. False if that is not repeated. */
bool refresh_state_make_job(struct job *job, const struct record *record,
                            const struct refresh_state *refresh_state);

/* Has `job` take the row of `record`, and ask only for what has changed since if that will do. */
void refresh_state_inform_job(struct job *job, const struct record *record,
                              const struct refresh_state *refresh_state,
                              const struct settings *settings);
