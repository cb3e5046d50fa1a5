#include "cli/serve/blocking_calls.h"

#include <sys/queue.h>

#include "common/core/base/mem.h"

enum {
    MOST_WAITING = 256
};

struct blocking_call {
    TAILQ_ENTRY(blocking_call) link;
    struct blocking_calls *calls;
    struct exchange *exchange; /* NULL once the caller is gone */
    const struct blocking_call_kind *kind;
    char *argument;

    enum blocking_call_end end;
    bool lacks_redis;
    struct buf answer;
    struct error err;
};

struct blocking_calls {
    uv_loop_t *loop;
    const struct endpoint *endpoint;
    const char *store_location;
    int64_t deadline_ms;

    TAILQ_HEAD(, blocking_call) waiting;
    size_t waiting_count;
    bool is_closing;

    /* While a call is running, its thread owns `control` and the call's results. */
    struct blocking_call *running;
    uv_work_t work;
    struct control control;
};

enum blocking_call_end blocking_call_add_json(struct buf *answer, json_t *json)
{
    if (!json) {
        return BLOCKING_CALL_FAILED;
    }
    char *text = mem_check(json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(9)));
    buf_printf(answer, "%s\n", text);
    free(text);
    json_decref(json);
    return BLOCKING_CALL_DONE;
}

static void perform(struct blocking_calls *calls, struct blocking_call *call)
{
    struct control *control = &calls->control;
    bool needs_redis = !call->kind->only_reads_store;
    if (needs_redis && !control_is_connected(control)) {
        control_close(control);
        call->lacks_redis = !control_open(control, calls->endpoint, false, &call->err);
    }
    if (!call->lacks_redis) {
        struct blocking_call_input input = {control, calls->store_location, call->argument};
        call->end = call->kind->run(&input, &call->answer, &call->err);
        call->lacks_redis =
            needs_redis && call->end == BLOCKING_CALL_FAILED && !control_is_connected(control);
    }
}

static void on_work(uv_work_t *work)
{
    struct blocking_calls *calls = work->data;
    perform(calls, calls->running);
}

static void free_call(struct blocking_call *call)
{
    buf_clear(&call->answer);
    free(call->argument);
    free(call);
}

static void answer(struct blocking_call *call)
{
    struct exchange *exchange = call->exchange;
    exchange_add_header(exchange, "Cache-Control", "no-store");
    if (call->lacks_redis) {
        exchange_fail_unavailable(exchange, call->err.text);
    } else if (call->end == BLOCKING_CALL_DONE) {
        exchange_answer(exchange, MHD_HTTP_OK, call->kind->content_type, &call->answer);
    } else if (call->end == BLOCKING_CALL_FAILED) {
        exchange_fail(exchange, MHD_HTTP_BAD_REQUEST, "invalid_request", call->err.text);
    } else if (call->end == BLOCKING_CALL_NOT_FOUND) {
        exchange_fail(exchange, MHD_HTTP_NOT_FOUND, "not_found", call->err.text);
    } else if (call->answer.len) {
        exchange_answer_json(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, &call->answer);
    } else {
        error_wrap(&call->err, "the store cannot be read");
        exchange_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "store_unavailable", call->err.text);
    }
}

static void start_next(struct blocking_calls *calls);

static void on_worked(uv_work_t *work, int status)
{
    struct blocking_calls *calls = work->data;
    (void)status;
    if (calls->running->exchange) {
        answer(calls->running);
    }
    free_call(calls->running);
    calls->running = NULL;
    if (calls->is_closing) {
        blocking_calls_close(calls);
    } else {
        start_next(calls);
    }
}

static void stop_waiting(struct blocking_call *call)
{
    TAILQ_REMOVE(&call->calls->waiting, call, link);
    call->calls->waiting_count--;
}

static void start_next(struct blocking_calls *calls)
{
    if (!calls->running && calls->waiting_count) {
        calls->running = TAILQ_FIRST(&calls->waiting);
        stop_waiting(calls->running);
        uv_queue_work(calls->loop, &calls->work, on_work, on_worked);
    }
}

static void on_gone(void *context)
{
    struct blocking_call *call = context;
    call->exchange = NULL;
    if (call != call->calls->running) {
        stop_waiting(call);
        free_call(call);
    }
}

struct blocking_calls *blocking_calls_open(uv_loop_t *loop, const struct endpoint *endpoint,
                                           const char *store_location, int64_t deadline_ms)
{
    struct blocking_calls *calls = mem_new(sizeof *calls);
    *calls = (struct blocking_calls){.loop = loop,
                                     .endpoint = endpoint,
                                     .store_location = store_location,
                                     .deadline_ms = deadline_ms,
                                     .work.data = calls};
    TAILQ_INIT(&calls->waiting);
    return calls;
}

void blocking_calls_add(struct blocking_calls *calls, struct exchange *exchange,
                        const struct blocking_call_kind *kind, struct str argument)
{
    if (calls->waiting_count == MOST_WAITING) {
        exchange_fail_unavailable(exchange, "too many requests are waiting for Redis or the store");
        return;
    }
    struct blocking_call *call = mem_new(sizeof *call);
    *call = (struct blocking_call){.calls = calls,
                                   .exchange = exchange,
                                   .kind = kind,
                                   .argument = mem_printf("%.*s", STR_ARG(argument))};
    TAILQ_INSERT_TAIL(&calls->waiting, call, link);
    calls->waiting_count++;
    exchange_defer(exchange, calls->deadline_ms, on_gone, call);
    start_next(calls);
}

void blocking_calls_close(struct blocking_calls *calls)
{
    calls->is_closing = true;
    if (!calls->running) {
        control_close(&calls->control);
        free(calls);
    }
}
