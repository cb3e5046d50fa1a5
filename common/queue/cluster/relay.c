#include "common/queue/cluster/relay.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/io/log.h"
#include "common/queue/cluster/shard.h"

enum {
    PATIENCE_MS = 10000,
    RECONNECT_MS = 250,
    SLEEP_MS = 5000, /* renewing the wait shows that the connection is alive */
    FIRST_REFUSED_MS = 50,
    LAST_REFUSED_MS = 1000,
};

enum {
    OUTBOX_SHARDS,
    OUTBOX_LISTS,
    OUTBOX_COUNT
};

struct outbox {
    struct relay *relay;
    const redisReply *batches;
    int64_t arrived; /* all messages up to this number are known to have arrived */
    bool is_refused;
};

struct relay {
    uv_timer_t timer;
    const struct endpoint *endpoint;
    char *prefix, *wake_key;
    struct client *client;
    redisReply *collected;
    struct outbox outboxes[OUTBOX_COUNT];
    size_t under_way;
    bool is_second_wave, has_ended;
    int64_t goal; /* without a wake_key, the last message to deliver */
    int64_t refused_ms;
    struct error trouble, last_warning;
};

static void collect(struct relay *relay);
static void send_wave(struct relay *relay);

static void call(struct relay *relay, struct call call, call_reply_fn *on_reply)
{
    call.on_reply = on_reply;
    call.context = call.context ? call.context : relay;
    client_call(relay->client, call);
}

static void warn_once(struct relay *relay, struct str text)
{
    if (!str_is(str_head(text, sizeof relay->last_warning.text - 1), relay->last_warning.text)) {
        error_set(&relay->last_warning, "%.*s", STR_ARG(text));
        log_warn("%s", relay->last_warning.text);
    }
}

static void await_wake(struct relay *relay, int64_t most_ms, call_reply_fn *on_reply)
{
    struct call blocking = {.block_ms = most_ms};
    char *seconds = mem_printf("%.3f", (double)most_ms / 1000);
    command_add(&blocking.args, STR("BLPOP"));
    command_add_text(&blocking.args, relay->wake_key);
    command_add_text(&blocking.args, seconds);
    call(relay, blocking, on_reply);
    free(seconds);
}

static void on_slept(void *context, redisReply **reply)
{
    if (reply_count(*reply)) {
        collect(context);
    } else {
        await_wake(context, SLEEP_MS, on_slept);
    }
}

static void on_waited(void *context, redisReply **reply)
{
    (void)reply;
    collect(context);
}

static void on_time(uv_timer_t *timer)
{
    collect(timer->data);
}

static void on_delivered(void *context, redisReply **reply)
{
    struct outbox *outbox = context;
    struct relay *relay = outbox->relay;
    const redisReply *warnings = arrival_reply_read(*reply).warnings;
    int64_t taken = arrival_reply_read(*reply).last; /* 0 also while its slot migrates */
    if (taken >= 0) {
        outbox->arrived = MIN(outbox->arrived, taken);
        outbox->is_refused = true;
    }
    for (size_t i = 0; i < reply_count(warnings); i++) {
        warn_once(relay, reply_str(reply_at(warnings, i)));
    }
    if (--relay->under_way == 0) {
        send_wave(relay);
    }
}

/* The source removes what has arrived, so the destination waits for its replica to have it too.
 * Replies do not wait: each has a list of its own, and would need a wait of its own. */
static void deliver(struct outbox *outbox, const struct batch_reply *batch, const char *prefix)
{
    bool is_reply = batch->list.len && batch->most < 0;
    struct call delivery = {.script = batch->list.len ? &SCRIPT_LIST_APPEND : &SCRIPT_MESSAGE_APPLY,
                            .prefix = prefix,
                            .tolerated = "TRYAGAIN",
                            .replica_wait_ms = is_reply ? 0 : SHARD_REPLICA_WAIT_MS,
                            .context = outbox};
    if (batch->list.len) {
        ARGS_ADD(&delivery.args, list_append, .from = batch->from, .list = batch->list,
                 .most = batch->most, .ttl_ms = batch->ttl_ms);
    } else {
        ARGS_ADD(&delivery.args, message_apply, .from = batch->from);
    }
    for (size_t i = 0; i < reply_count(batch->messages); i++) {
        command_add_reply(&delivery.args, reply_at(batch->messages, i));
    }
    outbox->relay->under_way++;
    call(outbox->relay, delivery, on_delivered);
}

static void send_to_shards(struct relay *relay, bool to_hub)
{
    struct outbox *outbox = &relay->outboxes[OUTBOX_SHARDS];
    size_t shards = (size_t)outbox_read_reply_read(relay->collected).shards;
    for (size_t i = 0; i < reply_count(outbox->batches); i++) {
        struct batch_reply batch = batch_reply_read(reply_at(outbox->batches, i));
        if ((batch.shard == SHARD_HUB) == to_hub) {
            deliver(outbox, &batch,
                    shard_prefix(relay->endpoint, (size_t)batch.shard, shards).text);
        }
    }
}

static void send_to_lists(struct relay *relay)
{
    struct outbox *outbox = &relay->outboxes[OUTBOX_LISTS];
    for (size_t i = 0; i < reply_count(outbox->batches); i++) {
        struct batch_reply batch = batch_reply_read(reply_at(outbox->batches, i));
        char *prefix = shard_prefix_beside(relay->endpoint->name, batch.list);
        deliver(outbox, &batch, prefix);
        free(prefix);
    }
}

/* Messages to the hub and to users go after those to other shards. So when the hub hears that a
 * login has ended, every shard has its cookies. */
static void send_wave(struct relay *relay)
{
    if (!relay->is_second_wave) {
        relay->is_second_wave = true;
        send_to_shards(relay, true);
        send_to_lists(relay);
    }
    if (relay->under_way > 0) {
        return;
    }
    const struct outbox *to_shards = &relay->outboxes[OUTBOX_SHARDS];
    const struct outbox *to_lists = &relay->outboxes[OUTBOX_LISTS];
    if (!to_shards->is_refused && (to_shards->arrived || !to_lists->is_refused)) {
        relay->refused_ms = to_lists->is_refused ? relay->refused_ms : 0;
        collect(relay);
        return;
    }
    relay->refused_ms = MIN(MAX(2 * relay->refused_ms, FIRST_REFUSED_MS), LAST_REFUSED_MS);
    if (relay->wake_key) {
        await_wake(relay, relay->refused_ms, on_waited);
    } else {
        uv_timer_start(&relay->timer, on_time, (uint64_t)relay->refused_ms, 0);
    }
}

static bool has_reached_goal(struct relay *relay, const struct outbox_read_reply *read)
{
    relay->goal = relay->goal ? relay->goal : read->newest;
    return read->newest == 0 || read->last_arrived >= relay->goal;
}

static void on_collected(void *context, redisReply **reply)
{
    struct relay *relay = context;
    struct outbox_read_reply read = outbox_read_reply_read(*reply);
    freeReplyObject(relay->collected);
    relay->collected = *reply;
    *reply = NULL;
    relay->trouble = (struct error){""};
    relay->outboxes[OUTBOX_SHARDS] =
        (struct outbox){relay, read.to_shards, read.last_to_shards, false};
    relay->outboxes[OUTBOX_LISTS] =
        (struct outbox){relay, read.to_lists, read.last_to_lists, false};
    if (!relay->wake_key && has_reached_goal(relay, &read)) {
        relay->has_ended = true;
    } else if (!read.last_to_shards && !read.last_to_lists) {
        relay->refused_ms = 0;
        await_wake(relay, SLEEP_MS, on_slept);
    } else {
        relay->is_second_wave = false;
        send_to_shards(relay, false);
        if (relay->under_way == 0) {
            send_wave(relay);
        }
    }
}

/* A lost connection is not logged here, because the daemon's workers log it. */
static void on_lost(void *context, const struct error *why, enum client_loss loss)
{
    struct relay *relay = context;
    relay->trouble = *why;
    error_wrap(&relay->trouble, "cannot pass work between shards");
    if (loss == CLIENT_REFUSED && relay->wake_key) {
        warn_once(relay, str_of(relay->trouble.text));
    }
    client_close(relay->client);
    relay->client = NULL;
    relay->under_way = 0;
    memset(relay->outboxes, 0, sizeof relay->outboxes);
    uv_timer_start(&relay->timer, on_time, RECONNECT_MS, 0);
}

/* The read waits for the source's replica. If a message were delivered before the replica had it, a
 * failover would post it again under a new number. */
static void collect(struct relay *relay)
{
    struct call collecting = {.script = &SCRIPT_OUTBOX_READ,
                              .replica_wait_ms = SHARD_REPLICA_WAIT_MS};
    if (!relay->client) {
        relay->client = client_open(relay->timer.loop, &relay->endpoint->redis, relay->prefix,
                                    PATIENCE_MS, on_lost, relay);
    }
    ARGS_ADD(&collecting.args, outbox_read,
             .arrived_at_shards = relay->outboxes[OUTBOX_SHARDS].arrived,
             .arrived_at_lists = relay->outboxes[OUTBOX_LISTS].arrived,
             .list_is_full = relay->outboxes[OUTBOX_LISTS].is_refused);
    call(relay, collecting, on_collected);
}

struct relay *relay_open(uv_loop_t *loop, const struct endpoint *endpoint, const char *prefix,
                         struct str wake_key)
{
    struct relay *relay = mem_new(sizeof *relay);
    *relay = (struct relay){
        .endpoint = endpoint, .prefix = mem_strdup(prefix), .wake_key = str_dup(wake_key)};
    uv_timer_init(loop, &relay->timer);
    relay->timer.data = relay;
    collect(relay);
    return relay;
}

static void on_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void relay_close(struct relay *relay)
{
    if (relay) {
        client_close(relay->client);
        freeReplyObject(relay->collected);
        free(relay->prefix);
        free(relay->wake_key);
        uv_close((uv_handle_t *)&relay->timer, on_closed);
    }
}

bool relay_has_ended(const struct relay *relay)
{
    return relay->has_ended;
}

const char *relay_trouble(const struct relay *relay)
{
    return relay->trouble.text;
}
