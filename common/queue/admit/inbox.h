/* A fetcher's watch on the inbox. Whatever is pushed there is admitted, or goes to the dead
 * list. */
#pragma once

#include "common/queue/admit/skimmer.h"
#include "common/queue/fleet/worker.h"

/* Set `worker` and zero the other members. The watch is then idle. */
struct inbox {
    struct worker *worker;
    bool active;  /* a call is under way */
    bool is_full; /* it is idle because the frontier is full */
    bool has_complained;

    /* Private. */
    struct skimmer skimmer;
    int64_t head, end; /* the positions between which the inbox last had entries */
    bool is_blocked;   /* its first entry could not be taken */
};

/* Starts an idle watch. It goes idle again when it can take nothing, or when the service drains. */
void inbox_resume(struct inbox *inbox);

/* Makes the watch idle, after its worker was lost. */
void inbox_reset(struct inbox *inbox);
