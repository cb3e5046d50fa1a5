#include "common/queue/control/status.h"

#include <sys/param.h>

#include "common/core/base/text.h"
#include "common/core/base/units.h"
#include "common/queue/fleet/event_log.h"

const char *const STATUS_COUNT_NAMES[] = {"admitted", "waiting",  "fetching",
                                          "parsing",  "updating", "done"};
const char *const STATUS_QUEUE_NAMES[] = {"fetch", "parse", "update", "dead", "render"};
const char *const STATUS_ROLE_NAMES[] = {"fetcher", "parser", "updater", "renderer"};

enum {
    MOST_HOSTS = 10
};

static void add_numbers(int64_t *numbers, size_t count, const redisReply *array)
{
    for (size_t i = 0; i < count; i++) {
        numbers[i] += reply_int(reply_at(array, i));
    }
}

static void add_tallies(json_t *groups, const redisReply *flat)
{
    for (size_t i = 0; i < reply_count(flat); i += 2) {
        struct str name = reply_str(reply_at(flat, i));
        struct str group = str_cut(&name, ':');
        if (reply_int(reply_at(flat, i + 1)) <= 0) {
            continue;
        }
        if (!json_object_getn(groups, group.ptr, group.len)) {
            json_object_setn_new(groups, group.ptr, group.len, json_object());
        }
        json_t *counts = json_object_getn(groups, group.ptr, group.len);
        json_int_t before = json_integer_value(json_object_getn(counts, name.ptr, name.len));
        json_object_setn_new(counts, name.ptr, name.len,
                             json_integer(before + reply_int(reply_at(flat, i + 1))));
    }
}

static bool has_text(const json_t *texts, struct str text)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        if (str_is(text, json_string_value(json_array_get(texts, i)))) {
            return true;
        }
    }
    return false;
}

static void add_texts(json_t *texts, const redisReply *array, size_t most)
{
    for (size_t i = 0; i < reply_count(array) && json_array_size(texts) < most; i++) {
        struct str text = reply_str(reply_at(array, i));
        if (!has_text(texts, text)) {
            json_array_append_new(texts, json_stringn(text.ptr, text.len));
        }
    }
}

static void add_outages(struct status *status, const struct status_reply *reply)
{
    status->down_count += reply->down_count;
    status->missing_pages += reply->missing_count;
    status->missing_hosts += reply->missing_sites;
    status->capped_links += reply->capped;
    if (reply->capped) {
        snprintf(status->cap, sizeof status->cap, "%.*s", STR_ARG(reply->cap));
    }
    for (size_t i = 0; i < reply_count(reply->down) && json_array_size(status->down) < MOST_HOSTS;
         i++) {
        struct down_reply down = down_reply_read(reply_at(reply->down, i));
        struct buf origin = {0};
        event_log_describe_origin(down.site, down.origin, &origin);
        json_array_append_new(
            status->down,
            json_pack("{so so sb so ss ss ss}", "origin", text_to_json(buf_str(&origin)), "host",
                      text_to_json(down.site), "wall", down.is_wall, "error",
                      text_to_json(down.detail), "since", units_time(down.since).text, "until",
                      units_time(down.ends).text, "next_probe", units_time(down.probe_at).text));
        buf_clear(&origin);
    }
    for (size_t i = 0;
         i < reply_count(reply->missing) && json_array_size(status->missing) < MOST_HOSTS; i++) {
        struct missing_reply missing = missing_reply_read(reply_at(reply->missing, i));
        json_array_append_new(status->missing,
                              json_pack("{so sI so}", "host", text_to_json(missing.site), "pages",
                                        (json_int_t)missing.pages, "error",
                                        text_to_json(missing.detail)));
    }
}

static json_t *put_numbers(json_t *object, const char *const *names, const int64_t *numbers,
                           size_t count)
{
    for (size_t i = 0; i < count; i++) {
        json_object_set_new(object, names[i], json_integer(numbers[i]));
    }
    return object;
}

static json_t *describe_shard(const char *prefix, const struct status_reply *reply)
{
    int64_t counts[STATUS_COUNTS] = {0};
    int64_t queues[STATUS_QUEUES] = {0};
    add_numbers(counts, STATUS_COUNTS, reply->counts);
    add_numbers(queues, STATUS_QUEUES, reply->queues);
    json_t *json = json_pack("{ss so}", "prefix", prefix, "queues",
                             put_numbers(json_object(), STATUS_QUEUE_NAMES, queues, STATUS_QUEUES));
    return put_numbers(json, STATUS_COUNT_NAMES, counts, STATUS_COUNTS);
}

static void begin_with_hub(struct status *status, const struct status_reply *reply, bool has_shards)
{
    *status = (struct status){.finished = true,
                              .is_stuck = true,
                              .is_settled = true,
                              .created_ms = reply->created,
                              .down = json_array(),
                              .missing = json_array(),
                              .tallies = json_object(),
                              .paused_hosts = json_array(),
                              .auto_paused = json_array(),
                              .shards = has_shards ? json_array() : NULL};
    snprintf(status->state, sizeof status->state, "%.*s", STR_ARG(reply->state));
    snprintf(status->last_event, sizeof status->last_event, "%.*s", STR_ARG(reply->last_event));
    add_numbers(status->workers, STATUS_ROLES, reply->workers);
    status->round.number = reply->round;
    status->round.began_ms = reply->began;
    status->round.pending = reply->pending;
    status->round.is_counting =
        str_is(reply->phase, "beginning") || str_is(reply->phase, "surveying");
}

static void add_shard(struct status *status, const struct status_reply *reply)
{
    status->finished &= reply->is_finished;
    status->is_stuck &= reply->is_still;
    status->is_settled &= reply->is_settled;
    status->aside += reply->aside;
    status->rendering += reply->rendering;
    status->overflow += reply->overflow;
    status->has_dropped_dead |= reply->has_dropped_dead;
    status->lacks_store |= reply->lacks_store;
    status->is_restoring |= reply->is_restoring;
    status->is_walking |= reply->is_walking;
    status->restored_ms = MAX(status->restored_ms, reply->restored_at);
    add_outages(status, reply);
    status->idle_count += (uint64_t)reply->idle_count;
    status->round.done_before += reply->done_before;
    status->more_auto_paused += reply->more_auto_paused;
    add_numbers(status->counts, STATUS_COUNTS, reply->counts);
    add_numbers(status->queues, STATUS_QUEUES, reply->queues);
    add_tallies(status->tallies, reply->tallies);
    add_texts(status->paused_hosts, reply->paused_sites, MOST_HOSTS);
    add_texts(status->auto_paused, reply->auto_paused, SIZE_MAX);
}

static bool read_once(struct status *status, struct control *control, struct error *err)
{
    for (size_t shard = 0; shard <= control->shards; shard++) {
        const redisReply *reply =
            control_call_shard(control, shard, (struct call){.script = &SCRIPT_STATUS}, err);
        if (!reply) {
            return false;
        }
        struct status_reply read = status_reply_read(reply);
        if (shard == SHARD_HUB) {
            begin_with_hub(status, &read, control->shards > 0);
        }
        add_shard(status, &read);
        if (shard != SHARD_HUB || !control->shards) {
            status->paused_count += read.paused_count; /* The hub has a copy of each pause. */
        }
        if (status->shards) {
            struct shard_prefix prefix = shard_prefix(control->endpoint, shard, control->shards);
            json_array_append_new(status->shards, describe_shard(prefix.text, &read));
        }
    }
    return true;
}

/* Shards are read one after another, and meanwhile a link may pass from one that is yet to be read
 * to one that was. But if each shard is idle in two readings, with no work in between, then at one
 * moment all were idle. */
static bool confirm_end(struct status *status, struct control *control, struct error *err)
{
    struct status again = {0};
    bool ok = control_count_shards(control, err) && read_once(&again, control, err);
    status->finished = again.finished && again.idle_count == status->idle_count;
    status_clear(&again);
    return ok;
}

bool status_read(struct status *status, struct control *control, struct error *err)
{
    struct status fresh = {0};
    bool is_cluster = control->endpoint->redis.kind == REDIS_URL_CLUSTER;
    if (!control_count_shards(control, err) || !read_once(&fresh, control, err) ||
        (is_cluster && fresh.finished && !confirm_end(&fresh, control, err))) {
        status_clear(&fresh);
        return false;
    }
    if (!fresh.finished && strcmp(fresh.state, "finished") == 0) {
        snprintf(fresh.state, sizeof fresh.state, "running");
    }
    fresh.is_stuck &= !fresh.finished && json_array_size(fresh.auto_paused) > 0;
    status_clear(status);
    *status = fresh;
    return true;
}

void status_clear(struct status *status)
{
    json_decref(status->tallies);
    json_decref(status->paused_hosts);
    json_decref(status->auto_paused);
    json_decref(status->down);
    json_decref(status->missing);
    json_decref(status->shards);
    *status = (struct status){0};
}

struct call status_event_call(struct str key, struct str last_event, int64_t timeout_ms)
{
    struct call call = {.block_ms = timeout_ms};
    command_add(&call.args, STR("XREAD"));
    command_add(&call.args, STR("BLOCK"));
    command_add_int(&call.args, MAX(timeout_ms, 1));
    command_add(&call.args, STR("STREAMS"));
    command_add(&call.args, key);
    command_add(&call.args, last_event);
    return call;
}

bool status_await_end(const struct status *status, struct control *control, int64_t timeout_ms,
                      struct error *err)
{
    struct call call =
        status_event_call(control_key(control, KEY_EVENTS), str_of(status->last_event), timeout_ms);
    return control_call(control, call, err) != NULL;
}

int64_t status_done(const struct status *status)
{
    return status->counts[COUNT_DONE] - status->round.done_before;
}

int64_t status_known(const struct status *status)
{
    return status->counts[COUNT_ADMITTED] - status->round.done_before + status->round.pending +
           status->queues[QUEUE_FETCH];
}

bool status_has_gaps(const struct status *status)
{
    return status->missing_pages || status->capped_links ||
           status_tally(status, "partial", NULL) > 0;
}

const char *status_phase(const struct status *status)
{
    bool is_paused = strcmp(status->state, "paused") == 0;
    if (!status->finished || (is_paused && json_array_size(status->auto_paused))) {
        return status->state;
    }
    if (status->counts[COUNT_ADMITTED] == 0) {
        return is_paused ? "paused" : "not_begun";
    }
    return status_has_gaps(status) ? "incomplete" : "finished";
}

int64_t status_tally(const struct status *status, const char *group, const char *name)
{
    const char *each;
    json_t *count;
    int64_t sum = 0;
    json_object_foreach (json_object_get(status->tallies, group), each, count) {
        sum += !name || strcmp(each, name) == 0 ? json_integer_value(count) : 0;
    }
    return sum;
}

json_t *status_to_json(const struct status *status)
{
    json_t *json = json_pack("{ss ss}", "state", status->state, "phase", status_phase(status));
    /* An alert on a role that has no worker must not fire for one that the crawl does not need. */
    bool renders = status->workers[ROLE_RENDERER] || status->rendering;
    put_numbers(json, STATUS_COUNT_NAMES, status->counts, STATUS_COUNTS);
    json_object_set_new(json, "queues",
                        put_numbers(json_object(), STATUS_QUEUE_NAMES, status->queues,
                                    renders ? STATUS_QUEUES : QUEUE_RENDER));
    json_object_set_new(json, "workers",
                        put_numbers(json_object(), STATUS_ROLE_NAMES, status->workers,
                                    renders ? STATUS_ROLES : ROLE_RENDERER));
    json_object_set_new(json, "round",
                        json_pack("{sIsIsI}", "number", (json_int_t)status->round.number, "done",
                                  (json_int_t)status_done(status), "known",
                                  (json_int_t)status_known(status)));
    json_object_set(json, "halts", status->auto_paused);
    json_object_set_new(
        json, "halt_count",
        json_integer((json_int_t)json_array_size(status->auto_paused) + status->more_auto_paused));
    json_object_set(json, "paused_hosts", status->paused_hosts);
    json_object_set_new(json, "paused_count", json_integer(status->paused_count));
    json_object_set_new(json, "rendering", json_integer(status->rendering));
    json_object_set_new(json, "partial_pages", json_integer(status_tally(status, "partial", NULL)));
    json_object_set(json, "tallies", status->tallies);
    json_object_update_new(
        json,
        json_pack("{sb sI sI sI sO sI sI sO ss?}", "complete",
                  strcmp(status_phase(status), "finished") == 0, "capped_links",
                  (json_int_t)status->capped_links, "overflow", (json_int_t)status->overflow,
                  "down_count", (json_int_t)status->down_count, "down", status->down,
                  "missing_pages", (json_int_t)status->missing_pages, "missing_hosts",
                  (json_int_t)status->missing_hosts, "missing", status->missing, "restored_at",
                  status->restored_ms ? units_time(status->restored_ms).text : NULL));
    if (status->shards) {
        json_object_set(json, "shards", status->shards);
    }
    return json;
}
