/* A job on its way through the crawl: what was asked for, and what has happened to it so far. */
#pragma once

#include "common/core/job/record.h"
#include "common/core/job/spec.h"
#include "common/core/url/url.h"

enum {
    JOB_MAX_HOPS = 10
};

/* A stored format. */
enum job_flag {
    JOB_FOLLOW = 1,       /* descends from a job that asked for links to be followed */
    JOB_LEAF = 2,         /* out of scope: its links are not followed */
    JOB_SITEMAP = 4,      /* named as a sitemap */
    JOB_CROSS_ORIGIN = 8, /* redirected to another origin, so without credentials and `hosts` */
    JOB_BECAME_GET = 16,  /* redirected into a GET without a body */
    JOB_RESENT = 32,      /* has had its one free retry, for a dead connection or a lost capture */
    JOB_PROBE = 64,       /* asks for a robots.txt on the crawl's behalf */
    JOB_LOGIN = 128,      /* the `login` setting's, or a hop of that */
    JOB_LIST_ROUND = 256, /* follows no links only because its round is a list */
    JOB_HAD_FIELDS = 512, /* when it was last fetched */
    JOB_PARTIAL_ROUND =
        1024, /* its round takes only some pages, so perhaps not where it redirects to */
    JOB_UNNAMED_ROOT = 2048, /* its root is in an origin that a redirect chose, and no seed named */
    JOB_OTHER_COOKIES = 4096,    /* its last attempt had other cookies than the crawl would send */
    JOB_FREE_RETRIES = 15 << 13, /* four bits that count the retries that HTTP/2 has cost it */
    JOB_MISSED = 1 << 17,        /* it has failed unsent, because its host was down */
    JOB_WITNESS = 1 << 18,       /* asks for its page only to learn whether the origin is up */
    JOB_ONLY_PAGES = 1 << 19,    /* a `next` led to it from a job whose links are not followed */
    JOB_LOGIN_PAGE = 1 << 20, /* with JOB_LOGIN: it asks for the form, which has yet to be sent */
    JOB_CHECK = 1 << 21,      /* asks for its page only for a parser to judge a wall by */
    JOB_RELOGGED = 1 << 22,   /* it was turned away, and the crawl has logged in again since */
    JOB_DOUBTED = 1 << 23,    /* its last answer was dropped, since it may have been a wall's */
    JOB_HAD_TEXT_DIGEST = 1 << 24, /* when it was last fetched */
    JOB_IN_SITEMAP = 1 << 25,      /* a sitemap lists it, so it is never taken for a trap */
    JOB_SIDE_PAGE = 1 << 26,    /* its link may be to a variant of a page without noindex, or to an
                                 * action on one; once it is parsed, it has noindex itself too */
    JOB_RESOURCE = 1 << 27,     /* a page asks for it in a renderer; it gets no row */
    JOB_WAS_RENDERED = 1 << 28, /* when it was last fetched */
    JOB_RENDER_UNIT = 1 << 29,
    JOB_RENDER = 3 * JOB_RENDER_UNIT, /* one more than the `render` of its seed's job; or 0 */
    JOB_ANY_PROBE = JOB_PROBE | JOB_WITNESS,
};

/* One more flag, for which an enum has no room. The job's first URL matches `download`, and has
 * redirected to a place that may be another in the next round, as a signed URL is. */
#define JOB_DOWNLOAD (INT64_C(1) << 31)

/* It owns its strings, which are NULL where they do not apply. */
struct job {
    struct url url; /* of this hop, without userinfo */
    char *parent;
    char *root;            /* the folder URL that scope is measured from */
    char *given;           /* the JSON that was pushed; `spec` is read from it */
    char *chain;           /* JSON array of the URLs that redirected here */
    char *cookies;         /* the jar of its own chain, as lines of a cookies.txt; see identity.h */
    char *timeline;        /* JSON array of this hop's attempts */
    char *kind;            /* of its link, if that may lead into a trap; see link_kind.h */
    char *etag, *modified; /* of the stored answer, which makes the request conditional */
    int64_t depth, attempts, flags;
    int64_t series; /* grows along pages that only lead to the next like them */
    int64_t after;  /* a digest of the values of the page whose `next` has counted up to it; or 0 */
    int64_t look;   /* of its page, if that was good when it was last fetched; see refresh/look.h */
    char *target;   /* JSON of the `url`, `etag`, `modified` and `look` of the row at the end of its
                     * redirects, if that row is its own */
    int64_t push_id; /* tells pushed jobs apart */
    struct spec spec;
};

void job_init(struct job *job);
void job_clear(struct job *job);

/* Makes a seed of what was pushed: a URL, or a JSON object. `crawl_name` decides which keys
 * reply_to may name, and `position` in the inbox makes the push_id. On failure `job` still holds
 * what an answer needs. */
bool job_from_push(struct job *job, struct str text, const char *crawl_name, int64_t position,
                   struct error *err);

/* Takes over `json`, which may be NULL, as what the job asks for. */
bool job_set_given(struct job *job, char *json, struct error *err);

/* Makes `hop` the job that follows `job`'s redirect with `status` to `target`. */
void job_redirect(struct job *hop, const struct job *job, const struct url *target, int64_t status);

/* Takes the job back to before its first redirect. */
void job_restart(struct job *job);

/* Makes the folder of the job's own URL its root. */
void job_take_root(struct job *job);

/* The root that a job has unless it names another: the top folder of the origin of `url`. */
struct str job_usual_root(const struct url *url);

/* Appends the members of the job's JSON form; the second leaves out url, parent, root and depth,
 * flags and series. Reading sets those that it finds, and is false if any is unusable. */
void job_write(const struct job *job, struct buf *out);
void job_write_extras(const struct job *job, struct buf *out);
bool job_read(struct job *job, struct str json);

const char *job_method(const struct job *job);
int64_t job_priority(const struct job *job);
bool job_has_login_in_url(const struct job *job);
char *job_login_in_url(const struct job *job); /* "USER:PASSWORD" for free(), or NULL */
bool job_follows_links(const struct job *job, bool crawl_follows);
bool job_is_get(const struct job *job);
bool job_is_idempotent(const struct job *job);
bool job_uses_hosts(const struct job *job);
bool job_may_be_sitemap(const struct job *job);
bool job_status_redirects(int64_t status);

/* Whether it has its own ideas on retries, and so does not wait for those of its origin's probe. */
bool job_skips_probe_wait(const struct job *job);

/* Whether the hops of its redirects have rows of their own, which a round reaches only through it.
 */
bool job_owns_hops(const struct job *job);

size_t job_hops(const struct job *job);
bool job_chain_has(const struct job *job, const struct url *url);

/* The URL at which the job's chain of redirects began. */
void job_first_url(const struct job *job, struct url *first);

/* The URL that its next attempt requests, which `hosts` may put on another machine. */
void job_target(const struct job *job, struct url *target);

/* Whether it is fetched even if its URL has been seen. */
bool job_bypasses_seen(const struct job *job);
