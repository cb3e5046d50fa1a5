/* How a crawl is doing: on one Redis at one instant, and on a cluster summed over its shards. */
#pragma once

#include "common/queue/control/control.h"

enum status_count {
    COUNT_ADMITTED,
    COUNT_WAITING,
    COUNT_FETCHING,
    COUNT_PARSING,
    COUNT_UPDATING,
    COUNT_DONE,
    STATUS_COUNTS,
};

enum status_queue {
    QUEUE_FETCH,
    QUEUE_PARSE,
    QUEUE_UPDATE,
    QUEUE_DEAD,
    QUEUE_RENDER,
    STATUS_QUEUES
};
enum status_role {
    ROLE_FETCHER,
    ROLE_PARSER,
    ROLE_UPDATER,
    ROLE_RENDERER, /* only a crawl that renders needs one */
    STATUS_ROLES
};

extern const char *const STATUS_COUNT_NAMES[STATUS_COUNTS];
extern const char *const STATUS_QUEUE_NAMES[STATUS_QUEUES];
extern const char *const STATUS_ROLE_NAMES[STATUS_ROLES];

/* Zeroed is ready. Its lists of hosts have only some, if there are many. */
struct status {
    char state[16];
    bool finished; /* a paused crawl can be finished too */
    int64_t counts[STATUS_COUNTS], queues[STATUS_QUEUES], workers[STATUS_ROLES];
    json_t *tallies;      /* by group, such as "error", an object of name to count */
    json_t *paused_hosts; /* up to ten */
    int64_t paused_count;
    char last_event[48];

    struct {
        int64_t number, began_ms;
        int64_t done_before; /* the counts run on through all rounds, and the tallies do not */
        int64_t pending;     /* pages that are yet to be admitted */
        bool is_counting;    /* the store's pages are being counted, so `pending` is not known
                              * yet */
    } round;
    json_t *auto_paused; /* why the crawl has paused itself or a host; only some, if many are */
    int64_t more_auto_paused;
    bool is_stuck;   /* only the automatically paused work is left */
    bool is_settled; /* no job is left but those that are set `aside`, so a round may start */
    int64_t aside, overflow;
    int64_t rendering;     /* of the pages that count as parsing */
    bool has_dropped_dead; /* some failed rows are in no dead list */
    bool lacks_store;      /* no updater has the store that holds the overflow */
    bool is_walking;       /* updaters are to go through the store, for more jobs */
    bool is_restoring;
    int64_t created_ms;  /* when Redis began to hold the crawl; 0 if it does not */
    int64_t restored_ms; /* when Redis was found to have lost the crawl; or 0 */

    /* The origins that jobs wait for: `origin`, `host`, `wall`, `error`, `since`, `until` and
     * `next_probe`. */
    json_t *down;
    int64_t down_count;
    json_t *missing; /* hosts that stayed down: `host`, `pages`, `error` */
    int64_t missing_pages, missing_hosts;
    int64_t capped_links; /* stopped by a cap against traps, and not shown to be junk */
    char cap[24];         /* the word of one such cap */

    json_t *shards;      /* the counts and queues of each; NULL on one Redis */
    uint64_t idle_count; /* changes with any work on a shard */
};

bool status_read(struct status *status, struct control *control, struct error *err);
void status_clear(struct status *status);

/* Returns when the crawl may have finished since `status` was read, or after `timeout_ms`. */
bool status_await_end(const struct status *status, struct control *control, int64_t timeout_ms,
                      struct error *err);

/* The blocking call behind status_await_end(). `key` is that of the crawl's events. */
struct call status_event_call(struct str key, struct str last_event, int64_t timeout_ms);

/* Of this round: the jobs that are done, and all that are known. */
int64_t status_done(const struct status *status);
int64_t status_known(const struct status *status);

/* Whether the round lacks something that the operator did not ask to leave out. */
bool status_has_gaps(const struct status *status);

/* Where the crawl stands: "not_begun", "running", "paused", "finished" or "incomplete". Unlike
 * `state`, it tells a crawl without jobs, and one that lacks pages, from one that is finished. */
const char *status_phase(const struct status *status);

/* One count of a group, or with `name` NULL their sum. */
int64_t status_tally(const struct status *status, const char *group, const char *name);

/* The object that `trawl status --json` prints. */
json_t *status_to_json(const struct status *status);
