/* Looks ahead through a long inbox, so that a flood of jobs for one host delays no other.
 *
 * It admits the first few jobs of each host that it meets. A host that has more is closed: the rest
 * of its jobs wait for their turn, and so all of a host's jobs are still admitted in order. */
#pragma once

#include "common/core/settings/settings.h"
#include "common/queue/scripts.h"

/* Zeroed, it starts at the head of the inbox. */
struct skimmer {
    int64_t position; /* of the next entry to look at */
    json_t *closed;   /* hosts, as keys */
};

void skimmer_clear(struct skimmer *skimmer);

/* Whether there is more to look at in an inbox whose entries end before `end`. */
bool skimmer_has_work(const struct skimmer *skimmer, int64_t end);

/* A call of skim.lua. */
struct call skimmer_call(const struct skimmer *skimmer);

/* Takes that call's reply. Returns whether any entry is to be admitted, and then sets `admitting`
 * to a call of admit_ahead.lua. If that call admits nothing, the skimmer must be cleared. */
bool skimmer_choose(struct skimmer *skimmer, const struct skim_reply *skim,
                    const struct settings *settings, const char *crawl_name,
                    struct call *admitting);
