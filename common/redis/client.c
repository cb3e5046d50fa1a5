#include "common/redis/client.h"

#include "common/core/base/mem.h"
#include "common/redis/router.h"

#define EXEC STR("*1\r\n$4\r\nEXEC\r\n")

struct client {
    const struct redis_url *url;
    struct router *router;
    char *prefix;
    client_lost_fn *on_lost;
    void *context;
    bool missed_replica;
};

/* Scripts use keys that they do not declare, so one must not run while its slot is migrating. Redis
 * refuses it with TRYAGAIN then if it declares two keys and one of them never exists. */
static void seal_script(const struct client *client, struct call *call, struct str prefix,
                        struct buf *bytes)
{
    bool is_cluster = client->url->kind == REDIS_URL_CLUSTER;
    struct command command = {0};
    command_add(&command, STR("FCALL"));
    command_add_text(&command, call->script->library->name);
    command_add_int(&command, 1 + is_cluster);
    command_add(&command, prefix);
    if (is_cluster) {
        command_add_joined(&command, prefix, str_of(call->script->library->lasting_key));
    }
    command_add_text(&command, call->script->name);
    command_seal_joined(&command, &call->args, bytes);
}

void client_call(struct client *client, struct call call)
{
    struct redis_request *request = mem_new(sizeof *request);
    struct str prefix = str_of(call.prefix ? call.prefix : client->prefix);
    request->is_transaction = call.mset.count > 0;
    if (call.script) {
        seal_script(client, &call, prefix, &request->bytes);
    } else {
        command_seal(&call.args, &request->bytes);
    }
    buf_add(&request->bytes, request->is_transaction ? EXEC : STR_NONE);
    request->call = call;
    router_send(client->router, request, prefix);
}

static const char *cure_of(const redisReply *reply)
{
    if (reply_is_error(reply, "NOAUTH") || reply_is_error(reply, "WRONGPASS")) {
        return "; give the right user and password in --redis";
    }
    if (reply_is_error(reply, "MOVED") || str_contains_nocase(reply_str(reply), "non local key") ||
        str_contains_nocase(reply_str(reply), "same slot")) {
        return "; it is part of a cluster, so begin --redis with redis+cluster://";
    }
    if (reply_is_error(reply, "NOPERM") && (str_contains_nocase(reply_str(reply), "'fcall'") ||
                                            str_contains_nocase(reply_str(reply), "'function"))) {
        return "; Redis's user needs the rights +fcall and +function|load";
    }
    return reply_is_error(reply, "ERR unknown command") ? "; Trawl needs Redis 7" : "";
}

static bool will_pass(const struct client *client, const redisReply *reply)
{
    return reply_is_error(reply, "LOADING") || reply_is_error(reply, "BUSY") ||
           reply_is_error(reply, "CLUSTERDOWN") || reply_is_error(reply, "TRYAGAIN") ||
           (reply_is_error(reply, "READONLY") && client->url->kind != REDIS_URL_SINGLE);
}

static void lose_to_error(struct client *client, const redisReply *reply)
{
    struct error why;
    struct str text = reply_str(reply);
    size_t code_len = str_starts(text, CLIENT_SCRIPT_REFUSAL) ? strlen(CLIENT_SCRIPT_REFUSAL) : 0;
    error_set(&why, "%.*s%s", STR_ARG(str_skip(text, code_len)), cure_of(reply));
    client->on_lost(client->context, &why,
                    will_pass(client, reply) ? CLIENT_EARLY : CLIENT_REFUSED);
}

static void complete(struct client *client, struct redis_request *request)
{
    redisReply *reply = request->reply;
    struct call call = request->call;
    request->reply = NULL;
    redis_request_free(request);
    if (reply_is_error(reply, "") && !(call.tolerated && reply_is_error(reply, call.tolerated))) {
        lose_to_error(client, reply);
    } else if (call.on_reply) {
        call.on_reply(call.context, &reply);
    }
    freeReplyObject(reply);
}

/* WAIT would last its whole time on a server without a replica, so INFO is asked first. */
static void ask_about_replicas(struct connection *connection, struct redis_request *awaited)
{
    struct redis_request *request = redis_request_of_words("INFO", "replication", NULL);
    request->awaited = awaited;
    connection_send(connection, request);
}

static void follow_replication(struct client *client, struct connection *connection,
                               struct redis_request *step)
{
    struct redis_request *awaited = step->awaited;
    bool is_wait = step->call.block_ms > 0;
    bool has_replica = !is_wait && str_contains_nocase(reply_str(step->reply), "state=online");
    client->missed_replica = is_wait && reply_int(step->reply) == 0;
    step->awaited = NULL;
    redis_request_free(step);
    if (!has_replica) {
        complete(client, awaited);
        return;
    }
    char *limit = mem_printf("%d", (int)awaited->call.replica_wait_ms);
    step = redis_request_of_words("WAIT", "1", limit);
    step->call.block_ms = awaited->call.replica_wait_ms;
    step->awaited = awaited;
    connection_send(connection, step);
    free(limit);
}

static void send_internal(struct connection *connection, struct buf *bytes)
{
    struct redis_request *request = mem_new(sizeof *request);
    request->is_internal = true;
    request->bytes = *bytes;
    connection_send(connection, request);
}

static void load_library(struct connection *connection, const struct library *library)
{
    struct command load = {0};
    struct buf bytes = {0};
    command_add(&load, STR("FUNCTION"));
    command_add(&load, STR("LOAD"));
    command_add(&load, STR("REPLACE")); /* another client may have been quicker */
    command_add_text(&load, library->source);
    command_seal(&load, &bytes);
    send_internal(connection, &bytes);
}

/* At maxmemory Redis refuses both MSET and transactions. The values then go through a script. */
static void store_by_script(struct client *client, struct connection *connection,
                            struct redis_request *refused)
{
    struct call storing = {.script = refused->call.script->library->mset};
    struct buf bytes = {0};
    mset_move(&refused->call.mset, &storing.args);
    seal_script(client, &storing, str_of(client->prefix), &bytes);
    send_internal(connection, &bytes);
    refused->is_transaction = false;
    buf_truncate(&refused->bytes, refused->bytes.len - EXEC.len);
}

/* Sends one step of the migration. The refused call follows after a pause, so that the server has
 * time for others, and its next refusal brings the next step. */
static void migrate(struct client *client, struct connection *connection,
                    struct redis_request *refused)
{
    struct call step = {.script = refused->call.script->library->migration};
    struct str prefix = str_skip(reply_str(refused->reply), strlen(CLIENT_SCRIPT_OUTDATED));
    struct buf bytes = {0};
    seal_script(client, &step, prefix, &bytes);
    send_internal(connection, &bytes);
    router_send_later(client->router, refused);
}

static void on_answer(void *context, struct connection *connection, struct redis_request *request)
{
    struct client *client = context;
    bool is_script = request->call.script != NULL;
    if (request->awaited) {
        follow_replication(client, connection, request);
    } else if (is_script && reply_is_error(request->reply, "ERR Function not found")) {
        load_library(connection, request->call.script->library);
        connection_send(connection, request);
    } else if (is_script && request->is_transaction && reply_is_error(request->reply, "OOM")) {
        store_by_script(client, connection, request);
        connection_send(connection, request);
    } else if (is_script && reply_is_error(request->reply, CLIENT_SCRIPT_OUTDATED)) {
        migrate(client, connection, request);
    } else if (request->call.replica_wait_ms && !reply_is_error(request->reply, "")) {
        ask_about_replicas(connection, request);
    } else {
        complete(client, request);
    }
}

static void on_cut_off(void *context, const char *text)
{
    struct client *client = context;
    struct error why;
    error_set(&why, "%s", text);
    client->on_lost(client->context, &why, CLIENT_CUT_OFF);
}

struct client *client_open(uv_loop_t *loop, const struct redis_url *url, const char *prefix,
                           int64_t patience_ms, client_lost_fn *on_lost, void *context)
{
    struct client *client = mem_new(sizeof *client);
    *client = (struct client){
        .url = url, .prefix = mem_strdup(prefix), .on_lost = on_lost, .context = context};
    client->router =
        router_open(loop, url, patience_ms, (struct router_hooks){on_answer, on_cut_off, client});
    return client;
}

void client_close(struct client *client)
{
    if (client) {
        router_close(client->router);
        free(client->prefix);
        free(client);
    }
}

bool client_missed_replica(const struct client *client)
{
    return client->missed_replica;
}
