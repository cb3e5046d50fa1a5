/* What an operator does to a crawl. Each function blocks until Redis has answered. */
#pragma once

#include "common/core/settings/loosening.h"
#include "common/queue/admit/list_reader.h"
#include "common/queue/cluster/shard.h"
#include "common/queue/keys.h"
#include "common/queue/scripts.h"

enum {
    CONTROL_REPLICA_WAIT_MS = 10000
};

struct control {
    const struct endpoint *endpoint;
    size_t shards;         /* beside the hub; none on one Redis, or until a daemon has run */
    enum client_loss loss; /* after a failure */

    /* Private. */
    uv_loop_t loop;
    struct client *client;
    redisReply *keys, *reply;
    struct error *err;
};

/* With `create`, a crawl that does not exist yet is begun. Close it either way. */
bool control_open(struct control *control, const struct endpoint *endpoint, bool create,
                  struct error *err);
void control_close(struct control *control);

/* Whether `control`, which may be zeroed, is open and Redis still answers. */
bool control_is_connected(struct control *control);

/* These send a call to the hub, or to a shard. The reply is valid until the next call. They return
 * NULL on failure, after which every call fails. */
const redisReply *control_call(struct control *control, struct call call, struct error *err);
const redisReply *control_call_shard(struct control *control, size_t shard, struct call call,
                                     struct error *err);

/* Like control_call_shard(), but the caller frees the reply with freeReplyObject(). */
redisReply *control_take_reply(struct control *control, size_t shard, struct call call,
                               struct error *err);

/* Brings `shards` up to date. It is 0 on a cluster until the crawl's first daemon has started. */
bool control_count_shards(struct control *control, struct error *err);

/* Returns once every shard has what the hub has posted so far. */
bool control_relay_messages(struct control *control, struct error *err);

/* The first returns the hub's key. The second adds a shard's key to a command. */
struct str control_key(const struct control *control, enum key_name key);
void control_add_key(struct command *args, const struct control *control, size_t shard,
                     enum key_name key);

/* Goes through a shard's sorted set or hash. The callback gets a part of it, as names and values in
 * turn. */
typedef bool control_scan_fn(struct control *control, size_t shard, const redisReply *part,
                             void *context, struct error *err);
bool control_scan(struct control *control, size_t shard, enum key_name key,
                  control_scan_fn *on_part, void *context, struct error *err);

/* Adds the names, without their values, from a part that control_scan() gave. */
void control_add_members(struct command *args, const redisReply *part);

/* Returns the crawl's settings for settings_release(), or NULL on failure. */
struct settings *control_settings(struct control *control, int64_t *version, struct error *err);

/* Replaces the settings, unless they have changed since `version`, which sets `*stale`. */
bool control_configure(struct control *control, const struct settings *settings, int64_t version,
                       struct loosening loosening, bool *stale, struct error *err);

/* Works out again when each site is due, and has the origins that are down probed at once. */
bool control_reschedule(struct control *control, struct error *err);

/* Has the updaters fetch again the stored pages that `filter` takes; see revisit.h. */
bool control_walk(struct control *control, struct str filter, struct error *err);

/* How the crawl in Redis stands with its store. */
struct control_saving {
    int64_t created_ms;   /* when this Redis began to hold it */
    bool is_saved;        /* the store has had its settings from this Redis */
    json_t *lost_secrets; /* the names of those that it waits for, for json_decref(); or NULL */
};
bool control_read_saving(struct control *control, struct control_saving *saving, struct error *err);

/* Sends a step `restore`, and leaves `step` empty. */
bool control_restore(struct control *control, struct command *step, struct error *err);

/* Adds the cookies of a cookies.txt to the jar. */
bool control_import_cookies(struct control *control, struct str lines, struct error *err);

/* Pushes jobs, one a line. While Redis is nearly full it waits, calling any `on_wait` once. It
 * fails if Redis has a replica and that does not confirm them. */
bool control_push(struct control *control, struct str lines, void (*on_wait)(void),
                  struct error *err);

/* A call of push.lua for the first lines of `*rest`, which it removes from there and counts. If the
 * jobs `must_last` through a failover, the call for the last of them waits for a replica. */
struct call control_push_call(const char *id, struct str *rest, size_t *count, bool must_last);

/* An absent `site` means the whole crawl. */
bool control_pause(struct control *control, struct str site, bool paused, struct error *err);

/* Has the site's answers taken as data for the rest of the round, though they look like a wall. */
bool control_accept(struct control *control, struct str site, struct error *err);

/* Resumes whatever the crawl has paused by itself, for a failed login or missing fields. */
bool control_resume_auto_paused(struct control *control, struct error *err);

/* Starts a round over `jobs`, one a line. Without jobs, the round takes the stored pages that
 * `filter` selects; see revisit.h. `*started` is false if the last round has jobs that
 * are not set aside. */
bool control_start_round(struct control *control, struct str filter, struct str jobs, bool *started,
                         struct error *err);

/* Cancels the waiting jobs that match both `site` and `id` (JSON); an absent one matches any. */
bool control_cancel(struct control *control, struct str site, struct str id, int64_t *cancelled,
                    struct error *err);

/* Counts the dead jobs that it retries. Sets the filter's `leftovers`, and its `is_from_store` if
 * the dead list does not tell which pages have failed. */
bool control_retry(struct control *control, struct retry_filter *filter, int64_t *retried,
                   struct error *err);

/* Frees the work of this machine's process `pid`, which has died; with 0, that of every worker. */
bool control_retire(struct control *control, int pid, struct error *err);

/* Notes a list of seeds by its digest, and says whether it is new to the crawl. */
bool control_note_seeds(struct control *control, uint64_t digest, bool *is_new, struct error *err);
