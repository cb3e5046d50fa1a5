#include "common/queue/control/control.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/queue/fleet/worker.h"
#include "common/queue/lease/jar.h"
#include "common/queue/stored_settings.h"

enum {
    PATIENCE_MS = 10000,
    RELAY_PATIENCE_MS = 30000,
};

static void on_lost(void *context, const struct error *why, enum client_loss loss)
{
    struct control *control = context;
    *control->err = *why;
    control->loss = loss;
    client_close(control->client);
    control->client = NULL;
}

static void on_reply(void *context, redisReply **reply)
{
    struct control *control = context;
    control->reply = *reply;
    *reply = NULL;
}

const redisReply *control_call(struct control *control, struct call call, struct error *err)
{
    freeReplyObject(control->reply);
    control->reply = NULL;
    control->err = err;
    call.on_reply = on_reply;
    call.context = control;
    if (control->client) {
        uv_update_time(&control->loop);
        client_call(control->client, call);
    } else {
        command_clear(&call.args);
        error_set(err, "the connection is closed");
    }
    while (control->client && !control->reply) {
        uv_run(&control->loop, UV_RUN_ONCE);
    }
    if (!control->reply && control->keys) {
        error_wrap(err, "Redis at %s", control->endpoint->redis.label);
    }
    return control->reply;
}

const redisReply *control_call_shard(struct control *control, size_t shard, struct call call,
                                     struct error *err)
{
    struct shard_prefix prefix = shard_prefix(control->endpoint, shard, control->shards);
    call.prefix = prefix.text;
    return control_call(control, call, err);
}

redisReply *control_take_reply(struct control *control, size_t shard, struct call call,
                               struct error *err)
{
    control_call_shard(control, shard, call, err);
    redisReply *reply = control->reply;
    control->reply = NULL;
    return reply;
}

static bool learn_keys(struct control *control, bool create, struct error *err)
{
    redisReply *keys =
        control_take_reply(control, SHARD_HUB, stored_settings_open_call(create), err);
    if (!keys) {
        return false;
    }
    freeReplyObject(control->keys);
    control->keys = keys;
    control->shards = (size_t)MIN(open_reply_read(keys).shards, SETTINGS_MOST_SHARDS);
    for (size_t shard = 1; create && shard <= control->shards; shard++) {
        if (!control_call_shard(control, shard,
                                stored_settings_open_shard_call(shard, control->shards), err)) {
            return false;
        }
    }
    return true;
}

bool control_count_shards(struct control *control, struct error *err)
{
    return control->shards || control->endpoint->redis.kind != REDIS_URL_CLUSTER ||
           learn_keys(control, false, err);
}

bool control_relay_messages(struct control *control, struct error *err)
{
    if (!control_count_shards(control, err) || !control->shards) {
        return control->client != NULL;
    }
    struct shard_prefix hub = shard_prefix(control->endpoint, SHARD_HUB, control->shards);
    struct relay *relay = relay_open(&control->loop, control->endpoint, hub.text, STR_NONE);
    int64_t deadline_ms = service_now_ms() + RELAY_PATIENCE_MS;
    while (!relay_has_ended(relay) && service_now_ms() < deadline_ms) {
        uv_run(&control->loop, UV_RUN_ONCE);
    }
    bool ok = relay_has_ended(relay) ||
              error_set(err,
                        "the change is made, but has yet to reach every shard; the daemons "
                        "will pass it on. %s",
                        relay_trouble(relay));
    relay_close(relay);
    return ok;
}

bool control_open(struct control *control, const struct endpoint *endpoint, bool create,
                  struct error *err)
{
    *control = (struct control){.endpoint = endpoint};
    uv_loop_init(&control->loop);
    control->client =
        client_open(&control->loop, &endpoint->redis, shard_prefix(endpoint, SHARD_HUB, 0).text,
                    PATIENCE_MS, on_lost, control);
    return learn_keys(control, create, err) ||
           (!control->keys && endpoint_unreachable(endpoint, err));
}

void control_close(struct control *control)
{
    if (control->endpoint) {
        client_close(control->client);
        uv_run(&control->loop, UV_RUN_DEFAULT);
        uv_loop_close(&control->loop);
        freeReplyObject(control->reply);
        freeReplyObject(control->keys);
        *control = (struct control){0};
    }
}

bool control_is_connected(struct control *control)
{
    struct call ping = {0};
    if (!control->endpoint) {
        return false;
    }
    command_add_text(&ping.args, "PING");
    return control_call(control, ping, &(struct error){0}) != NULL;
}

struct str control_key(const struct control *control, enum key_name key)
{
    return reply_str(reply_at(open_reply_read(control->keys).keys, key));
}

void control_add_key(struct command *args, const struct control *control, size_t shard,
                     enum key_name key)
{
    size_t hub_len = strlen(shard_prefix(control->endpoint, SHARD_HUB, control->shards).text);
    command_add_joined(args, str_of(shard_prefix(control->endpoint, shard, control->shards).text),
                       str_skip(control_key(control, key), hub_len));
}

struct settings *control_settings(struct control *control, int64_t *version, struct error *err)
{
    const redisReply *reply =
        control_call(control, (struct call){.script = &SCRIPT_READ_SETTINGS}, err);
    return reply ? stored_settings_read(reply, version, err) : NULL;
}

bool control_scan(struct control *control, size_t shard, enum key_name key,
                  control_scan_fn *on_part, void *context, struct error *err)
{
    char *cursor = mem_strdup("0");
    bool ok = true;
    do {
        struct call call = {0};
        command_add_text(&call.args, key == KEY_ROUND_PENDING ? "HSCAN" : "ZSCAN");
        control_add_key(&call.args, control, shard, key);
        command_add_text(&call.args, cursor);
        command_add(&call.args, STR("COUNT"));
        command_add_int(&call.args, 500);
        redisReply *reply = control_take_reply(control, shard, call, err);
        free(cursor);
        cursor = str_dup(reply_str(reply_at(reply, 0)));
        ok = reply && on_part(control, shard, reply_at(reply, 1), context, err);
        freeReplyObject(reply);
    } while (ok && !str_is(str_of(cursor), "0"));
    free(cursor);
    return ok;
}

void control_add_members(struct command *args, const redisReply *part)
{
    for (size_t i = 0; i < reply_count(part); i += 2) {
        command_add(args, reply_str(reply_at(part, i)));
    }
}

static bool reschedule(struct control *control, size_t shard, const redisReply *sites,
                       void *context, struct error *err)
{
    struct call call = {.script = &SCRIPT_RESCHEDULE};
    (void)context;
    control_add_members(&call.args, sites);
    return control_call_shard(control, shard, call, err) != NULL;
}

bool control_reschedule(struct control *control, struct error *err)
{
    bool ok = true;
    for (size_t shard = 0; ok && shard <= control->shards; shard++) {
        ok = control_scan(control, shard, KEY_DUE, reschedule, NULL, err);
    }
    return ok;
}

bool control_configure(struct control *control, const struct settings *settings, int64_t version,
                       struct loosening loosening, bool *stale, struct error *err)
{
    struct call call = {.script = &SCRIPT_CONFIGURE};
    stored_settings_add(&call.args, settings, version, loosening);
    const redisReply *reply = control_call(control, call, err);
    struct str outcome = reply_str(reply);
    *stale = str_is(outcome, "stale");
    if (str_is(outcome, "busy")) {
        return error_set(err, "politeness-key cannot change while jobs are queued under the old "
                              "one; let them finish, or cancel them");
    }
    if (str_is(outcome, "placed")) {
        return error_set(err, "politeness-key has decided which shard holds each host, so it "
                              "cannot change; begin a crawl under another --name");
    }
    if (str_is(outcome, "founded")) {
        return error_set(err, "shards was fixed when this crawl's first daemon started; begin a "
                              "crawl under another --name, and set it first");
    }
    return reply && control_relay_messages(control, err) &&
           (*stale || control_reschedule(control, err));
}

bool control_import_cookies(struct control *control, struct str lines, struct error *err)
{
    struct call call = {.script = &SCRIPT_COOKIES};
    while (lines.ptr) {
        jar_add_change(&call.args,
                       &(struct jar_change){.line = str_cut(&lines, '\n'), .is_login = true});
    }
    return control_call(control, call, err) && control_relay_messages(control, err);
}

bool control_retire(struct control *control, int pid, struct error *err)
{
    struct call call = {.script = &SCRIPT_RETIRE};
    char *process = worker_process_name(pid);
    ARGS_ADD(&call.args, retire, .which = pid ? str_of(process) : STR("*"), .died = pid != 0);
    free(process);
    return control_call(control, call, err) != NULL;
}

bool control_note_seeds(struct control *control, uint64_t digest, bool *is_new, struct error *err)
{
    struct call call = {0};
    command_add(&call.args, STR("SADD"));
    command_add(&call.args, control_key(control, KEY_SEEDED));
    command_add_int(&call.args, (int64_t)digest);
    const redisReply *reply = control_call(control, call, err);
    *is_new = reply_int(reply);
    return reply != NULL;
}
