/* The folder of a `trawl crawl`, and the private Redis that runs in it.
 *
 *   pages.db        the store
 *   dump.rdb        Redis's snapshot; redis.sock and redis.log are its too
 *   appendonlydir/  Redis's append-only file, while a crawl that sends POSTs runs or lies killed
 *   captures        pages between the daemons, while a crawl runs or lies killed; see
 * capture_ring.h seed-hosts      the hosts that the operator gave, which may have private addresses
 *   seed-lists      digests of the lists of seeds that have been queued, in case Redis is lost
 *   last-round      what the last trawl recrawl has left undone; see round_note.h
 *   warc-folder     the path that --warc has last named
 *   files-folder    the same for --files
 *   mirror-folder   and for --mirror
 *   files/          the saved files, unless --files names another folder
 *   crawl.lock      held by trawl crawl
 *   redis.lock      held by Redis, which may outlive a killed crawl while it saves */
#pragma once

#include <sys/types.h>

#include "common/queue/control/folder_redis.h"

/* Zeroed is closed. */
struct crawl_dir {
    char *path, *store, *seed_hosts;
    struct endpoint endpoint;
    int crawl_lock, redis_lock;
    pid_t redis; /* if this process started it */
    bool is_new; /* it held no crawl when it was claimed */
};

/* `name` is the crawl's, or NULL. It touches no file. */
bool crawl_dir_init(struct crawl_dir *dir, const char *path, const char *name, struct error *err);

/* Stops its Redis, which saves first if folder_redis_keep_saving() was called. */
void crawl_dir_clear(struct crawl_dir *dir);

/* For trawl crawl: makes the folder, and refuses it if another crawl runs there. */
bool crawl_dir_claim(struct crawl_dir *dir, struct error *err);

/* Removes an earlier crawl from a claimed folder. Other files stay. */
void crawl_dir_empty(const struct crawl_dir *dir);

/* Whether the disk under the folder has no room left. */
bool crawl_dir_is_full(const struct crawl_dir *dir);

/* The first appends one of the folder's small files, if it exists. The second replaces it, or
 * removes it if `text` is absent. */
void crawl_dir_read(const struct crawl_dir *dir, const char *name, struct buf *text);
bool crawl_dir_write(const struct crawl_dir *dir, const char *name, struct str text,
                     struct error *err);

/* Starts Redis in a claimed folder, unless it runs, and opens `control` on it. */
bool crawl_dir_connect(struct crawl_dir *dir, struct control *control, struct error *err);

/* For other commands: opens `control` on the running crawl's Redis, or else on one started for
 * the occasion, which `dir->redis` then shows. */
bool crawl_dir_visit(struct crawl_dir *dir, struct control *control, struct error *err);
