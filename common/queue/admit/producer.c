#include "common/queue/admit/producer.h"

#include <inttypes.h>
#include <search.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "common/core/base/mem.h"
#include "common/io/log.h"
#include "common/queue/admit/admission.h"
#include "common/queue/calls.h"
#include "common/queue/control/control.h"
#include "common/queue/stored_settings.h"

enum {
    PATIENCE_MS = 10000,
    BLOCK_S = 5, /* renewing the wait shows that its connection is alive */
    FIRST_RETRY_MS = 50,
    LAST_RETRY_MS = 2000,
    REPLIES_PER_POP = 32
};

struct producer_order {
    int64_t tag; /* first, so that a pointer to a tag can stand for an order in a search */
    LIST_ENTRY(producer_order) link;
    struct producer *producer;
    struct buf lines;
    struct str unsent;
    size_t queued;
    size_t in_flight; /* jobs in a call, which points here until it is answered */
    bool wants_reply;
    producer_fn *on_result; /* NULL once nobody waits */
    void *context;
};

struct producer {
    const struct endpoint *endpoint;
    struct client *pushing, *popping;
    char *reply_list;
    LIST_HEAD(, producer_order) orders;
    void *orders_by_tag;
    int64_t last_tag;
    uv_timer_t retry;
    int64_t retry_ms;
    bool is_out;
    struct error outage;
};

static int compare_tags(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

void producer_abandon(struct producer_order *order)
{
    order->on_result = NULL;
    if (!order->in_flight) {
        tdelete(order, &order->producer->orders_by_tag, compare_tags);
        LIST_REMOVE(order, link);
        buf_clear(&order->lines);
        free(order);
    }
}

static void conclude(struct producer_order *order, const char *failure, struct str record)
{
    if (order->on_result) {
        order->on_result(order->context, &(struct producer_result){failure, order->queued, record});
    }
    producer_abandon(order);
}

static void push_part(struct producer_order *order);

static void on_pushed(void *context, redisReply **reply)
{
    struct producer_order *order = context;
    bool was_taken = reply_int(*reply);
    order->queued += was_taken ? order->in_flight : 0;
    order->in_flight = 0;
    if (!was_taken) {
        conclude(order, "Redis is near its maxmemory, and takes no jobs for now", STR_NONE);
    } else if (order->on_result && order->unsent.len) {
        push_part(order);
    } else if (order->on_result && order->wants_reply) {
        buf_clear(&order->lines);
    } else if (client_missed_replica(order->producer->pushing)) {
        conclude(order, "no replica has confirmed the jobs, so a failover could lose them",
                 STR_NONE);
    } else {
        conclude(order, NULL, STR_NONE);
    }
}

static void push_part(struct producer_order *order)
{
    char *id = mem_printf("%s#%" PRId64, order->producer->reply_list, order->tag);
    struct call call =
        control_push_call(id, &order->unsent, &order->in_flight, !order->wants_reply);
    call.on_reply = on_pushed;
    call.context = order;
    client_call(order->producer->pushing, call);
    free(id);
}

static struct producer_order *add_order(struct producer *producer, producer_fn *on_result,
                                        void *context)
{
    struct producer_order *order = mem_new(sizeof *order);
    *order = (struct producer_order){.tag = ++producer->last_tag,
                                     .producer = producer,
                                     .on_result = on_result,
                                     .context = context};
    LIST_INSERT_HEAD(&producer->orders, order, link);
    mem_check(tsearch(order, &producer->orders_by_tag, compare_tags));
    return order;
}

static struct producer_order *push(struct producer_order *order, struct buf *lines)
{
    order->lines = *lines;
    order->unsent = buf_str(lines);
    *lines = (struct buf){0};
    push_part(order);
    return order;
}

struct producer_order *producer_push(struct producer *producer, struct buf *lines,
                                     producer_fn *on_result, void *context)
{
    return push(add_order(producer, on_result, context), lines);
}

/* Appends `job` with the reply_to of the next order. user_lists.lua pushes the reply to the list
 * named before the '#', prefixed with the tag. */
static void add_reply_to(const struct producer *producer, struct str job, struct buf *out)
{
    json_t *reply_to = json_sprintf("%s#%" PRId64, producer->reply_list, producer->last_tag + 1);
    spec_write_changed(job, json_pack("{so}", "reply_to", reply_to), out);
}

struct producer_order *producer_ask(struct producer *producer, struct buf *job,
                                    producer_fn *on_result, void *context)
{
    struct buf asking = {0};
    add_reply_to(producer, buf_str(job), &asking);
    buf_clear(job);
    struct producer_order *order = add_order(producer, on_result, context);
    order->wants_reply = true;
    return push(order, &asking);
}

static void connect_both(struct producer *producer);

struct producer_order *producer_ask_resource(struct producer *producer, struct job *job,
                                             const struct settings *settings, size_t shards,
                                             producer_fn *on_result, void *context)
{
    struct buf asking = {0};
    struct admission_place place;
    if (!producer->pushing) {
        uv_timer_stop(&producer->retry);
        connect_both(producer);
    }
    add_reply_to(producer, str_of(job->given), &asking);
    job_set_given(job, buf_take(&asking), &(struct error){""});
    admission_place_init(&place, settings, job);
    struct producer_order *order = add_order(producer, on_result, context);
    struct shard_prefix prefix = shard_prefix(
        producer->endpoint, shards ? shard_of_site(place.site, shards) : SHARD_HUB, shards);
    struct call call = {
        .script = &SCRIPT_RESOURCE, .prefix = prefix.text, .on_reply = on_pushed, .context = order};
    ARGS_ADD(&call.args, resource, .site = place.site, .entry = place.entry,
             .reply_to = str_of(job->spec.reply_to), .key = job->spec.meta);
    order->in_flight = 1;
    order->wants_reply = true;
    client_call(producer->pushing, call);
    admission_place_clear(&place);
    return order;
}

static void deliver(struct producer *producer, struct str reply)
{
    int64_t tag = 0;
    str_to_int(str_cut(&reply, ' '), &tag);
    struct producer_order **found = tfind(&tag, &producer->orders_by_tag, compare_tags);
    if (found && (*found)->wants_reply) {
        conclude(*found, NULL, reply);
    }
}

static void on_popped(void *context, redisReply **reply);

static void pop(struct producer *producer)
{
    struct call call = {.block_ms = BLOCK_S * 1000, .on_reply = on_popped, .context = producer};
    command_add_text(&call.args, "BLMPOP");
    command_add_int(&call.args, BLOCK_S);
    command_add_int(&call.args, 1);
    command_add_text(&call.args, producer->reply_list);
    command_add_text(&call.args, "LEFT");
    command_add_text(&call.args, "COUNT");
    command_add_int(&call.args, REPLIES_PER_POP);
    client_call(producer->popping, call);
}

static void on_popped(void *context, redisReply **reply)
{
    const redisReply *replies = reply_at(*reply, 1);
    pop(context);
    for (size_t i = 0; i < reply_count(replies); i++) {
        deliver(context, reply_str(reply_at(replies, i)));
    }
}

/* If `failure` is NULL, the orders end without a callback. */
static void disconnect(struct producer *producer, const char *failure)
{
    client_close(producer->pushing);
    client_close(producer->popping);
    producer->pushing = producer->popping = NULL;
    for (struct producer_order *next, *order = LIST_FIRST(&producer->orders); order; order = next) {
        next = LIST_NEXT(order, link);
        order->in_flight = 0;
        order->on_result = failure ? order->on_result : NULL;
        conclude(order, failure, STR_NONE);
    }
}

static void on_retry(uv_timer_t *timer);

/* A reply may have been lost with the connection, so every waiting order fails. */
static void on_lost(void *context, const struct error *why, enum client_loss loss)
{
    struct producer *producer = context;
    error_set(&producer->outage, "Redis at %s %s: %s", producer->endpoint->redis.label,
              loss == CLIENT_REFUSED ? "refuses" : "is away", why->text);
    if (!producer->is_out) {
        log_warn("%s; trying again", producer->outage.text);
    }
    producer->is_out = true;
    disconnect(producer, producer->outage.text);
    uv_timer_start(&producer->retry, on_retry, (uint64_t)producer->retry_ms, 0);
    producer->retry_ms = MIN(2 * producer->retry_ms, LAST_RETRY_MS);
}

static void on_opened(void *context, redisReply **reply)
{
    struct producer *producer = context;
    (void)reply;
    if (producer->is_out) {
        log_info("Redis is back");
    }
    producer->is_out = false;
    producer->retry_ms = FIRST_RETRY_MS;
}

static void connect_both(struct producer *producer)
{
    uv_loop_t *loop = producer->retry.loop;
    struct shard_prefix hub = shard_prefix(producer->endpoint, SHARD_HUB, 0);
    producer->pushing =
        client_open(loop, &producer->endpoint->redis, hub.text, PATIENCE_MS, on_lost, producer);
    producer->popping = client_open(loop, &producer->endpoint->redis, producer->reply_list,
                                    PATIENCE_MS, on_lost, producer);
    struct call call = stored_settings_open_call(true);
    call.on_reply = on_opened;
    call.context = producer;
    client_call(producer->pushing, call);
    pop(producer);
}

static void on_retry(uv_timer_t *timer)
{
    connect_both(timer->data);
}

struct producer *producer_open(uv_loop_t *loop, const struct endpoint *endpoint)
{
    struct producer *producer = mem_new(sizeof *producer);
    uint64_t id = 0;
    uv_random(NULL, NULL, &id, sizeof id, 0, NULL);
    producer->endpoint = endpoint;
    producer->reply_list = mem_printf("%s:reply:_bridge:%016" PRIx64, endpoint->name, id);
    producer->retry_ms = FIRST_RETRY_MS;
    uv_timer_init(loop, &producer->retry);
    producer->retry.data = producer;
    connect_both(producer);
    return producer;
}

static void on_retry_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void producer_close(struct producer *producer)
{
    if (producer) {
        disconnect(producer, NULL);
        free(producer->reply_list);
        uv_close((uv_handle_t *)&producer->retry, on_retry_closed);
    }
}

const char *producer_outage(const struct producer *producer)
{
    return producer->is_out ? producer->outage.text : NULL;
}
