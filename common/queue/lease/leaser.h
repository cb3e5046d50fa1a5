/* A fetcher's side of one shard's frontier. What it has to report is gathered, and goes to Redis in
 * one call for each turn of the loop; the reply brings the next leases. In between it sleeps until
 * a site is due or an admission wakes it. */
#pragma once

#include "common/core/job/stage_job.h"
#include "common/core/policy/window.h"
#include "common/io/log.h"
#include "common/queue/admit/inbox.h"
#include "common/queue/lease/deliveries.h"
#include "common/queue/lease/jar.h"

/* Valid during the hook that is given it. */
struct lease {
    int64_t lease_id, crash_risk;
    int64_t run_id;      /* is the same for leases that differ only in their entries */
    int64_t start_in_ms; /* its request must not start sooner */
    struct str site, entry;
    struct str cause, detail; /* if there is a cause, the job is to be ended by it, unsent */
    struct str robots_digest; /* the digest of the origin's robots.txt; empty if it has none */
    struct str cookies;       /* lines of a cookies.txt */
    struct str address;       /* whose limit it has taken; empty if none was known */
    bool checks_address;      /* it must not connect to any other address */
    bool reports_write;       /* a limit waits for leaser_note_writing() */
};

struct leaser_hooks {
    void (*on_lease)(void *context, const struct lease *lease);
    void (*on_turn)(void *context); /* a turn has ended */
    void *context;
};

/* The totals of a fetcher's leasers, which they keep up to date. */
struct leaser_shared {
    struct service *service;
    int64_t capacity;    /* the fetcher's connections */
    int64_t outstanding; /* leases that have not ended */
    int64_t promised;    /* room that was given to turns which are under way */
    int64_t crash_risk;
    size_t unsent_bytes; /* of captures that Redis does not have yet */
    struct log_quota quota;
};

/* How many more leases the fetcher could take. */
int64_t leaser_shared_room(const struct leaser_shared *shared);

struct leaser {
    /* To read. */
    struct leaser_shared *shared;

    /* Private. */
    struct worker *worker;
    struct leaser_hooks hooks;
    struct inbox inbox;
    uv_timer_t timer;
    struct command steps;
    int64_t *writing; /* the ids of leases whose requests are being written */
    size_t writing_count, writing_capacity;
    redisReply *unconfirmed; /* the reply to a turn whose leases the group has yet to confirm */
    struct deliveries deliveries;
    int64_t outstanding, promised, crash_risk; /* its part of the shared totals */
    int64_t backlog_room, clock_offset_ms;
    bool wants_turn;
    bool has_news;     /* it wants a turn, but can wait for one that is being gathered */
    bool is_gathering; /* its timer is about to bring a turn */
    bool wants_room;   /* it wants a turn only if it can lease */
    bool in_turn, listening;
};

void leaser_init(struct leaser *leaser, struct leaser_shared *shared, struct worker *worker,
                 struct leaser_hooks hooks);
void leaser_clear(struct leaser *leaser);

/* Whether the leaser could use a turn now. */
bool leaser_is_eager(const struct leaser *leaser);

/* Lets an eager leaser take a turn, in which it may lease up to `room` jobs. */
void leaser_offer_turn(struct leaser *leaser, int64_t room);

/* For the worker's hooks of the same names. */
void leaser_on_tick(struct leaser *leaser);
void leaser_on_lost(struct leaser *leaser);

/* Whether every lease has ended and Redis knows it. */
bool leaser_is_idle(const struct leaser *leaser);

/* Redis's time, in milliseconds since 1970. */
int64_t leaser_now_ms(const struct leaser *leaser);

/* Returns the next turn's steps, for the caller to add one of lua/scripts/fetch/fetcher_turn.lua.
 */
struct command *leaser_steps(struct leaser *leaser);

/* The first announces a request that is written in this turn of the loop. The second, for the
 * turn's end, reports those as written. */
void leaser_note_writing(struct leaser *leaser, const struct lease_result *lease_result);
void leaser_report_writes(struct leaser *leaser);

/* Each lease ends in one of these four ways. The first hands the job to the parsers and takes
 * `capture`; the second returns it to the frontier; the third is for probes. The fourth gives the
 * lease back unused, because its host has another address. */
void leaser_deliver(struct leaser *leaser, const struct lease_result *lease_result,
                    struct stage_job *stage_job, struct buf *capture);
void leaser_requeue(struct leaser *leaser, const struct lease_result *lease_result,
                    const struct job *job, int64_t wait_ms);
void leaser_release(struct leaser *leaser, const struct lease_result *lease_result);
void leaser_readdress(struct leaser *leaser, const struct lease_result *lease_result,
                      struct str address);

/* What a probe found out about the origin of `url`: its robots.txt, that a page answers, or that
 * the probe failed. A `cause` of NULL means that it could not be sent. */
void leaser_origin_answers(struct leaser *leaser, const struct url *url);
void leaser_origin_up(struct leaser *leaser, const struct url *url, struct str robots_text,
                      int64_t crawl_delay_ms);
void leaser_origin_failing(struct leaser *leaser, const struct url *url, const char *cause,
                           const char *detail, bool for_good);

/* Has the origin probed again, because Redis has lost its robots.txt. */
void leaser_origin_forget(struct leaser *leaser, const struct url *url);

/* The caller keeps it until on_text() is called or the worker is lost. */
struct leaser_lookup {
    void (*on_text)(void *context, struct str text);
    void *context;
};

/* Gets the text of the robots.txt that has this digest, which is absent if Redis has lost it. */
void leaser_get_robots(struct leaser *leaser, struct str digest, struct leaser_lookup *lookup);

/* Gets the lines that the jar called `jar` has for `host`. A lease brings only the crawl's. */
void leaser_get_cookies(struct leaser *leaser, const char *jar, struct str host,
                        struct leaser_lookup *lookup);

void leaser_cookie(struct leaser *leaser, const struct jar_change *change);

/* Says that a request has used the cookies of that domain and path. `jar` is NULL for the crawl's.
 */
void leaser_cookies_used(struct leaser *leaser, const char *jar, struct str domain,
                         struct str path);

/* Tells Redis when the window with this text is open. */
void leaser_window(struct leaser *leaser, const char *text, const struct window_week *week);
