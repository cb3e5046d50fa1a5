/* The cap on the memory that responses take in one fetcher: downloads under way, plus finished
 * results that Redis does not have yet. At the cap, downloads pause until there is room. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

enum {
    BUDGET_BYTES = 256 << 20,
    BUDGET_NEVER_PAUSED_BYTES = 64 * 1024 /* a smaller download goes on even at the cap */
};

/* One response's share of the budget. Zeroed is ready. */
struct download {
    size_t bytes;          /* of the body so far */
    uint64_t paused_at_ns; /* 0 unless it is paused now */
    int64_t paused_ms;     /* the total of the pauses that have ended */
    TAILQ_ENTRY(download) link;
};

struct budget {
    size_t unsent_bytes; /* of finished results; the owner sets it */

    /* Private. */
    size_t download_bytes;
    struct download *exempt; /* goes on past the cap, so that one download always finishes */
    TAILQ_HEAD(, download) paused;
};

void budget_init(struct budget *budget);

/* Returns whether `download` may take more bytes now. If not, the download counts as paused until
 * budget_resume_next() returns it. */
bool budget_admit(struct budget *budget, struct download *download);

void budget_add(struct budget *budget, struct download *download, size_t bytes);

/* Gives back all that `download` has taken, whether it is paused or not. */
void budget_release(struct budget *budget, struct download *download);

/* Ends the oldest pause and returns its download, or returns NULL if none may go on yet. */
struct download *budget_resume_next(struct budget *budget);
