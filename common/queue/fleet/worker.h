/* A daemon's membership of one shard's fleet. A worker connects, joins, and keeps its heartbeat and
 * the settings current. After any trouble it does all that again, under a new id.
 *
 * A worker gives up its work well before the fleet would take it over, so the two never overlap. */
#pragma once

#include "common/core/settings/settings.h"
#include "common/io/gauge.h"
#include "common/io/service.h"
#include "common/queue/capture_ring.h"
#include "common/queue/cluster/relay.h"
#include "common/queue/cluster/shard.h"
#include "common/queue/keys.h"
#include "common/queue/scripts.h"

/* A worker's clients: one for ordinary calls, and two for calls that block. */
enum worker_client {
    WORKER_MAIN,
    WORKER_WAIT,
    WORKER_INBOX,
    WORKER_CLIENTS
};

/* A blocking command is renewed this often, which shows that its connection is alive. */
#define WORKER_BLOCK_S 5

struct worker_hooks {
    void (*on_tick)(void *context); /* it has joined, been heard, or loaded settings */
    void (*on_lost)(void *context); /* its leases and claims are void; no call will be answered */
    void *context;
};

/* What the workers of one daemon have in common. */
struct worker_shared {
    struct service *service;
    const struct endpoint *endpoint;
    const char *role;
    size_t shards;
    struct capture_ring ring;

    /* The daemon sets these, and heartbeats report them. */
    struct error stall; /* why it waits for the store, if it does; no job is blamed for its death */
    int64_t capacity;   /* a fetcher's connections */
    struct gauge gauge; /* marks the start and end of work, from which its load follows */

    /* The workers keep these. */
    struct gauge_reading use;
    size_t complaints; /* workers that are cut off */
    bool has_warned_of_eviction;

    /* The hub has said how many shards there are. Returns false if the daemon has to stop. */
    bool (*on_shards)(struct worker_shared *shared, size_t shards);
    void (*on_failed)(struct worker_shared *shared, const struct error *err); /* at the start */
    void (*on_left)(struct worker_shared *shared); /* one worker has retired for good */
};

struct worker {
    /* To read. */
    struct worker_shared *shared;
    struct service *service;
    size_t shard;
    char id[17];
    bool joined;
    struct settings *settings; /* once it has joined; retain them to keep them */
    int64_t version;           /* of the settings, on this shard */
    uint64_t document_digest;  /* the same on all shards that have the same settings */
    uint64_t loads;            /* how often it has loaded them */
    bool loading;              /* newer ones are on their way */
    bool leaving, has_left;

    /* For its owner to set. */
    struct worker_hooks hooks;

    /* Private. */
    struct shard_prefix prefix;
    struct client *clients[WORKER_CLIENTS];
    struct relay *relay;
    redisReply *keys;
    uv_timer_t timer;
    char earlier_id[17];
    int64_t created; /* as the last reply `join` had it */
    int64_t beat_sent_ms, beat_heard_ms, retry_ms;
    bool has_ever_joined, has_complained, beating;
};

/* `shared` must outlive the worker. */
void worker_start(struct worker *worker, struct worker_shared *shared, size_t shard);
void worker_clear(struct worker *worker);

/* Retires the worker for good. */
void worker_leave(struct worker *worker);

/* Both may be used only while the worker is joined. */
void worker_call(struct worker *worker, enum worker_client client, struct call call);
struct str worker_key(const struct worker *worker, enum key_name key);

/* Loads the settings again if a reply named another version. */
void worker_note_version(struct worker *worker, int64_t version);

/* Whether its leases are certainly still its own, even if the process has just been frozen. */
bool worker_is_trusted(const struct worker *worker);

/* "<pid>@<machine>", for free(). */
char *worker_process_name(int pid);
