#include "cli/serve/routes/metrics.h"

#include "common/core/base/mem.h"
#include "common/queue/control/status.h"

struct metric;

struct writer {
    const json_t *report;
    const struct metric *metric;
    struct buf *out;
};

struct metric {
    const char *name, *type;
    void (*write)(const struct writer *writer, const json_t *value);
    const char *path;  /* of the value in the report, its keys joined by dots */
    const char *label; /* that tells its samples apart, if it has several */
    const char *help;
};

static const json_t *find(const json_t *json, const char *path)
{
    for (struct str rest = str_of(path); rest.len;) {
        struct str key = str_cut(&rest, '.');
        json = json_object_getn(json, key.ptr, key.len);
    }
    return json;
}

static void add_label(struct buf *out, const char *name, const char *value)
{
    buf_printf(out, "%s=\"", name);
    for (; value && *value; value++) {
        buf_add_text(out, strchr("\\\"\n", *value) ? "\\" : "");
        buf_add(out, *value == '\n' ? STR("n") : (struct str){value, 1});
    }
    buf_add_char(out, '"');
}

/* `which` is the value of the metric's label, or NULL. */
static void add_sample(const struct writer *writer, const char *suffix, const char *which,
                       double value)
{
    buf_printf(writer->out, "trawl_%s%s{", writer->metric->name, suffix);
    add_label(writer->out, "crawl", json_string_value(find(writer->report, "name")));
    if (which) {
        buf_add_char(writer->out, ',');
        add_label(writer->out, writer->metric->label, which);
    }
    buf_printf(writer->out, "} %.16g\n", value);
}

static void write_value(const struct writer *writer, const json_t *value)
{
    if (json_is_number(value) || json_is_boolean(value)) {
        add_sample(writer, "", NULL, json_is_true(value) ? 1 : json_number_value(value));
    }
}

/* A tally of 0 is absent from the report. */
static void write_count(const struct writer *writer, const json_t *tally)
{
    add_sample(writer, "", NULL, json_number_value(tally));
}

static void write_members(const struct writer *writer, const json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        add_sample(writer, "", key, json_number_value(value));
    }
}

static void write_stages(const struct writer *writer, const json_t *report)
{
    for (enum status_count count = COUNT_WAITING; count <= COUNT_UPDATING; count++) {
        const char *stage = STATUS_COUNT_NAMES[count];
        add_sample(writer, "", stage, json_number_value(find(report, stage)));
    }
}

static void write_state(const struct writer *writer, const json_t *state)
{
    static const char *const states[] = {"running", "paused", "finished"};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        add_sample(writer, "", states[i], str_is(str_of(json_string_value(state)), states[i]));
    }
}

static void write_word(const struct writer *writer, const json_t *word)
{
    add_sample(writer, "", json_string_value(word), 1);
}

static void write_loads(const struct writer *writer, const json_t *processes)
{
    for (enum status_role role = 0; role < STATUS_ROLES; role++) {
        double sum = 0;
        int count = 0;
        for (size_t i = 0; i < json_array_size(processes); i++) {
            const json_t *process = json_array_get(processes, i);
            if (str_is(str_of(json_string_value(find(process, "role"))), STATUS_ROLE_NAMES[role])) {
                sum += json_number_value(find(process, "load"));
                count++;
            }
        }
        if (count) {
            add_sample(writer, "", STATUS_ROLE_NAMES[role], sum / count);
        }
    }
}

static void write_histogram(const struct writer *writer, const json_t *totals)
{
    const json_t *buckets = find(totals, "response_buckets");
    double count = json_number_value(find(totals, "responses"));
    for (size_t i = 0; i < json_array_size(buckets); i++) {
        const json_t *bucket = json_array_get(buckets, i);
        char *bound = mem_printf("%g", json_number_value(json_array_get(bucket, 0)));
        add_sample(writer, "_bucket", bound, json_number_value(json_array_get(bucket, 1)));
        free(bound);
    }
    add_sample(writer, "_bucket", "+Inf", count);
    add_sample(writer, "_sum", NULL, json_number_value(find(totals, "response_seconds_sum")));
    add_sample(writer, "_count", NULL, count);
}

static const struct metric METRICS[] = {
    {"state", "gauge", write_state, "state", "state", "1 for the state that the crawl is in."},
    {"bottleneck", "gauge", write_word, "bottleneck.kind", "kind",
     "1 for what holds the crawl back."},
    {"halts", "gauge", write_value, "halt_count", NULL,
     "Reasons for which the crawl has paused itself or a host."},
    {"complete", "gauge", write_value, "complete", NULL,
     "1 if the crawl is finished and lacks no page."},
    {"paused_hosts", "gauge", write_value, "paused_count", NULL, "Hosts that are paused."},
    {"down_origins", "gauge", write_value, "down_count", NULL,
     "Origins that are down or behind a wall, and are waited for."},
    {"missing_pages", "gauge", write_value, "missing_pages", NULL,
     "Pages that this round has given up on, and that leave it incomplete."},
    {"capped_links", "gauge", write_value, "capped_links", NULL,
     "Links that a cap against traps has stopped, and that may be real."},
    {"partial_pages", "gauge", write_value, "partial_pages", NULL,
     "Pages of this round that a limit has cut, though the operator did not lower it."},
    {"queue_length", "gauge", write_members, "queues", "queue", "Entries in each Redis list."},
    {"jobs", "gauge", write_stages, "", "stage", "Unfinished jobs in each stage."},
    {"overflow_jobs", "gauge", write_value, "overflow", NULL,
     "Waiting jobs that are in the store."},
    {"rendering_jobs", "gauge", write_value, "rendering", NULL,
     "Parsing jobs that are with the renderers."},
    {"jobs_admitted_total", "counter", write_value, "admitted", NULL, "Jobs admitted."},
    {"jobs_done_total", "counter", write_value, "done", NULL, "Jobs finished."},
    {"jobs_dead_total", "counter", write_value, "totals.dead", NULL, "Jobs given up on."},
    {"workers", "gauge", write_members, "workers", "role", "Live daemons."},
    {"worker_load_ratio", "gauge", write_loads, "processes", "role",
     "Mean load of the live daemons, from 0 to 1."},
    {"requests_total", "counter", write_value, "totals.requests", NULL, "HTTP requests made."},
    {"requests_reused_total", "counter", write_value, "totals.reused", NULL,
     "Requests made on a connection that was already open."},
    {"received_bytes_total", "counter", write_value, "totals.bytes", NULL, "Bytes received."},
    {"response_seconds", "histogram", write_histogram, "totals", "le", "Time taken by responses."},
    {"answers_total", "counter", write_members, "tallies.status", "status",
     "Answers in this round, by class, such as 2xx."},
    {"outcomes_total", "counter", write_members, "tallies.outcome", "outcome",
     "Records in this round, by outcome."},
    {"errors_total", "counter", write_members, "tallies.error", "error",
     "Failures in this round, by cause."},
    {"skipped_total", "counter", write_members, "tallies.skipped", "cause",
     "URLs skipped in this round, by cause."},
    {"unadmitted_total", "counter", write_members, "tallies.unadmitted", "cause",
     "URLs not admitted in this round, by cause."},
    {"changes_total", "counter", write_members, "tallies.change", "change",
     "Pages in this round, by how they have changed."},
    {"rendered_total", "counter", write_count, "tallies.rendered.pages", NULL,
     "Pages rendered in this round."},
    {"files_total", "counter", write_count, "tallies.files.pages", NULL,
     "Files saved in this round."},
    {"duplicates_total", "counter", write_count, "tallies.duplicates.pages", NULL,
     "Pages in this round that have the content of another."},
    {"round", "gauge", write_value, "round.number", NULL, "The number of the round."},
    {"remaining_seconds", "gauge", write_value, "seconds_left", NULL,
     "The time that the known pages are expected to take."},
    {"deadline_at_risk", "gauge", write_value, "forecast.late", NULL,
     "1 if the round is expected to miss its deadline."},
    {"redis_used_bytes", "gauge", write_value, "redis.used_memory", NULL, "Redis's used_memory."},
    {"redis_limit_bytes", "gauge", write_value, "redis.maxmemory", NULL,
     "Redis's maxmemory; 0 if it has none."},
};

void metrics_write(const json_t *report, struct buf *out)
{
    for (const struct metric *metric = METRICS; metric < METRICS + COUNT_OF(METRICS); metric++) {
        buf_printf(out, "# HELP trawl_%s %s\n", metric->name, metric->help);
        buf_printf(out, "# TYPE trawl_%s %s\n", metric->name, metric->type);
        metric->write(&(struct writer){report, metric, out}, find(report, metric->path));
    }
}
