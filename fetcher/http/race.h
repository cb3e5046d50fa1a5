/* Connects to whichever of a host's addresses answers first (RFC 8305, section 5).
 *
 * libcurl 7.88 tries the addresses of one family in turn. It gives each half of the time that is
 * left, and waits that long even after a refusal. */
#pragma once

#include <uv.h>

#include "common/core/base/str.h"

struct race;

/* Gets a connected socket, which it then owns, or else a negated errno. `address` is the winner, or
 * the last to fail. The race has been freed by then. */
typedef void race_end_fn(void *context, int fd, struct str address);

/* `addresses` is a list as resolver.h describes it, in the order to try, and must outlive the race.
 * The last is tried well within `time_ms`, but it is for the caller to give up. on_end() is never
 * called from within this function. */
struct race *race_start(uv_loop_t *loop, struct str addresses, uint16_t port, int64_t time_ms,
                        race_end_fn *on_end, void *context);

/* Ends a race without calling on_end(). */
void race_cancel(struct race *race);
