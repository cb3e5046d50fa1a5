#include "common/queue/admit/inbox.h"

#include "common/io/log.h"
#include "common/queue/admit/list_reader.h"

enum {
    ENTRIES_AT_ONCE = 500,
    LONG_INBOX = 10000
};

static void peek(struct inbox *inbox);

static void call(struct inbox *inbox, struct call call, call_reply_fn *on_reply)
{
    /* Users write to this list. An error from it must not cost the worker its requests in
     * flight. */
    call.tolerated = "";
    call.on_reply = on_reply;
    call.context = inbox;
    inbox->active = true;
    worker_call(inbox->worker, WORKER_INBOX, call);
}

/* Returns whether to go on from this reply. If not, the next heartbeat tries again. */
static bool accept_reply(struct inbox *inbox, const redisReply *reply)
{
    inbox->active = false;
    if (reply_is_error(reply, "WRONGTYPE") && !inbox->has_complained) {
        log_warn("cannot read %.*s: %.*s", STR_ARG(worker_key(inbox->worker, KEY_FETCH)),
                 STR_ARG(reply_str(reply)));
        inbox->has_complained = true;
    }
    return !reply_is_error(reply, "") && !inbox->worker->service->draining;
}

static void watch(struct inbox *inbox);

static void on_watched(void *context, redisReply **reply)
{
    if (!accept_reply(context, *reply)) {
        return;
    }
    if (reply_str(*reply).ptr) {
        peek(context);
    } else {
        watch(context);
    }
}

/* Moving the head of the list onto itself waits for an entry without taking it. */
static void watch(struct inbox *inbox)
{
    struct call blocking = {.block_ms = WORKER_BLOCK_S * 1000};
    command_add(&blocking.args, STR("BLMOVE"));
    command_add(&blocking.args, worker_key(inbox->worker, KEY_FETCH));
    command_add(&blocking.args, worker_key(inbox->worker, KEY_FETCH));
    command_add(&blocking.args, STR("LEFT"));
    command_add(&blocking.args, STR("LEFT"));
    command_add_int(&blocking.args, WORKER_BLOCK_S);
    call(inbox, blocking, on_watched);
}

static void on_skimmed(void *context, redisReply **reply);

/* Takes turns between the head of the inbox and a look further back. */
static void go_on(struct inbox *inbox, bool may_skim)
{
    if (may_skim && (inbox->is_blocked || inbox->end - inbox->head > LONG_INBOX) &&
        skimmer_has_work(&inbox->skimmer, inbox->end)) {
        call(inbox, skimmer_call(&inbox->skimmer), on_skimmed);
    } else if (inbox->is_blocked) {
        inbox->is_full = true;
    } else {
        peek(inbox);
    }
}

static void on_admitted_ahead(void *context, redisReply **reply)
{
    struct inbox *inbox = context;
    if (reply_int(*reply) == 0) {
        skimmer_clear(&inbox->skimmer);
    }
    if (accept_reply(inbox, *reply)) {
        go_on(inbox, inbox->is_blocked && reply_int(*reply));
    }
}

static void on_skimmed(void *context, redisReply **reply)
{
    struct inbox *inbox = context;
    const struct worker *worker = inbox->worker;
    struct skim_reply skim = skim_reply_read(*reply);
    struct call admitting;
    if (!accept_reply(inbox, *reply)) {
        return;
    }
    if (skim.version != worker->version || reply_count(skim.entries) == 0) {
        go_on(inbox, false);
    } else if (skimmer_choose(&inbox->skimmer, &skim, worker->settings,
                              worker->shared->endpoint->name, &admitting)) {
        call(inbox, admitting, on_admitted_ahead);
    } else {
        go_on(inbox, inbox->is_blocked);
    }
}

/* If another fetcher has taken these entries first, this one stops and leaves the inbox to it. */
static void on_admitted(void *context, redisReply **reply)
{
    struct inbox *inbox = context;
    inbox->is_blocked = reply_int(*reply) == 0;
    if (accept_reply(inbox, *reply) && reply_int(*reply) >= 0) {
        go_on(inbox, true);
    }
}

static void on_peeked(void *context, redisReply **reply)
{
    struct inbox *inbox = context;
    struct worker *worker = inbox->worker;
    if (!accept_reply(inbox, *reply)) {
        return;
    }
    inbox->head = peek_reply_read(*reply).position;
    inbox->end = inbox->head + list_reader_list_length(*reply);
    if (inbox->head == inbox->end) {
        skimmer_clear(&inbox->skimmer);
        watch(inbox);
    } else if (list_reader_version(*reply) != worker->version) {
        worker_note_version(worker, list_reader_version(*reply));
    } else if (list_reader_count(*reply) == 0) {
        inbox->is_blocked = true;
        go_on(inbox, true);
    } else {
        call(inbox, list_reader_push_call(*reply, worker->settings, worker->shared->endpoint->name),
             on_admitted);
    }
}

static void peek(struct inbox *inbox)
{
    inbox->is_full = false;
    call(inbox, list_reader_peek_call(false, ENTRIES_AT_ONCE), on_peeked);
}

void inbox_resume(struct inbox *inbox)
{
    if (inbox->worker->shard == SHARD_HUB && !inbox->active && !inbox->worker->service->draining) {
        peek(inbox);
    }
}

void inbox_reset(struct inbox *inbox)
{
    inbox->active = inbox->is_full = false;
    skimmer_clear(&inbox->skimmer);
}
