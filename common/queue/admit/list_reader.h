/* Admits jobs from the inbox, or again from the dead list. Entries are read first, and removed only
 * by the script that admits them, so a reader that dies loses nothing. */
#pragma once

#include "common/core/job/job.h"
#include "common/core/settings/settings.h"
#include "common/queue/scripts.h"

/* Which dead jobs to retry. NULL matches any, except that jobs turned away by max-pages are retried
 * only if `error` names that. */
struct retry_filter {
    const char *error;
    const char *host;
    bool only_missed; /* those that have failed because their host stayed down */

    /* An updater is to retry the failed rows, so the dead jobs that those repeat are only removed.
     */
    bool is_from_store;

    /* What control_retry() has found that no plain retry can help. */
    struct retry_leftovers {
        int64_t invalid, past_max_pages;
        struct error fault; /* of the first invalid job */
    } leftovers;
};

/* What stands in the inbox for an entry that was admitted ahead of its turn. */
#define LIST_READER_TAKEN STR("\0taken")

/* A call of peek.lua for up to `most` entries of the inbox or, if `dead`, of the dead list. */
struct call list_reader_peek_call(bool dead, int64_t most);

/* These read the reply of peek.lua. */
int64_t list_reader_version(const redisReply *peeked);
size_t list_reader_count(const redisReply *peeked);
int64_t list_reader_list_length(const redisReply *peeked);

/* Adds the step of admit.lua for the entry `given`, which is at `position` in the inbox. */
void list_reader_add_pushed(struct command *args, const struct settings *settings,
                            const char *crawl_name, struct str given, int64_t position);

/* Whether one of the dead jobs in that reply has failed before the round `round`. */
bool list_reader_has_older_dead(const redisReply *peeked, int64_t round);

/* Counts the dead job at `index` in that reply, if it is one of the leftovers. */
void list_reader_count_leftover(const redisReply *peeked, size_t index,
                                struct retry_leftovers *leftovers);

/* Calls of admit.lua for all the entries of that reply. `round` is the crawl's. `chosen` needs room
 * for all the entries, and gets whether each is retried. */
struct call list_reader_push_call(const redisReply *peeked, const struct settings *settings,
                                  const char *crawl_name);
struct call list_reader_retry_call(const redisReply *peeked, const struct settings *settings,
                                   const struct retry_filter *filter, int64_t round, bool *chosen);
