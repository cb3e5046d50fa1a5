/* What a `trawl recrawl` has left undone of its round, so that the same command finishes that round
 * rather than start the next.
 *
 * A stored format: the file last-round has the members below as a JSON object. */
#pragma once

#include "cli/local/crawl_dir.h"

/* Zeroed, nothing is left undone. */
struct round_note {
    int64_t round;
    int64_t written_ms;
    bool is_undelivered; /* its output has yet to be written */
    bool is_incomplete;  /* it has lost pages to an outage, and no run has tried for them since */
    bool
        is_given_up; /* it was incomplete again at its second try, so the next run starts another */
};

/* Returns a zeroed note unless the folder has one about `round`. */
struct round_note round_note_read(const struct crawl_dir *dir, int64_t round);

/* Whether a command that comes now is the same one run again, and not the next on a schedule. */
bool round_note_is_recent(const struct round_note *note);

/* It sets `written_ms` itself. */
bool round_note_write(const struct crawl_dir *dir, struct round_note note, struct error *err);
