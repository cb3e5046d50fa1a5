/* Pausing, cancelling and retrying. */
#include <inttypes.h>

#include "common/core/base/mem.h"
#include "common/queue/control/status.h"
#include "common/queue/stored_settings.h"

enum {
    DEAD_AT_ONCE = 500
};

bool control_pause(struct control *control, struct str site, bool paused, struct error *err)
{
    struct call call = {.script = &SCRIPT_PAUSE};
    ARGS_ADD(&call.args, pause, .site = site, .is_paused = paused);
    return control_call(control, call, err) && control_relay_messages(control, err);
}

bool control_accept(struct control *control, struct str site, struct error *err)
{
    struct call call = {.script = &SCRIPT_ACCEPT};
    ARGS_ADD(&call.args, accept, .site = site);
    return control_call(control, call, err) && control_relay_messages(control, err);
}

bool control_resume_auto_paused(struct control *control, struct error *err)
{
    const redisReply *has_more = NULL;
    do {
        has_more = control_call(control, (struct call){.script = &SCRIPT_RESUME_AUTO_PAUSED}, err);
    } while (reply_int(has_more));
    return has_more && control_relay_messages(control, err);
}

struct cancelling {
    struct str site;
    char digest[17];
    int64_t count;
};

static struct call cancel_call(const struct cancelling *cancelling, struct str site,
                               const char *where, int64_t offset)
{
    struct call call = {.script = &SCRIPT_CANCEL};
    ARGS_ADD(&call.args, cancel, .id_digest = str_of(cancelling->digest), .site = site,
             .where = str_of(where), .offset = offset);
    return call;
}

static bool cancel_queued(struct control *control, size_t shard, struct cancelling *cancelling,
                          struct str site, struct error *err)
{
    for (int64_t offset = 0; offset >= 0;) {
        struct call call = cancel_call(cancelling, site, "queue", offset);
        const redisReply *reply = control_call_shard(control, shard, call, err);
        if (!reply) {
            return false;
        }
        cancelling->count += cancel_reply_read(reply).cancelled;
        offset = cancel_reply_read(reply).next_offset;
    }
    return true;
}

static bool cancel_in_sites(struct control *control, size_t shard, const redisReply *sites,
                            void *context, struct error *err)
{
    for (size_t i = 0; i < reply_count(sites); i += 2) {
        if (!cancel_queued(control, shard, context, reply_str(reply_at(sites, i)), err)) {
            return false;
        }
    }
    return true;
}

static bool cancel_later(struct control *control, size_t shard, const redisReply *members,
                         void *context, struct error *err)
{
    struct cancelling *cancelling = context;
    struct call call = cancel_call(cancelling, cancelling->site, "later", 0);
    control_add_members(&call.args, members);
    const redisReply *reply = control_call_shard(control, shard, call, err);
    cancelling->count += cancel_reply_read(reply).cancelled;
    return reply != NULL;
}

bool control_cancel(struct control *control, struct str site, struct str id, int64_t *cancelled,
                    struct error *err)
{
    struct cancelling cancelling = {.site = site};
    if (id.ptr) {
        snprintf(cancelling.digest, sizeof cancelling.digest, "%" PRIx64, spec_id_digest(id));
    }
    /* The places are searched in the order in which jobs move through them, so that none is
     * missed. */
    bool ok = control_call(control, cancel_call(&cancelling, site, "inbox", 0), err) &&
              control_call(control, cancel_call(&cancelling, site, "round", 0), err) &&
              control_relay_messages(control, err);
    for (size_t shard = 0; ok && shard <= control->shards; shard++) {
        if (!site.ptr || shard == shard_of_site(site, control->shards)) {
            ok = (!id.ptr ||
                  control_call_shard(control, shard, cancel_call(&cancelling, site, "overflow", 0),
                                     err)) &&
                 control_scan(control, shard, KEY_LATER, cancel_later, &cancelling, err) &&
                 (site.ptr
                      ? cancel_queued(control, shard, &cancelling, site, err)
                      : control_scan(control, shard, KEY_DUE, cancel_in_sites, &cancelling, err));
        }
    }
    *cancelled = cancelling.count;
    return ok;
}

/* Handles the next part of the dead list. `*left` counts down the entries that were there at the
 * start, and is -1 on the first call. */
static bool retry_some(struct control *control, size_t shard, struct retry_filter *filter,
                       int64_t *left, int64_t *retried, struct error *err)
{
    int64_t version = 0;
    const redisReply *reply =
        control_call_shard(control, shard, (struct call){.script = &SCRIPT_READ_SETTINGS}, err);
    int64_t round = read_settings_reply_read(reply).round;
    struct settings *settings = reply ? stored_settings_read(reply, &version, err) : NULL;
    int64_t most = *left < 0 || *left > DEAD_AT_ONCE ? DEAD_AT_ONCE : *left;
    redisReply *peeked =
        settings ? control_take_reply(control, shard, list_reader_peek_call(true, most), err)
                 : NULL;
    int64_t length = list_reader_list_length(peeked);
    bool chosen[DEAD_AT_ONCE] = {0};
    bool ok = peeked != NULL;
    *left = *left < 0 || *left > length ? length : *left;
    if (ok && *left > 0 && list_reader_version(peeked) == version) {
        reply = control_call_shard(
            control, shard, list_reader_retry_call(peeked, settings, filter, round, chosen), err);
        ok = reply != NULL;
        for (int64_t i = 0; i < reply_int(reply); i++, --*left) {
            *retried += chosen[i];
            if (!chosen[i]) {
                list_reader_count_leftover(peeked, (size_t)i, &filter->leftovers);
            }
        }
    }
    freeReplyObject(peeked);
    settings_release(settings);
    return ok;
}

/* A page that failed in an earlier round may have been fetched since, or have failed again. Only
 * its row tells, so such failures are retried from the store. The oldest head each dead list. */
static bool find_older_dead(struct control *control, int64_t round, bool *found, struct error *err)
{
    for (size_t shard = 0; round > 1 && !*found && shard <= control->shards; shard++) {
        const redisReply *peeked =
            control_call_shard(control, shard, list_reader_peek_call(true, DEAD_AT_ONCE), err);
        if (!peeked) {
            return false;
        }
        *found = list_reader_has_older_dead(peeked, round);
    }
    return true;
}

static bool retry_rows(struct control *control, const struct retry_filter *filter,
                       struct error *err)
{
    json_t *json = json_pack("{ss ss* ss*}", "only", filter->only_missed ? "missed" : "failed",
                             "error", filter->error, "host", filter->host);
    char *text = json ? mem_check(json_dumps(json, JSON_COMPACT)) : NULL;
    bool ok = !text || control_walk(control, str_of(text), err);
    free(text);
    json_decref(json);
    return ok;
}

bool control_retry(struct control *control, struct retry_filter *filter, int64_t *retried,
                   struct error *err)
{
    struct status status = {0};
    bool ok = status_read(&status, control, err);
    filter->is_from_store = status.has_dropped_dead;
    ok = ok && find_older_dead(control, status.round.number, &filter->is_from_store, err);
    status_clear(&status);
    ok = ok && (!filter->is_from_store || retry_rows(control, filter, err));
    *retried = 0;
    for (size_t shard = 0; shard <= control->shards; shard++) {
        for (int64_t left = -1; ok && left != 0;) {
            ok = retry_some(control, shard, filter, &left, retried, err);
        }
    }
    return ok;
}
