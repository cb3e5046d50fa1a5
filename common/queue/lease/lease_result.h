/* How a lease ends, and what its request showed of the site. */
#pragma once

#include "common/redis/command.h"

/* What a request shows of whether its origin is up. lua/lib/outage/outage.lua has the numbers too.
 */
enum lease_sign {
    SIGN_NONE,
    SIGN_ANSWERED,     /* the site itself has answered */
    SIGN_WITNESS,      /* and with a page that can be asked for again, to learn if it still does */
    SIGN_FAILED_AGAIN, /* the page has failed before, while the site was up */
    SIGN_FAILED,       /* which may be the page's fault, or the whole site's */
    SIGN_UNREACHED,    /* the same, with no answer or only a gateway's */
};

struct lease_result {
    enum lease_sign sign;
    int64_t lease_id, crash_risk; /* the lease's */
    int64_t run_id;               /* likewise */
    int64_t at_us;                /* when it ended; the leaser sets this */
    bool failed;                  /* in a way that suggests that the site is strained */
    int64_t first_byte_us;        /* from the request to a good answer; else 0 */
    bool tried;                   /* the site may have noticed */
    int64_t strikes;              /* signs that the origin is down; -1 if it proved to be up */
    int64_t backoff_ms;           /* for which the whole site is to be left alone */
    bool escalating;              /* the back-off doubles if it follows another */
    bool asked;                   /* the back-off is a Retry-After */
    int64_t response_us;          /* 0 if there was no answer */
    bool sent, reused;            /* a request went out; on a kept-alive connection */
    int64_t bytes;                /* of the answer's head and body */
};

void lease_result_add(struct command *args, const struct lease_result *lease_result);
