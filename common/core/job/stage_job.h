/* A job and its record on the way from one stage to the next, as JSON. The bytes that were
 * exchanged travel beside it as a capture: one raw value that holds the request's head, the
 * response's head, the body as the server sent it, and any DOM that a renderer has made of that. */
#pragma once

#include "common/core/job/job.h"

/* What a reply holds, whatever `keep` says. */
#define STAGE_JOB_REPLY_KEYS                                                                       \
    (RECORD_BIT(RECORD_HEADERS) | RECORD_BIT(RECORD_BODY) | RECORD_BIT(RECORD_BODY_BASE64) |       \
     RECORD_BIT(RECORD_TIMELINE))

struct stage_job {
    int64_t lease_id; /* its number in the ledgers */
    bool continued;   /* it redirected, and the next hop was admitted */
    struct job job;
    struct record record;

    char *capture; /* names the capture; NULL if there was no response */
    int64_t capture_bytes, request_bytes, head_bytes;
    bool is_cut;            /* the server had more of the body to send */
    int64_t crawl_delay_ms; /* of its origin */
    bool is_sitemap;        /* as the parser found; not handed on */
    bool is_complete;       /* it has the fields that `require` names */
    char *address;          /* that answered */
    char *sitemaps;         /* JSON array of those that the origin's robots.txt names, or NULL */
    char *files;            /* the folder in which its body lies as a draft (draft.h), or NULL */
    struct str file_body;   /* as much of that body as a parser has read; borrowed, not handed on */
    struct buf links;       /* for the store to remember, as found_link_add() makes them */

    /* What a renderer has made of the page. Its strings are owned, or NULL. */
    struct stage_job_rendering {
        int64_t dom_bytes;
        int64_t absent_status; /* the 404 or 410 with which the site has denied having the page's
                                  subject */
        bool has_data;         /* some request for data has been answered well */
        char *failure;         /* why there is no DOM */
        char *doubt;     /* a request that failed, which matters if the DOM has next to no text */
        char *location;  /* where a script has sent the reader */
        bool is_partial; /* clicking or scrolling would have brought still more */
        bool lacks_data; /* the doubt is about data of the page's own site */
        bool is_denied;  /* some of that data takes a login */
    } rendering;

    /* What the parser's rules found. Borrowed, and handed on only in the refresh state. */
    struct stage_job_values {
        struct str keys; /* see refresh/item.h */
        struct str unreadable;
        int64_t level; /* see refresh/look.h; 0 if no rule applies */
        bool has_lost_items;
        /* A stored format. What has cut the page, other than a limit that the operator lowered. */
        enum stage_job_cut {
            CUT_BY_NOTHING,
            CUT_BY_MAX_BODY,
            CUT_BY_FIXED_LIMIT
        } cut_by;
    } values;
};

struct capture {
    struct str request, head, sent_body;
    struct str dom;  /* in UTF-8; empty unless the page was rendered */
    struct str body; /* the DOM if the record is `rendered`, and else the sent body */
    bool is_dom;
    bool is_file; /* `body` is that of a saved file, and is empty unless the parser has read it */
};

void stage_job_init(struct stage_job *stage_job);
void stage_job_clear(struct stage_job *stage_job);

void stage_job_rendering_clear(struct stage_job_rendering *rendering);
void stage_job_fail_rendering(struct stage_job *stage_job, const char *failure);

/* Whether it has been through a browser, with success or without. */
bool stage_job_has_rendering(const struct stage_job *stage_job);

/* Appends the JSON, a stored format (see stage_job_migrate.h). */
void stage_job_write(const struct stage_job *stage_job, struct buf *out);

/* Fills an empty stage job from any version, ignoring unknown keys. lease_id is set even if the
 * rest is unusable. */
bool stage_job_read(struct stage_job *stage_job, struct str json, struct error *err);

/* Divides the job's capture into its parts, which are all absent if `bytes` is. */
struct capture stage_job_capture(const struct stage_job *stage_job, struct str bytes);

/* Starts the job's record with what is known without its answer. */
void stage_job_begin_record(const struct job *job, int64_t round, struct record *record);

/* Ends the record as `outcome`, with an error. */
void stage_job_fail(struct stage_job *stage_job, const char *outcome, const char *error,
                    const char *detail);

/* Makes it a job whose file is not to be kept. */
void stage_job_drop_file(struct stage_job *stage_job);

/* The same, and fails it as missing. `what` is as "a parser cannot read", and `cause` an errno. */
void stage_job_lose_file(struct stage_job *stage_job, const char *what, int cause);

/* Appends an entry for NAME:dead. `given` is what was pushed, or absent to take it from `job`.
 * Unless the job was invalid, the entry holds all that a retry needs. */
void stage_job_write_dead(const struct job *job, struct str given, const struct record *record,
                          struct buf *out);
