#include "common/queue/control/report_reply.h"

#include <sys/param.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"

static void add_totals(struct report_reply_totals *totals, const redisReply *shard)
{
    const redisReply *own = reply_get(shard, "totals");
    const redisReply *bounds = reply_get(shard, "bounds");
    totals->bytes += reply_get_int(own, "bytes");
    totals->requests += reply_get_int(own, "requests");
    totals->reused += reply_get_int(own, "reused");
    totals->responses += reply_get_int(own, "responses");
    totals->response_us += reply_get_int(own, "response_us");
    totals->dead += reply_get_int(own, "dead");
    totals->bucket_count = MIN(reply_count(bounds), REPORT_REPLY_MOST_BUCKETS);
    for (size_t i = 0; i < totals->bucket_count; i++) {
        totals->buckets[i].bound_ms = reply_int(reply_at(bounds, i));
        totals->buckets[i].count += reply_int(reply_at(reply_get(own, "buckets"), i));
    }
}

static double per_second(const redisReply *rise, const char *name)
{
    return (double)MAX(reply_get_int(rise, name), 0) * 1000 /
           (double)MAX(reply_get_int(rise, "at"), 1);
}

static void add_flow(struct report_reply *report, const redisReply *shard)
{
    const redisReply *rise = reply_get(shard, "rise");
    report->pages_per_s += per_second(rise, "done");
    report->bytes_per_s += per_second(rise, "bytes");
    report->parsing_rise += reply_get_int(rise, "parsing");
    report->updating_rise += reply_get_int(rise, "updating");
    report->in_flight += reply_get_int(shard, "in_flight");
    report->is_due |= reply_get_int(shard, "is_due") != 0;
    report->is_low_on_memory |= reply_get_int(shard, "is_low_on_memory") != 0;
    report->is_frontier_full |= reply_get_int(shard, "frontier_full") != 0;
    report->is_backlog_full |= reply_get_int(shard, "backlog_full") != 0;
    report->is_results_full |= reply_get_int(shard, "results_full") != 0;
    report->problem = report->problem.ptr ? report->problem : reply_get_str(shard, "problem");
}

/* The shards on one server all report that server's memory, which must count only once. */
static void add_memory(struct report_reply *report, size_t index)
{
    const redisReply *shard = report->shards[index];
    for (size_t i = 0; i < index; i++) {
        if (str_equal(reply_get_str(report->shards[i], "server"), reply_get_str(shard, "server"))) {
            return;
        }
    }
    report->used_memory += reply_get_int(shard, "used_memory");
    report->maxmemory += reply_get_int(shard, "maxmemory");
}

static void add_later(struct report_reply *report, const redisReply *shard,
                      const struct settings *settings)
{
    int64_t count = reply_get_int(shard, "later");
    int64_t in_ms = MAX(reply_get_int(shard, "later_at") - reply_get_int(shard, "now"), 0);
    if (count && (!report->later || in_ms < report->later_in_ms)) {
        report->later_in_ms = in_ms;
        report->later_site = site_status_read(reply_get(shard, "later_site"), settings);
    }
    report->later += count;
}

static int64_t leases_on_all_shards(const struct report_reply *report, struct str process)
{
    int64_t sum = 0;
    for (size_t shard = 0; shard < report->shard_count; shard++) {
        const redisReply *workers = reply_get(report->shards[shard], "processes");
        for (size_t i = 0; i < reply_count(workers); i++) {
            if (str_equal(reply_get_str(reply_at(workers, i), "process"), process)) {
                sum += reply_get_int(reply_at(workers, i), "leases");
            }
        }
    }
    return sum;
}

/* Every daemon has a worker on the hub. */
static void read_processes(struct report_reply *report)
{
    const redisReply *workers = reply_get(report->shards[SHARD_HUB], "processes");
    report->process_count = reply_count(workers);
    report->processes = mem_resize(NULL, report->process_count + 1, sizeof *report->processes);
    for (size_t i = 0; i < report->process_count; i++) {
        const redisReply *worker = reply_at(workers, i);
        struct str role = reply_get_str(worker, "role");
        struct str name = reply_get_str(worker, "process");
        report->processes[i] = (struct report_reply_process){
            .role = str_is(role, "fetch")    ? ROLE_FETCHER
                    : str_is(role, "parse")  ? ROLE_PARSER
                    : str_is(role, "render") ? ROLE_RENDERER
                                             : ROLE_UPDATER,
            .name = name,
            .stall = reply_get_str(worker, "stalled"),
            .leases = report->shard_count > 1 ? leases_on_all_shards(report, name)
                                              : reply_get_int(worker, "leases"),
            .capacity = reply_get_int(worker, "capacity"),
            .busy_permille = reply_get_int(worker, "busy"),
            .cpu_permille = reply_get_int(worker, "cpu"),
        };
    }
}

/* Merges the shards' sorted lists called `name` into `merged`. Returns how many it took. */
static size_t merge(const struct report_reply *report, const char *name,
                    bool (*precedes)(const redisReply *a, const redisReply *b),
                    const redisReply **merged, size_t most)
{
    size_t taken[1 + SETTINGS_MOST_SHARDS] = {0};
    for (size_t count = 0; count < most; count++) {
        size_t from = 0;
        merged[count] = NULL;
        for (size_t i = 0; i < report->shard_count; i++) {
            const redisReply *head = reply_at(reply_get(report->shards[i], name), taken[i]);
            if (head && (!merged[count] || precedes(head, merged[count]))) {
                merged[count] = head;
                from = i;
            }
        }
        if (!merged[count]) {
            return count;
        }
        taken[from]++;
    }
    return most;
}

static bool is_fuller(const redisReply *a, const redisReply *b)
{
    return site_reply_read(a).waiting > site_reply_read(b).waiting;
}

static void read_sites(struct report_reply *report, const struct settings *settings)
{
    const redisReply *sites[REPORT_REPLY_MOST_SITES];
    report->site_count = merge(report, "sites", is_fuller, sites, COUNT_OF(sites));
    for (size_t i = 0; i < report->site_count; i++) {
        report->sites[i] = site_status_read(sites[i], settings);
    }
}

static bool is_newer(const redisReply *a, const redisReply *b)
{
    struct str first = json_text_get(reply_str(a), "at");
    struct str second = json_text_get(reply_str(b), "at");
    return first.len && first.len == second.len && memcmp(first.ptr, second.ptr, first.len) > 0;
}

static void read_recent(const struct report_reply *report, const char *kind,
                        struct report_reply_recent *recent)
{
    const redisReply *texts[REPORT_REPLY_MOST_RECENT];
    recent->count = merge(report, kind, is_newer, texts, COUNT_OF(texts));
    for (size_t i = 0; i < recent->count; i++) {
        recent->texts[i] = reply_str(texts[i]);
    }
}

bool report_reply_read(struct report_reply *report, struct control *control,
                       const struct settings *settings, struct error *err)
{
    for (size_t shard = 0; shard <= control->shards; shard++) {
        redisReply *reply =
            control_take_reply(control, shard, (struct call){.script = &SCRIPT_REPORT}, err);
        if (!reply) {
            return false;
        }
        report->shards[report->shard_count++] = reply;
        add_totals(&report->totals, reply);
        add_flow(report, reply);
        add_memory(report, shard);
        add_later(report, reply, settings);
    }
    report->now_ms = reply_get_int(report->shards[SHARD_HUB], "now");
    read_processes(report);
    read_sites(report, settings);
    read_recent(report, "pages", &report->pages);
    read_recent(report, "errors", &report->errors);
    return true;
}

void report_reply_clear(struct report_reply *report)
{
    for (size_t i = 0; i < report->shard_count; i++) {
        freeReplyObject(report->shards[i]);
    }
    free(report->processes);
    *report = (struct report_reply){0};
}
