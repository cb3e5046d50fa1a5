#include "cli/serve/routes/inspection.h"

#include "cli/report/put_off.h"
#include "cli/report/result_list.h"
#include "cli/report/why.h"
#include "cli/serve/blocking_calls.h"
#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"

enum {
    MOST_SEARCH_BYTES = 4096
};

/* Redis alone can say a good deal, so its part of the answer goes with the store's error. */
static enum blocking_call_end answer_without_store(const struct blocking_call_input *input,
                                                   struct error *trouble, struct buf *answer,
                                                   struct error *err)
{
    json_t *why = why_read(input->control, NULL, input->argument, err);
    if (!why) {
        return BLOCKING_CALL_FAILED;
    }
    error_wrap(trouble, "the store cannot be read");
    json_object_set_new(why, "error", json_string("store_unavailable"));
    json_object_set_new(why, "error_detail", text_to_json(str_of(trouble->text)));
    blocking_call_add_json(answer, why);
    return BLOCKING_CALL_STORE_FAILED;
}

static enum blocking_call_end run_why(const struct blocking_call_input *input, struct buf *answer,
                                      struct error *err)
{
    if (!input->store_location) {
        return blocking_call_add_json(answer, why_read(input->control, NULL, input->argument, err));
    }
    struct error trouble;
    struct store *store = store_open(input->store_location, STORE_READ, &trouble);
    json_t *why = store ? why_read(input->control, store, input->argument, &trouble) : NULL;
    store_close(store);
    return why ? blocking_call_add_json(answer, why)
               : answer_without_store(input, &trouble, answer, err);
}

typedef enum blocking_call_end read_fn(struct store *store, struct str argument, struct buf *answer,
                                       struct error *err);

static enum blocking_call_end read_store(const struct blocking_call_input *input, read_fn *read,
                                         struct buf *answer, struct error *err)
{
    if (!input->store_location) {
        error_set(err, "this server has no store; start trawl serve with --store");
        return BLOCKING_CALL_NOT_FOUND;
    }
    struct store *store = store_open(input->store_location, STORE_READ, err);
    enum blocking_call_end end =
        store ? read(store, str_of(input->argument), answer, err) : BLOCKING_CALL_STORE_FAILED;
    store_close(store);
    if (end != BLOCKING_CALL_DONE) {
        buf_clear(answer);
    }
    return end;
}

/* `argument` is what on_results() has made of the query. */
static enum blocking_call_end read_results(struct store *store, struct str argument,
                                           struct buf *answer, struct error *err)
{
    struct results_query query = {.condition =
                                      results_find_condition(str_cut(&argument, ' '), err)};
    query.before = json_text_int(str_cut(&argument, ' '));
    query.searches_text = str_is(str_cut(&argument, ' '), "text");
    query.search = argument;
    return result_list_read(store, query, answer, err) ? BLOCKING_CALL_DONE
                                                       : BLOCKING_CALL_STORE_FAILED;
}

static enum blocking_call_end read_result(struct store *store, struct str number,
                                          struct buf *answer, struct error *err)
{
    if (!result_list_read_page(store, json_text_int(number), answer, err)) {
        return BLOCKING_CALL_STORE_FAILED;
    }
    error_set(err, "the store has no row %.*s", STR_ARG(number));
    return answer->len ? BLOCKING_CALL_DONE : BLOCKING_CALL_NOT_FOUND;
}

static enum blocking_call_end read_deferred(struct store *store, struct str unused,
                                            struct buf *answer, struct error *err)
{
    json_t *deferred = put_off_read(store, err);
    (void)unused;
    return deferred ? blocking_call_add_json(answer, deferred) : BLOCKING_CALL_STORE_FAILED;
}

static enum blocking_call_end run_results(const struct blocking_call_input *input,
                                          struct buf *answer, struct error *err)
{
    return read_store(input, read_results, answer, err);
}

static enum blocking_call_end run_result(const struct blocking_call_input *input,
                                         struct buf *answer, struct error *err)
{
    return read_store(input, read_result, answer, err);
}

static enum blocking_call_end run_deferred(const struct blocking_call_input *input,
                                           struct buf *answer, struct error *err)
{
    return read_store(input, read_deferred, answer, err);
}

static void refuse(struct exchange *exchange, const char *detail)
{
    exchange_fail(exchange, MHD_HTTP_BAD_REQUEST, "invalid_request", detail);
}

static bool is_row_number(struct str text)
{
    int64_t number;
    return str_to_int(text, &number) && number > 0;
}

static void on_why(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_why, BLOCKING_CALL_JSON, false};
    struct str subject = str_trim(exchange_query(exchange, "subject"));
    if (subject.len) {
        blocking_calls_add(calls, exchange, &kind, subject);
    } else {
        refuse(exchange, "name a URL or a host, as in /why?subject=example.org");
    }
}

static void on_results(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_results, BLOCKING_CALL_JSON, true};
    struct str search = str_trim(exchange_query(exchange, "search"));
    struct str before = exchange_query(exchange, "before");
    struct str within = exchange_query(exchange, "in");
    struct str show = exchange_query(exchange, "show");
    struct error err;
    show = show.len ? show : STR("all");
    if (!results_find_condition(show, &err)) {
        refuse(exchange, err.text);
    } else if (before.len && !is_row_number(before)) {
        refuse(exchange, "before must be the next of an earlier answer");
    } else if (within.len && !str_is(within, "text")) {
        refuse(exchange, "in can only be text");
    } else if (search.len > MOST_SEARCH_BYTES || (search.len && !text_is_utf8(search))) {
        refuse(exchange, "search must be UTF-8 of at most 4 KB");
    } else {
        char *argument = mem_printf("%.*s %.*s %.*s %.*s", STR_ARG(show), STR_ARG(before),
                                    STR_ARG(within), STR_ARG(search));
        blocking_calls_add(calls, exchange, &kind, str_of(argument));
        free(argument);
    }
}

static void on_result(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_result, BLOCKING_CALL_JSON, true};
    struct str number = exchange_query(exchange, "row");
    if (is_row_number(number)) {
        blocking_calls_add(calls, exchange, &kind, number);
    } else {
        refuse(exchange, "name a row of /results, as in /result?row=1");
    }
}

static void on_deferred(void *calls, struct exchange *exchange)
{
    static const struct blocking_call_kind kind = {run_deferred, BLOCKING_CALL_JSON, true};
    blocking_calls_add(calls, exchange, &kind, STR_NONE);
}

const struct route INSPECTION_ROUTES[] = {
    {"GET", "/why", 0, on_why, ROUTE_PROTECTED},
    {"GET", "/results", 0, on_results, ROUTE_PRIVATE},
    {"GET", "/result", 0, on_result, ROUTE_PRIVATE},
    {"GET", "/deferred", 0, on_deferred, ROUTE_PRIVATE},
    {0},
};
