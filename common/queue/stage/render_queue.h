/* A renderer's pages. Unlike a parser's batch they end in any order, since each waits for requests
 * of its own. So a renderer claims one at a time, whenever it has a free tab. */
#pragma once

#include <sys/queue.h>

#include "common/queue/fleet/worker_group.h"
#include "common/queue/stage/claim.h"

struct render_shard;

struct render_page {
    /* To read, until the page is finished or void. */
    struct claimed_job *job;
    struct settings *settings;
    struct buf cookies; /* the lines that its jar has for its host */

    void *context; /* the owner's */

    /* Private. */
    LIST_ENTRY(render_page) link;
    struct render_shard *shard;
    struct claim claim;
    struct buf json, capture; /* while they are being stored */
    bool is_wanted;           /* the call that claims it had room for one */
    bool is_with_owner;
};

struct render_queue_hooks {
    void (*on_page)(void *context, struct render_page *page);

    /* Its worker is lost or leaves, so another will render it. It must not be used again. */
    void (*on_void)(void *context, struct render_page *page);
    void *context;
};

/* Zeroed, it may be drained, stopped and cleared. */
struct render_queue {
    struct worker_group group;

    /* Private. */
    struct render_queue_hooks hooks;
    struct render_shard *shards[1 + SETTINGS_MOST_SHARDS];
    size_t shard_count, next;
    size_t most, taken; /* pages, with those that are being claimed */
    size_t doubted;     /* pages that were delivered again, beside which no other is taken */
};

void render_queue_start(struct render_queue *queue, struct service *service,
                        const struct endpoint *endpoint, size_t most,
                        struct render_queue_hooks hooks);

/* Gives back its pages, and leaves the fleet. The service then stops. */
void render_queue_drain(struct render_queue *queue);

/* As for a worker group. */
void render_queue_stop(struct render_queue *queue);
void render_queue_clear(struct render_queue *queue);

/* Hands the page back to the parsers with a new capture, which it takes. `cookies` are lines for
 * the page's jar. */
void render_page_finish(struct render_page *page, struct buf *capture, struct str cookies);

/* Drops the page's answer, and has it fetched again. */
void render_page_refetch(struct render_page *page);
