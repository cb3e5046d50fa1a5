/* What a crawl lacks that the operator did not ask to leave out. */
#pragma once

#include "common/queue/control/status.h"

/* These append rows of a summary, from what status_to_json() gives: the hosts that are down or were
 * given up; the pages that a limit has cut; and the notice that Redis has lost the crawl. */
void gaps_write_hosts(struct buf *out, const json_t *status);
void gaps_write_partial(struct buf *out, const json_t *status);
void gaps_write_loss(struct buf *out, const json_t *status);

/* Appends to a command what raises the caps that have stopped links or cut pages: flags, or else
 * the words for `trawl config`. */
void gaps_add_raised_cap(struct buf *command, const struct status *status,
                         const struct settings *settings, bool is_flag);

/* Logs the last lines of a crawl that has ended incomplete. `command` gets what is missing, and
 * `where` has the flags by which a command finds the crawl. */
void gaps_log(const struct status *status, const char *command, const char *where);
