#include "common/redis/sentinel.h"

#include "common/core/base/mem.h"
#include "common/redis/stream.h"

enum {
    PATIENCE_MS = 2000,
    RETRY_MS = 500,
    RECHECK_MS = 30000, /* a sentinel that has gone silent would announce nothing */
};

struct sentinel {
    uv_timer_t timer;
    const struct redis_url *url;
    struct sentinel_hooks hooks;
    struct stream *stream;
    struct server server;
    struct buf questions;
    bool is_logging_in, has_master;
    size_t failures;
};

static void on_time(uv_timer_t *timer);

static void hang_up(struct sentinel *sentinel)
{
    if (sentinel->stream) {
        stream_close(sentinel->stream);
        sentinel->stream = NULL;
    }
}

/* Once the master is known, work goes on there even with no sentinel in reach. */
static void on_stream_lost(void *context, const char *why)
{
    struct sentinel *sentinel = context;
    struct error err;
    error_set(&err, "the sentinel %s:%s: %s", sentinel->server.host, sentinel->server.port, why);
    hang_up(sentinel);
    server_list_note_failure(sentinel->url->servers, &sentinel->server);
    bool tried_all = ++sentinel->failures >= server_list_count(sentinel->url->servers);
    if (tried_all && !sentinel->has_master) {
        sentinel->hooks.on_failed(sentinel->hooks.context, err.text);
    } else {
        uv_timer_start(&sentinel->timer, on_time, tried_all ? RETRY_MS : 0, 0);
    }
}

static void name_master(struct sentinel *sentinel, struct str host, struct str port)
{
    struct server master;
    if (!server_set(&master, host, port)) {
        struct error err;
        error_set(&err, "it knows no master called %s; give the name that it monitors",
                  sentinel->url->master);
        on_stream_lost(sentinel, err.text);
        return;
    }
    sentinel->has_master = true;
    sentinel->failures = 0;
    uv_timer_start(&sentinel->timer, on_time, RECHECK_MS, 0);
    stream_expect(sentinel->stream, 0);
    sentinel->hooks.on_master(sentinel->hooks.context, &master);
}

/* The sentinel that leads a failover is the last to announce the switch, as
 * "<name> <old host> <old port> <host> <port>". It announces the promotion at once, as
 * "slave <label> <host> <port> @ <name> ...". */
static void read_event(struct sentinel *sentinel, bool is_switch, struct str text)
{
    struct str words[6];
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        words[i] = str_cut(&text, ' ');
    }
    if (str_is(words[is_switch ? 0 : 5], sentinel->url->master)) {
        name_master(sentinel, words[2 + is_switch], words[3 + is_switch]);
    }
}

static void on_stream_reply(void *context, redisReply *reply)
{
    struct sentinel *sentinel = context;
    struct str first = reply_str(reply_at(reply, 0));
    if (sentinel->is_logging_in) {
        /* Many sentinels ask for no password. One that does refuses the next question. */
        sentinel->is_logging_in = false;
    } else if (reply_is_error(reply, "NOAUTH")) {
        on_stream_lost(sentinel,
                       "it refuses the password; end --redis with ?sentinel-password=...");
    } else if (reply_is_error(reply, "")) {
        on_stream_lost(sentinel, reply->str);
    } else if (reply_count(reply) != 3) {
        name_master(sentinel, first, reply_str(reply_at(reply, 1)));
    } else if (str_is(first, "message")) {
        read_event(sentinel, str_is(reply_str(reply_at(reply, 1)), "+switch-master"),
                   reply_str(reply_at(reply, 2)));
    }
    freeReplyObject(reply);
}

static void on_stream_open(void *context)
{
    struct sentinel *sentinel = context;
    struct str questions = buf_str(&sentinel->questions);
    stream_send(sentinel->stream, &questions, 1);
}

static const struct credentials *login_of(const struct redis_url *url)
{
    return url->sentinel_login.password ? &url->sentinel_login : &url->login;
}

static void on_time(uv_timer_t *timer)
{
    struct sentinel *sentinel = timer->data;
    hang_up(sentinel);
    sentinel->server = server_list_pick(sentinel->url->servers);
    sentinel->is_logging_in = login_of(sentinel->url)->password != NULL;
    sentinel->stream = stream_open(
        timer->loop, sentinel->url, &sentinel->server,
        (struct stream_hooks){on_stream_open, on_stream_reply, on_stream_lost, sentinel});
    stream_expect(sentinel->stream, PATIENCE_MS);
}

struct sentinel *sentinel_open(uv_loop_t *loop, const struct redis_url *url,
                               struct sentinel_hooks hooks)
{
    struct sentinel *sentinel = mem_new(sizeof *sentinel);
    const struct credentials *login = login_of(url);
    *sentinel = (struct sentinel){.url = url, .hooks = hooks};
    if (login->password) {
        command_seal_words(&sentinel->questions, "AUTH", login->user, login->password);
    }
    command_seal_words(&sentinel->questions, "SENTINEL", "get-master-addr-by-name", url->master);
    command_seal_words(&sentinel->questions, "SUBSCRIBE", "+switch-master", "+promoted-slave");
    uv_timer_init(loop, &sentinel->timer);
    sentinel->timer.data = sentinel;
    uv_timer_start(&sentinel->timer, on_time, 0, 0);
    return sentinel;
}

static void on_closed(uv_handle_t *timer)
{
    struct sentinel *sentinel = timer->data;
    buf_clear(&sentinel->questions);
    free(sentinel);
}

void sentinel_close(struct sentinel *sentinel)
{
    if (sentinel) {
        hang_up(sentinel);
        uv_close((uv_handle_t *)&sentinel->timer, on_closed);
    }
}
