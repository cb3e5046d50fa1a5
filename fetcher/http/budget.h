/* The cap on the memory that responses take in one fetcher: responses under way, plus finished
 * results that Redis does not have yet. At the cap, responses pause until there is room. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

enum {
    BUDGET_BYTES = 256 << 20,
    BUDGET_NEVER_PAUSED_BYTES = 64 * 1024 /* a smaller response goes on even at the cap */
};

/* One response's share of the budget. Zeroed is ready. */
struct budget_share {
    size_t bytes;          /* of the body so far */
    uint64_t paused_at_ns; /* 0 unless it is paused now */
    int64_t paused_ms;     /* the total of the pauses that have ended */
    TAILQ_ENTRY(budget_share) link;
};

struct budget {
    size_t unsent_bytes; /* of finished results; the owner sets it */

    /* Private. */
    size_t arriving_bytes;
    struct budget_share *exempt; /* goes on past the cap, so that one response always finishes */
    TAILQ_HEAD(, budget_share) paused;
};

void budget_init(struct budget *budget);

/* Returns whether `share` may take more bytes now. If not, the response counts as paused until
 * budget_resume_next() returns it. */
bool budget_admit(struct budget *budget, struct budget_share *share);

void budget_add(struct budget *budget, struct budget_share *share, size_t bytes);

/* Gives back all that `share` has taken, whether it is paused or not. */
void budget_release(struct budget *budget, struct budget_share *share);

/* Ends the oldest pause and returns its response, or returns NULL if none may go on yet. */
struct budget_share *budget_resume_next(struct budget *budget);
