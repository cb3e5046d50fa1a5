/* Controls the persistence of the Redis that a crawl's folder has to itself.
 *
 * That Redis takes snapshots, which cost little. But going back to one would send a POST again, so
 * scripts lease no such job until the append-only file is on; see lua/lib/politeness/lease.lua. */
#pragma once

#include "common/queue/control/control.h"

/* Writes a snapshot now. */
bool folder_redis_save(struct control *control, struct error *err);

/* Has Redis write a snapshot every few seconds from now on, and one as it ends. */
bool folder_redis_keep_saving(struct control *control, struct error *err);

/* Turns the append-only file on if a job waits for it. */
bool folder_redis_tend(struct control *control, struct error *err);

/* Turns the append-only file off and writes a snapshot. The caller may then remove that file. */
bool folder_redis_fold_aof(struct control *control, struct error *err);

/* Returns false if Redis refuses, because it cannot write its last snapshot. */
bool folder_redis_shut_down(struct control *control);
