/* A request that a page makes, as a job for the fetchers; and its record, as the browser's answer.
 * Pure. */
#pragma once

#include "common/core/job/stage_job.h"
#include "common/core/settings/settings.h"

enum {
    RESOURCE_QUOTED_BYTES = 200 /* of its URL, in a message */
};

enum resource_kind {
    RESOURCE_UNWANTED, /* an image, a font, a ping or the like, which adds no text */
    RESOURCE_DOCUMENT,
    RESOURCE_SCRIPT,
    RESOURCE_STYLE,
    RESOURCE_DATA,
};

/* `params` are those of an event Fetch.requestPaused, here and below. */
enum resource_kind resource_kind_of(struct str params);

/* Fills an empty job. One that the fleet may share has the key of its answer as `meta`. Fails if
 * the request is not valid as a job, as when its body is too large. */
bool resource_make_job(struct job *job, const struct job *page, const struct settings *settings,
                       struct str params, struct error *err);

/* Gives a request that must not be sent twice a key, so that its answer is kept. `occasion` is the
 * same only when the same fetch of the page is rendered again, and has come to the same step. */
void resource_keep_answer(struct job *job, uint64_t occasion);

/* A digest that two requests share if the second may have the answer of the first. */
uint64_t resource_digest(const struct job *job);

enum resource_harm {
    RESOURCE_HARMLESS,
    RESOURCE_DOUBTFUL, /* many a sound page has such a request, as for a tracker that is gone */
    RESOURCE_BARRED,   /* data of the page's own site that robots.txt or the like forbids */
    RESOURCE_DENIED,   /* data of the page's own site that takes a login, or that GraphQL fails */
    RESOURCE_FATAL,
    RESOURCE_FATAL_FOR_NOW, /* the server may be back when the page is rendered again */
};

/* What the request's record means for its page. Unless it is harmless, `detail` says why. */
enum resource_harm resource_judge(const struct job *job, enum resource_kind kind,
                                  const struct url *page, const struct record *record,
                                  struct error *detail);

/* Whether the request is a GET for what the page's URL names, as /api/products/7 is for /p/7. */
bool resource_asks_for_subject(const struct job *job, const struct url *page);

/* Each appends the members of a Fetch.fulfillRequest but for its id. The first returns false, and
 * appends nothing, if there was no whole answer. */
bool resource_write_answer(const struct job *job, const struct record *record, struct buf *out);
void resource_write_document(struct str head, struct str html, struct buf *out);
