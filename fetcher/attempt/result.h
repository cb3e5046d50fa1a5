/* The result of one attempt: the response or the error, and when each step happened. */
#pragma once

#include <curl/curl.h>

#include "common/core/job/stage_job.h"
#include "common/core/settings/settings.h"

enum moment {
    AT_RESOLVED,
    AT_CONNECTED,
    AT_TLS,
    AT_WRITTEN,
    AT_FIRST_BYTE,
    AT_COMPLETED,
    MOMENTS,
};

struct result {
    const char *error; /* as a record's `error` names it; NULL if a response came */
    struct error detail;
    bool is_final;    /* another attempt at the same host would meet the same error */
    bool is_free;     /* another attempt starts from a better place, so this one does not count */
    bool misses_file; /* the error leaves the crawl incomplete */

    bool tried;       /* a connection was opened or reused, so the site may have noticed */
    bool sent;        /* the request may have reached the site */
    bool reused;      /* the request went over a kept-alive connection */
    bool stale;       /* that kept-alive connection died before any answer */
    bool unprocessed; /* the server said that it has not processed the request, and never will */
    bool falls_back;  /* HTTP/2 failed, and this client's next request to the origin is HTTP/1.1 */

    int64_t status;     /* 0 if none came */
    struct buf capture; /* as stage_job.h describes it; empty after an error */
    size_t request_bytes, head_bytes;
    int64_t body_limit;
    bool truncated;
    int64_t streamed_bytes; /* of the body, that went to a file */
    struct result_file {
        const char *folder, *name, *sha256; /* borrowed; NULL unless a whole file was saved */
        int64_t bytes;
    } file;
    char address[48];
    int64_t at_us[MOMENTS];     /* since the attempt began; -1 for a step that did not happen */
    bool set_cookies;           /* the response has a Set-Cookie header */
    struct curl_slist *cookies; /* if so, and the request keeps cookies: its jar afterwards */
};

/* `error` is NULL, or the error of an attempt that ends unsent. It must outlive the result. */
void result_init(struct result *result, const char *error, struct str detail);
void result_clear(struct result *result);

/* Sets the error in place of any other, and drops the capture. */
void result_fail(struct result *result, const char *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Leaves only the heads in the capture, and gives the memory back. */
void result_drop_body(struct result *result);

bool result_has_error(const struct result *result, const char *error);

/* Whether a response with this status is a failed attempt rather than the job's final answer. */
bool result_status_is_failure(int64_t status);

/* Whether the status says that the whole server behind a gateway is down, and not just one page. */
bool result_status_is_gateway_failure(int64_t status);

struct capture result_capture(const struct result *result);

/* Where the response redirects to, as it says it; absent if it is no redirect. */
struct str result_location(const struct result *result);

/* Makes the record of the job that this attempt ended, with the keys that a fetcher knows. `error`
 * and `detail` are NULL if the job was fetched. */
void result_make_record(const struct result *result, struct stage_job *stage_job, int64_t round,
                        int64_t now_ms, const char *error, const char *detail);
