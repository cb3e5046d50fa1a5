#include "cli/serve/exchange.h"

#include <sys/socket.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"

enum {
    MOST_POOLED_BYTES = 256 << 20,
    UPLOAD_MS = 60000,
    LINGER_MS = 2000
};

enum phase {
    PHASE_READING,
    PHASE_REFUSED, /* answered while the body was still coming */
    PHASE_HANDLING,
    PHASE_HELD,
    PHASE_ANSWERED,
    PHASE_DESERTED
};

struct exchange {
    struct exchange_pool *pool;
    struct MHD_Connection *connection;
    enum phase phase;
    uv_timer_t timer;
    uv_poll_t *watch; /* while its answer is deferred */

    struct buf body;
    size_t most_bytes;
    exchange_fn *handle;
    void (*on_gone)(void *context);
    void *context; /* of the one, and then of the other */
    int64_t deadline_ms;

    unsigned status;
    struct buf headers; /* as they go on the wire */
    struct MHD_Response *response;
};

static int socket_of(const struct exchange *exchange)
{
    return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

static void drop_body(struct exchange *exchange)
{
    exchange->pool->body_bytes -= exchange->body.len;
    buf_clear(&exchange->body);
}

struct str exchange_body(const struct exchange *exchange)
{
    return buf_str(&exchange->body);
}

struct str exchange_header(const struct exchange *exchange, const char *name)
{
    return str_of(MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name));
}

struct str exchange_query(const struct exchange *exchange, const char *name)
{
    return str_of(MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name));
}

void exchange_add_header(struct exchange *exchange, const char *name, const char *value)
{
    buf_printf(&exchange->headers, "%s: %s\r\n", name, value);
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void move_on(struct exchange *exchange, enum phase phase)
{
    uv_timer_stop(&exchange->timer);
    if (exchange->watch) {
        uv_close((uv_handle_t *)exchange->watch, free_handle);
        exchange->watch = NULL;
    }
    if (exchange->phase == PHASE_HELD) {
        MHD_resume_connection(exchange->connection);
        exchange->pool->on_change(exchange->pool);
    }
    exchange->phase = phase;
}

static void on_lingered(uv_timer_t *timer)
{
    shutdown(socket_of(timer->data), SHUT_RDWR);
}

/* libmicrohttpd cannot answer in the midst of a body, and if it answers before one it closes at
 * once, so that a client that is still sending sees a reset instead. So the answer goes straight
 * to the socket, and what still comes is discarded for a moment. */
static void refuse_body(struct exchange *exchange, unsigned status, struct str body)
{
    struct buf bytes = {0};
    buf_printf(&bytes, "HTTP/1.1 %u %s\r\n%sConnection: close\r\nContent-Length: %zu\r\n\r\n%.*s",
               status, MHD_get_reason_phrase_for(status), buf_text(&exchange->headers), body.len,
               STR_ARG(body));
    send(socket_of(exchange), bytes.ptr, bytes.len, MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(socket_of(exchange), SHUT_WR);
    buf_clear(&bytes);
    move_on(exchange, PHASE_REFUSED);
    uv_timer_start(&exchange->timer, on_lingered, LINGER_MS, 0);
}

static struct MHD_Response *new_response(struct str headers, struct buf *body)
{
    size_t len = body->len;
    struct MHD_Response *response =
        mem_check(MHD_create_response_from_buffer_with_free_callback(len, buf_take(body), free));
    while (headers.len) {
        struct str line = str_cut(&headers, '\n');
        char *name = str_dup(str_cut(&line, ':'));
        char *value = str_dup(str_trim(line));
        MHD_add_response_header(response, name, value);
        free(name);
        free(value);
    }
    return response;
}

static int64_t announced_bytes(const struct exchange *exchange)
{
    struct str length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    int64_t bytes = 0;
    return !length.ptr || str_to_int(str_trim(length), &bytes) ? bytes : INT64_MAX;
}

void exchange_answer(struct exchange *exchange, unsigned status, const char *type, struct buf *body)
{
    exchange_add_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    exchange_add_header(exchange, "X-Content-Type-Options", "nosniff");
    drop_body(exchange);
    if (exchange->phase == PHASE_READING &&
        (announced_bytes(exchange) ||
         exchange_header(exchange, MHD_HTTP_HEADER_TRANSFER_ENCODING).ptr)) {
        refuse_body(exchange, status, buf_str(body));
        buf_clear(body);
        return;
    }
    exchange->status = status;
    exchange->response = new_response(buf_str(&exchange->headers), body);
    move_on(exchange, PHASE_ANSWERED);
}

void exchange_answer_json(struct exchange *exchange, unsigned status, struct buf *body)
{
    buf_add_char(body, '\n');
    exchange_answer(exchange, status, "application/json", body);
}

void exchange_fail(struct exchange *exchange, unsigned status, const char *word, const char *detail)
{
    struct buf body = {0};
    buf_add_char(&body, '{');
    json_text_put_string(&body, "error", str_of(word));
    json_text_put_string(&body, "error_detail", str_of(detail));
    buf_add_char(&body, '}');
    exchange_answer_json(exchange, status, &body);
}

void exchange_fail_unavailable(struct exchange *exchange, const char *detail)
{
    exchange_add_header(exchange, "Retry-After", "1");
    exchange_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable", detail);
}

static void on_deadline(uv_timer_t *timer)
{
    struct exchange *exchange = timer->data;
    struct error why;
    error_set(&why, "the fleet gave no answer within %s; the work may still be done",
              units_duration(exchange->deadline_ms).text);
    exchange->on_gone(exchange->context);
    exchange_fail(exchange, MHD_HTTP_GATEWAY_TIMEOUT, "deadline", why.text);
}

static void on_client_left(uv_poll_t *watch, int status, int events)
{
    struct exchange *exchange = watch->data;
    (void)status;
    (void)events;
    exchange->on_gone(exchange->context);
    move_on(exchange, PHASE_DESERTED);
}

/* libmicrohttpd does not look at a suspended connection, so it would not see the client leave. */
static void watch_client(struct exchange *exchange)
{
    uv_poll_t *watch = mem_new(sizeof *watch);
    if (uv_poll_init_socket(exchange->pool->loop, watch, socket_of(exchange)) < 0) {
        free(watch);
        return;
    }
    watch->data = exchange;
    exchange->watch = watch;
    uv_poll_start(watch, UV_DISCONNECT, on_client_left);
}

void exchange_defer(struct exchange *exchange, int64_t deadline_ms, void (*on_gone)(void *context),
                    void *context)
{
    if (exchange->phase != PHASE_HELD) {
        drop_body(exchange);
        move_on(exchange, PHASE_HELD);
        MHD_suspend_connection(exchange->connection);
        watch_client(exchange);
    }
    exchange->on_gone = on_gone;
    exchange->context = context;
    exchange->deadline_ms = deadline_ms;
    uv_timer_start(&exchange->timer, on_deadline, (uint64_t)deadline_ms, 0);
}

static void on_upload_late(uv_timer_t *timer)
{
    struct error why;
    error_set(&why, "the body did not arrive within %s", units_duration(UPLOAD_MS).text);
    exchange_fail(timer->data, MHD_HTTP_REQUEST_TIMEOUT, "too_slow", why.text);
}

struct exchange *exchange_new(struct exchange_pool *pool, struct MHD_Connection *connection)
{
    struct exchange *exchange = mem_new(sizeof *exchange);
    *exchange = (struct exchange){.pool = pool, .connection = connection};
    pool->count++;
    uv_timer_init(pool->loop, &exchange->timer);
    exchange->timer.data = exchange;
    uv_timer_start(&exchange->timer, on_upload_late, UPLOAD_MS, 0);
    return exchange;
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void exchange_free(struct exchange *exchange)
{
    exchange->pool->count--;
    drop_body(exchange);
    buf_clear(&exchange->headers);
    if (exchange->response) {
        MHD_destroy_response(exchange->response);
    }
    uv_close((uv_handle_t *)&exchange->timer, on_timer_closed);
}

static void fail_too_large(struct exchange *exchange)
{
    struct error why;
    error_set(&why, "the body is over the limit of %zu bytes", exchange->most_bytes);
    exchange_fail(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "too_large", why.text);
}

void exchange_accept(struct exchange *exchange, size_t most_bytes, exchange_fn *handle,
                     void *context)
{
    exchange->most_bytes = most_bytes;
    exchange->handle = handle;
    exchange->context = context;
    if ((uint64_t)announced_bytes(exchange) > most_bytes) {
        fail_too_large(exchange);
    }
}

static void take_piece(struct exchange *exchange, struct str piece)
{
    if (exchange->body.len + piece.len > exchange->most_bytes) {
        fail_too_large(exchange);
    } else if (exchange->pool->body_bytes + piece.len > MOST_POOLED_BYTES) {
        exchange_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable",
                      "too many bodies are arriving at once");
    } else {
        buf_add(&exchange->body, piece);
        exchange->pool->body_bytes += piece.len;
    }
}

enum MHD_Result exchange_advance(struct exchange *exchange, struct str piece)
{
    if (piece.len) {
        if (exchange->phase == PHASE_READING) {
            take_piece(exchange, piece);
        }
        return MHD_YES;
    }
    if (exchange->phase == PHASE_READING) {
        move_on(exchange, PHASE_HANDLING);
        exchange->handle(exchange->context, exchange);
    }
    if (exchange->phase == PHASE_ANSWERED) {
        return MHD_queue_response(exchange->connection, exchange->status, exchange->response);
    }
    return exchange->phase == PHASE_HELD ? MHD_YES : MHD_NO;
}
