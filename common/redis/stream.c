#include "common/redis/stream.h"

#include <fcntl.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/core/base/mem.h"

enum {
    READ_BYTES = 256 * 1024,
    UNIX_SEND_BYTES = 4 << 20,
    KEEPALIVE_S = 30
};

struct stream {
    struct stream_hooks hooks;
    uv_timer_t watch;
    union {
        uv_stream_t any;
        uv_tcp_t tcp;
        uv_pipe_t pipe;
    } socket;
    uv_getaddrinfo_t lookup;
    uv_connect_t connect;
    struct addrinfo *addresses, *next_address;
    redisReader *reader;
    int64_t patience_ms;
    struct tls *tls;      /* or NULL */
    struct error failure; /* that is yet to be reported */
    int references;       /* handles and requests that still point here */
    bool has_socket, is_open, closed;
    char input[];
};

/* Bytes that are being written, and their memory if the stream owns it. */
struct sending {
    uv_write_t request;
    struct buf owned;
};

static void connect_next(struct stream *stream);

static void release(struct stream *stream)
{
    if (--stream->references == 0) {
        uv_freeaddrinfo(stream->addresses);
        redisReaderFree(stream->reader);
        tls_free(stream->tls);
        free(stream);
    }
}

static void on_handle_closed(uv_handle_t *handle)
{
    release(handle->data);
}

static void on_watch(uv_timer_t *timer)
{
    struct stream *stream = timer->data;
    stream->hooks.on_lost(stream->hooks.context,
                          *stream->failure.text ? stream->failure.text : "it does not answer");
}

static void fail_with(struct stream *stream, const char *why)
{
    if (!stream->closed && !*stream->failure.text) {
        error_set(&stream->failure, "%s", why);
        uv_timer_start(&stream->watch, on_watch, 0, 0);
    }
}

static void fail(struct stream *stream, int code)
{
    fail_with(stream, code == UV_EOF ? "it closed the connection" : uv_strerror(code));
}

static void on_written(uv_write_t *request, int status)
{
    struct sending *sending = CONTAINER_OF(request, struct sending, request);
    if (status < 0) {
        fail(request->handle->data, status);
    }
    buf_clear(&sending->owned);
    free(sending);
}

/* Takes `owned`, in which the parts may lie. Writing at once saves libuv a change to its poll. */
static void write_out(struct stream *stream, const struct str *parts, size_t count,
                      struct buf owned)
{
    uv_buf_t *rooms = mem_resize(NULL, count, sizeof *rooms);
    for (size_t i = 0; i < count; i++) {
        rooms[i] = (uv_buf_t){.base = (char *)parts[i].ptr, .len = parts[i].len};
    }
    int status = uv_try_write(&stream->socket.any, rooms, (unsigned)count);
    size_t first = 0;
    size_t written = status > 0 ? (size_t)status : 0;
    while (first < count && written >= rooms[first].len) {
        written -= rooms[first++].len;
    }
    if (first == count) {
        buf_clear(&owned);
    } else {
        struct sending *sending = mem_new(sizeof *sending);
        *sending = (struct sending){.request.handle = &stream->socket.any, .owned = owned};
        rooms[first] = (uv_buf_t){rooms[first].base + written, rooms[first].len - written};
        status = uv_write(&sending->request, &stream->socket.any, rooms + first,
                          (unsigned)(count - first), on_written);
        if (status < 0) {
            on_written(&sending->request, status);
        }
    }
    free(rooms);
}

static void write_cipher(struct stream *stream, struct buf cipher)
{
    if (cipher.len) {
        write_out(stream, &(struct str){cipher.ptr, cipher.len}, 1, cipher);
    }
}

void stream_send(struct stream *stream, const struct str *parts, size_t count)
{
    struct buf cipher = {0};
    if (!stream->tls) {
        write_out(stream, parts, count, cipher);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        tls_send(stream->tls, parts[i], &cipher);
    }
    write_cipher(stream, cipher);
}

void stream_expect(struct stream *stream, int64_t patience_ms)
{
    stream->patience_ms = patience_ms;
    if (*stream->failure.text) {
        return;
    }
    if (patience_ms) {
        uv_timer_start(&stream->watch, on_watch, (uint64_t)patience_ms, 0);
    } else {
        uv_timer_stop(&stream->watch);
    }
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *room)
{
    struct stream *stream = handle->data;
    (void)suggested;
    *room = uv_buf_init(stream->input, READ_BYTES);
}

static void announce(struct stream *stream)
{
    stream->is_open = true;
    stream->hooks.on_open(stream->hooks.context);
}

static void decipher(struct stream *stream, struct str cipher)
{
    struct buf plain = {0};
    struct buf answer = {0};
    struct error err;
    if (!tls_receive(stream->tls, cipher, &plain, &answer, &err)) {
        fail_with(stream, err.text);
    }
    redisReaderFeed(stream->reader, plain.ptr, plain.len);
    buf_clear(&plain);
    write_cipher(stream, answer);
    if (!stream->is_open && tls_is_ready(stream->tls)) {
        announce(stream);
    }
}

static void on_read(uv_stream_t *socket, ssize_t count, const uv_buf_t *room)
{
    struct stream *stream = socket->data;
    if (count < 0) {
        uv_read_stop(socket);
        fail(stream, (int)count);
        return;
    }
    stream_expect(stream, stream->patience_ms);
    if (stream->tls) {
        decipher(stream, (struct str){room->base, (size_t)count});
    } else {
        redisReaderFeed(stream->reader, room->base, (size_t)count);
    }
    for (void *reply = NULL; !stream->closed;) {
        if (redisReaderGetReply(stream->reader, &reply) != REDIS_OK) {
            fail(stream, UV_EPROTO);
            return;
        }
        if (!reply) {
            return;
        }
        stream->hooks.on_reply(stream->hooks.context, reply);
    }
}

static void on_closed_for_next(uv_handle_t *handle)
{
    struct stream *stream = handle->data;
    if (!stream->closed) {
        connect_next(stream);
    }
    release(stream);
}

static void on_connect(uv_connect_t *request, int status)
{
    struct stream *stream = request->handle->data;
    if (stream->closed) {
        return;
    }
    if (status < 0 && stream->next_address) {
        stream->has_socket = false;
        uv_close((uv_handle_t *)&stream->socket, on_closed_for_next);
    } else if (status < 0) {
        fail(stream, status);
    } else {
        /* TCP tunes its buffer, and a Unix socket does not. A batch of pages would need many
         * writes. */
        if (stream->socket.any.type == UV_NAMED_PIPE) {
            uv_send_buffer_size((uv_handle_t *)&stream->socket, &(int){UNIX_SEND_BYTES});
        }
        uv_read_start(&stream->socket.any, on_alloc, on_read);
        if (stream->tls) {
            decipher(stream, STR_NONE);
        } else {
            announce(stream);
        }
    }
}

static void adopt_socket(struct stream *stream)
{
    stream->socket.any.data = stream;
    stream->has_socket = true;
    stream->references++;
}

static void connect_next(struct stream *stream)
{
    const struct addrinfo *address = stream->next_address;
    stream->next_address = address->ai_next;
    uv_tcp_init(stream->watch.loop, &stream->socket.tcp);
    adopt_socket(stream);
    uv_tcp_nodelay(&stream->socket.tcp, true);
    uv_tcp_keepalive(&stream->socket.tcp, true, KEEPALIVE_S);
    int status =
        uv_tcp_connect(&stream->connect, &stream->socket.tcp, address->ai_addr, on_connect);
    if (status < 0) {
        stream->connect.handle = &stream->socket.any;
        on_connect(&stream->connect, status);
    }
}

static void on_lookup(uv_getaddrinfo_t *request, int status, struct addrinfo *addresses)
{
    struct stream *stream = request->data;
    stream->addresses = stream->next_address = addresses;
    if (status < 0) {
        fail(stream, status);
    } else if (!stream->closed) {
        connect_next(stream);
    }
    release(stream);
}

static void connect_unix(struct stream *stream, const char *path)
{
    uv_pipe_init(stream->watch.loop, &stream->socket.pipe, false);
    adopt_socket(stream);
    if (strlen(path) < sizeof((struct sockaddr_un *)NULL)->sun_path) {
        uv_pipe_connect(&stream->connect, &stream->socket.pipe, path, on_connect);
        return;
    }
    /* A crawl's folder may lie deeper than a socket address can spell. */
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0) {
        fail(stream, uv_translate_sys_error(errno));
        return;
    }
    char *alias = mem_printf("/proc/self/fd/%d", fd);
    uv_pipe_connect(&stream->connect, &stream->socket.pipe, alias, on_connect);
    free(alias);
    close(fd);
}

struct stream *stream_open(uv_loop_t *loop, const struct redis_url *url,
                           const struct server *server, struct stream_hooks hooks)
{
    struct stream *stream = mem_resize(NULL, sizeof *stream + READ_BYTES, 1);
    *stream =
        (struct stream){.hooks = hooks, .references = 1, .reader = mem_check(redisReaderCreate())};
    stream->reader->maxbuf = 4 * READ_BYTES;
    uv_timer_init(loop, &stream->watch);
    stream->watch.data = stream->lookup.data = stream;
    if (url->path) {
        connect_unix(stream, url->path);
        return stream;
    }
    stream->tls = url->trust ? tls_new(url->trust, server->host) : NULL;
    int status = uv_getaddrinfo(loop, &stream->lookup, on_lookup, server->host, server->port,
                                &(struct addrinfo){.ai_socktype = SOCK_STREAM});
    if (status < 0) {
        fail(stream, status);
    } else {
        stream->references++;
    }
    return stream;
}

void stream_close(struct stream *stream)
{
    stream->closed = true;
    uv_close((uv_handle_t *)&stream->watch, on_handle_closed);
    if (stream->has_socket) {
        uv_close((uv_handle_t *)&stream->socket, on_handle_closed);
    }
}
