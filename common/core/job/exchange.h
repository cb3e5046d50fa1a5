/* What Redis and the store hand each other in one exchange: jobs that overflow or come back, and
 * links to remember. common/queue/lua/lib/store/exchange.lua describes the protocol.
 *
 * A stored format: an overflowed job is a line "<priority> <a count> <frontier entry>". */
#pragma once

#include "common/core/base/buf.h"

struct exchange_site {
    struct str site;
    struct str lines; /* to store; they may be none */
    int64_t wanted;   /* about how many to give back */

    /* The store sets these. */
    struct buf refill;
    bool has_more;
    int64_t next_priority;
};

/* It borrows its strings, and owns the rest. */
struct exchange {
    struct str prefix; /* with `created`, names the part of the crawl */
    int64_t created;
    int64_t id, last_id; /* any exchange between the two is undone */
    int64_t chunk_size;
    bool has_overflow; /* the store must have had `last_id` */
    bool is_last;      /* every job is done, so no chunk is needed any more */
    struct exchange_site *sites;
    size_t site_count;
    struct buf links; /* as found_link_add() makes them */

    /* If the store sets one of these, it has changed no chunk. */
    bool is_other_store, is_overtaken;
};

void exchange_clear(struct exchange *exchange);

/* Appends the lines to store as a JSON array of chunks, each [site, priority, jobs, lines]. A
 * chunk's jobs have one priority, and keep their order. */
void exchange_write_chunks(const struct exchange *exchange, struct buf *json);

/* The frontier entry in a line. */
struct str exchange_entry(struct str line);
