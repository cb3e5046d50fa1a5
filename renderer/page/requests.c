#include "renderer/page/requests.h"

#include <sys/param.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/io/service.h"

enum {
    MOST_REQUESTS = 1000,
    MOST_BYTES = 128 << 20,
    MOST_REPEATS = 200
};

struct page_request {
    LIST_ENTRY(page_request) link;
    struct requests *requests;
    struct job job;
    enum resource_kind kind;
    uint64_t digest;
    int64_t elapsed_ms; /* that it has added to `data_ms` */
    void *handle;       /* the source's, until it has answered */
    struct buf waiting; /* the browser's ids of it as JSON, one a line */
    struct buf answer;  /* see resource_write_answer(); empty if it has failed */
};

static void request_free(struct page_request *request)
{
    job_clear(&request->job);
    buf_clear(&request->waiting);
    buf_clear(&request->answer);
    free(request);
}

static void answer_browser(const struct page_request *request, struct str id)
{
    struct buf params = {0};
    if (!request->answer.len) {
        tab_refuse(request->requests->tab, id);
        return;
    }
    buf_add(&params, buf_str(&request->answer));
    json_text_put(&params, "requestId", id);
    buf_add_char(&params, '}');
    tab_call_browser(request->requests->tab, "Fetch.fulfillRequest", buf_str(&params), NULL);
    buf_clear(&params);
}

static void note_once(struct error *note, const struct error *detail)
{
    if (!*note->text) {
        *note = *detail;
    }
}

static void note_data(struct requests *requests, const struct job *job, int64_t status)
{
    bool is_subject = resource_asks_for_subject(job, &requests->page->url);
    requests->has_data |= status == 200;
    requests->has_subject |= is_subject && status == 200;
    if (is_subject && (status == 404 || status == 410)) {
        requests->absent_status = status;
    }
}

static void read_record(struct page_request *request, struct str json)
{
    struct requests *requests = request->requests;
    struct record record = {0};
    struct error detail;
    record_read(&record, json);
    enum resource_harm harm =
        resource_judge(&request->job, request->kind, &requests->page->url, &record, &detail);
    requests->may_pass |= harm == RESOURCE_FATAL_FOR_NOW;
    requests->is_denied |= harm == RESOURCE_DENIED;
    if ((harm == RESOURCE_BARRED || harm == RESOURCE_DENIED) && requests->withheld++ == 0) {
        requests->doubt = detail;
    } else if (harm != RESOURCE_HARMLESS) {
        note_once(harm < RESOURCE_FATAL ? &requests->doubt : &requests->failure, &detail);
    }
    if (request->kind == RESOURCE_DATA) { /* Requests that overlap count once. */
        request->elapsed_ms = MIN(record_get_int(&record, RECORD_ELAPSED_MS),
                                  service_now_ms() - requests->answered_ms);
        requests->data_ms += request->elapsed_ms;
        requests->answered_ms = service_now_ms();
        note_data(requests, &request->job, record_get_int(&record, RECORD_STATUS));
    }
    buf_add_char(&request->answer, '{');
    if (!resource_write_answer(&request->job, &record, &request->answer)) {
        buf_clear(&request->answer);
    }
    requests->bytes += request->answer.len;
    record_clear(&record);
}

void page_request_answer(struct page_request *request, struct str record)
{
    struct requests *requests = request->requests;
    request->handle = NULL;
    requests->open--;
    requests->is_lost |= !record.ptr;
    read_record(request, record);
    for (struct str rest = buf_str(&request->waiting); rest.len;) {
        answer_browser(request, str_cut(&rest, '\n'));
    }
    if (requests->bytes > MOST_BYTES) {
        note_once(&requests->failure, &(struct error){"its requests bring more than 128 MB"});
    }
    requests->on_answer(requests);
}

static struct page_request *find(const struct requests *requests, uint64_t digest)
{
    struct page_request *request = LIST_FIRST(&requests->all);
    while (request && request->digest != digest) {
        request = LIST_NEXT(request, link);
    }
    return request;
}

/* Returns the request that `made` repeats, or `made` itself once the source has it. */
static struct page_request *ask_once(struct requests *requests, struct page_request *made)
{
    made->digest = resource_digest(&made->job);
    struct page_request *earlier = find(requests, made->digest);
    if (earlier) {
        request_free(made);
        requests->repeats++;
        return earlier;
    }
    LIST_INSERT_HEAD(&requests->all, made, link);
    if (requests->made == MOST_REQUESTS) {
        note_once(&requests->failure, &(struct error){"it makes more than 1000 requests"});
        return made;
    }
    requests->made++;
    requests->open++;
    if (!job_is_idempotent(&made->job)) {
        requests->has_unsafe = true;
        resource_keep_answer(&made->job, requests->occasion);
    }
    made->handle =
        requests->source.ask(requests->source.context, &made->job, requests->settings, made);
    return made;
}

void requests_take(struct requests *requests, struct str params)
{
    struct str id = json_text_get(params, "requestId");
    struct page_request *request = mem_new(sizeof *request);
    struct error err = {""};
    *request = (struct page_request){.requests = requests, .kind = resource_kind_of(params)};
    job_init(&request->job);
    if (request->kind == RESOURCE_UNWANTED ||
        !resource_make_job(&request->job, requests->page, requests->settings, params, &err)) {
        if (*err.text) {
            error_wrap(&err, "its request for %.*s cannot be made",
                       STR_ARG(str_head(url_href(&request->job.url), RESOURCE_QUOTED_BYTES)));
            note_once(&requests->doubt, &err);
        }
        tab_refuse(requests->tab, id);
        request_free(request);
        return;
    }
    request = ask_once(requests, request);
    if (request->handle) {
        buf_add(&request->waiting, id);
        buf_add_char(&request->waiting, '\n');
    } else {
        answer_browser(request, id);
    }
}

void requests_forget_answers(struct requests *requests)
{
    for (struct page_request *next, *each = LIST_FIRST(&requests->all); each; each = next) {
        next = LIST_NEXT(each, link);
        if (!each->handle) {
            LIST_REMOVE(each, link);
            request_free(each);
        }
    }
    requests->repeats = 0;
    requests->occasion++;
}

bool requests_go_round(const struct requests *requests)
{
    return requests->repeats > MOST_REPEATS;
}

bool requests_poll_slowly(const struct requests *requests, struct str params, int64_t most_ms)
{
    struct str request = json_text_get(params, "request");
    char *href = requests->data_ms < most_ms ? NULL : json_text_dup(json_text_get(request, "url"));
    if (!href) {
        return false;
    }
    struct str place = str_head(str_of(href), str_find(str_of(href), '?'));
    const struct page_request *each;
    int64_t sum_ms = 0;
    LIST_FOREACH (each, &requests->all, link) {
        const struct url *url = &each->job.url;
        sum_ms += str_equal(str_head(url_href(url), url->path_end), place) ? each->elapsed_ms : 0;
    }
    free(href);
    return sum_ms >= most_ms;
}

bool requests_are_nearly_spent(const struct requests *requests)
{
    return requests->made > (size_t)MOST_REQUESTS / 10 * 9 ||
           requests->bytes > (size_t)MOST_BYTES / 4 * 3;
}

void requests_clear(struct requests *requests)
{
    struct page_request *each;
    LIST_FOREACH (each, &requests->all, link) {
        if (each->handle) {
            requests->source.abandon(each->handle);
            each->handle = NULL;
        }
    }
    requests_forget_answers(requests);
    *requests = (struct requests){0};
}
