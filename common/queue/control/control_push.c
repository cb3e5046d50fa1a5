/* Bringing lists of jobs into Redis, a part at a time. */
#include <inttypes.h>
#include <unistd.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/queue/control/status.h"
#include "common/queue/fleet/worker.h"

enum {
    JOBS_PER_PART = 2000,
    BYTES_PER_PART = 1 << 20,
    FULL_WAIT_MS = 250,
    UPLOAD_PATIENCE_S = 600
};

/* Adds the first lines of `*rest`, and leaves the others there. */
static void add_part(struct command *words, struct str *rest)
{
    while (rest->len && words->count < JOBS_PER_PART && words->bytes.len < BYTES_PER_PART) {
        command_add(words, str_cut(rest, '\n'));
    }
}

struct call control_push_call(const char *id, struct str *rest, size_t *count, bool must_last)
{
    struct call call = {.script = &SCRIPT_PUSH};
    struct command jobs = {0};
    add_part(&jobs, rest);
    *count = jobs.count;
    ARGS_ADD(&call.args, push, .id = str_of(id), .has_more = rest->len > 0);
    command_append(&call.args, &jobs);
    call.replica_wait_ms = must_last && !rest->len ? CONTROL_REPLICA_WAIT_MS : 0;
    return call;
}

bool control_push(struct control *control, struct str lines, void (*on_wait)(void),
                  struct error *err)
{
    char *id = worker_process_name(getpid());
    bool ok = true;
    for (bool has_waited = false; ok && lines.len;) {
        struct str rest = lines;
        const redisReply *reply =
            control_call(control, control_push_call(id, &rest, &(size_t){0}, true), err);
        ok = reply != NULL;
        if (reply_int(reply)) {
            lines = rest;
        } else if (ok) {
            if (on_wait && !has_waited) {
                on_wait();
            }
            has_waited = true;
            uv_sleep(FULL_WAIT_MS);
        }
    }
    free(id);
    return ok && (!client_missed_replica(control->client) ||
                  error_set(err,
                            "the jobs are queued, but no replica has confirmed them in %d s, so a "
                            "failover could lose them",
                            CONTROL_REPLICA_WAIT_MS / 1000));
}

/* The list expires if this process dies before its round has started. */
static bool upload(struct control *control, const char *key, struct str jobs, struct error *err)
{
    bool ok = true;
    while (ok && jobs.len) {
        struct call push = {0};
        struct call expire = {0};
        command_add(&push.args, STR("RPUSH"));
        command_add_text(&push.args, key);
        add_part(&push.args, &jobs);
        command_add(&expire.args, STR("EXPIRE"));
        command_add_text(&expire.args, key);
        command_add_int(&expire.args, UPLOAD_PATIENCE_S);
        ok = control_call(control, push, err);
        ok = control_call(control, expire, ok ? err : &(struct error){0}) && ok;
    }
    return ok;
}

static bool takes_all(struct str filter)
{
    return !json_text_get(filter, "include").ptr && !str_is(json_text_get(filter, "due"), "true") &&
           !json_text_int(json_text_get(filter, "older_than"));
}

bool control_start_round(struct control *control, struct str filter, struct str jobs, bool *started,
                         struct error *err)
{
    /* The script sees only the hub, so whether the other shards are ready is checked here. */
    struct status status = {0};
    bool is_known = !control->shards || status_read(&status, control, err);
    *started = !control->shards || status.is_settled;
    status_clear(&status);
    if (!*started) {
        return is_known;
    }
    char *key =
        mem_printf("%.*s:%" PRIu64, STR_ARG(control_key(control, KEY_ROUND_LIST)), uv_hrtime());
    const redisReply *reply = NULL;
    if (upload(control, key, jobs, err)) {
        struct call call = {.script = &SCRIPT_RECRAWL};
        ARGS_ADD(&call.args, recrawl, .filter = filter, .list = jobs.len ? str_of(key) : STR_NONE,
                 .is_whole = !jobs.len && takes_all(filter));
        reply = control_call(control, call, err);
    }
    *started = reply_int(reply);
    free(key);
    return reply && control_relay_messages(control, err);
}
