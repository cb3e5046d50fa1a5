/* The requests of one page. Each is handed to a source as a job, and its record is the browser's
 * answer. A request that repeats an earlier one gets the same answer, or a page that polls would
 * make dozens while its clock runs ahead. */
#pragma once

#include <sys/queue.h>

#include "renderer/browser/tabs.h"
#include "renderer/page/resource.h"

struct page_request;

/* Whoever makes the requests. `ask` may change the job, and returns a handle for `abandon`. It
 * calls page_request_answer() later, and never from within itself. */
struct request_source {
    void *(*ask)(void *context, struct job *job, const struct settings *settings,
                 struct page_request *request);
    void (*abandon)(void *handle);
    void *context;
};

/* Set the first six, and zero the rest. */
struct requests {
    struct tab *tab;
    const struct job *page;
    uint64_t occasion; /* see resource_keep_answer() */
    const struct settings *settings;
    struct request_source source;
    void (*on_answer)(struct requests *requests); /* it may clear them */

    size_t made, open;          /* requests that the source was given; and has not answered */
    struct error failure;       /* why the page cannot be good; or empty */
    struct error doubt;         /* why it may not be */
    bool may_pass;              /* that failure */
    size_t withheld;            /* requests for its own site's data that were barred or denied */
    bool is_denied;             /* one of those takes a login */
    int64_t data_ms;            /* for which servers have kept it waiting for data */
    bool has_unsafe;            /* one of them must not be sent twice */
    bool has_data, has_subject; /* it has got some data; of what its URL names, too */
    int64_t absent_status;      /* the 404 or 410 to a request for what its URL names; or 0 */
    bool is_lost;               /* the source could not say what became of a request */

    /* Private. */
    LIST_HEAD(, page_request) all;
    size_t bytes, repeats;
    int64_t answered_ms; /* when the last answer for data came */
};

/* Takes a request for anything but a document. `params` are those of Fetch.requestPaused. */
void requests_take(struct requests *requests, struct str params);

/* `record` is JSON with the keys of a reply; absent if the source has lost the request. */
void page_request_answer(struct page_request *request, struct str record);

/* After a click, the same request may have a new answer. */
void requests_forget_answers(struct requests *requests);

/* Whether the page repeats its requests without a pause, so that its clock never runs. */
bool requests_go_round(const struct requests *requests);

/* Whether `params` ask again for a path whose answers have taken `most_ms` so far, as a page does
 * whose server holds each request open until it has news. */
bool requests_poll_slowly(const struct requests *requests, struct str params, int64_t most_ms);

/* Whether the page has used up most of what it may ask for. */
bool requests_are_nearly_spent(const struct requests *requests);

/* Abandons those that are open. */
void requests_clear(struct requests *requests);
