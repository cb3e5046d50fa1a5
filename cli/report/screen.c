#include "cli/report/screen.h"

#include <math.h>
#include <sys/param.h>

#include "cli/report/gaps.h"
#include "cli/report/put_off.h"
#include "cli/report/summary.h"
#include "common/core/base/units.h"
#include "common/queue/control/status.h"

enum {
    MOST_PROCESSES = 12,
    MOST_ERRORS = 3
};

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void write_numbers(struct buf *out, const char *label, const json_t *object,
                          const char *const *names, size_t count)
{
    struct buf line = {0};
    for (size_t i = 0; i < count && json_object_get(object, names[i]); i++) {
        buf_printf(&line, "%s%.0f %s", i ? ", " : "", number_at(object, names[i]), names[i]);
    }
    summary_add_row(out, label, "%s", buf_text(&line));
    buf_clear(&line);
}

static void write_texts(struct buf *out, const char *label, const json_t *texts)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        summary_add_row(out, i ? "" : label, "%s", json_string_value(json_array_get(texts, i)));
    }
}

static void write_progress(const json_t *report, struct buf *out)
{
    const json_t *round = json_object_get(report, "round");
    const char *warning = text_at(json_object_get(report, "forecast"), "warning");
    double seconds = ceil(number_at(report, "seconds_left"));
    double pace = number_at(report, "pages_per_second");
    summary_add_row(out, "round", "%.0f: %.0f of %.0f done%s%s%s", number_at(round, "number"),
                    number_at(round, "done"), number_at(round, "known"), seconds > 0 ? ", " : "",
                    seconds > 0 ? units_duration(llround(seconds * 1000)).text : "",
                    seconds > 0 ? " left" : "");
    summary_add_row(out, "speed", "%.*f pages and %s a second", pace < 10, pace,
                    units_size(llround(number_at(report, "bytes_per_second"))).text);
    if (*text_at(report, "ended_at")) {
        summary_add_row(out, "ran", "from %s to %s", text_at(report, "began_at"),
                        text_at(report, "ended_at"));
    }
    if (*text_at(report, "sleeps_until")) {
        summary_add_row(out, "window", "sleeping until %s", text_at(report, "sleeps_until"));
    }
    if (*warning) {
        summary_add_row(out, "warning", "%s", warning);
    }
    write_texts(out, "warning", json_object_get(report, "halts"));
    gaps_write_loss(out, report);
    gaps_write_hosts(out, report);
    gaps_write_partial(out, report);
    if (number_at(report, "capped_links") > 0) {
        summary_add_row(out, "missing",
                        "links that a cap against traps has stopped, and that may be real: %.0f",
                        number_at(report, "capped_links"));
    }
}

static void write_jobs(const json_t *report, struct buf *out)
{
    write_numbers(out, "jobs", report, STATUS_COUNT_NAMES, STATUS_COUNTS);
    if (number_at(report, "overflow") > 0) {
        summary_add_row(out, "", "%.0f of those waiting are in the store",
                        number_at(report, "overflow"));
    }
    if (number_at(report, "rendering") > 0) {
        summary_add_row(out, "", "%.0f of those parsing are with the renderers",
                        number_at(report, "rendering"));
    }
}

static void write_tallies(const json_t *tallies, struct buf *out)
{
    const json_t *skipped = json_object_get(tallies, "skipped");
    summary_write(out, tallies, NULL);
    if (number_at(skipped, "trap") > 0) {
        summary_add_row(out, "learned",
                        "some kinds of link lead to nothing new, and are put off; trawl why URL "
                        "shows the evidence");
    }
    if (put_off_is_among(skipped)) {
        summary_add_row(
            out, "put off",
            "trawl export --deferred lists the links that a looser setting would fetch");
    }
}

static void write_paused(const json_t *report, struct buf *out)
{
    const json_t *shown = json_object_get(report, "paused_hosts");
    double rest = number_at(report, "paused_count") - (double)json_array_size(shown);
    write_texts(out, "paused", shown);
    if (rest > 0) {
        summary_add_row(out, "", "and %.0f more", rest);
    }
}

static void write_processes(const json_t *processes, struct buf *out)
{
    size_t count = json_array_size(processes);
    for (size_t i = 0; i < MIN(count, MOST_PROCESSES); i++) {
        const json_t *each = json_array_get(processes, i);
        summary_add_row(out, "", "%-7s %.0f on %s: load %.0f%%, %.2f cores%s",
                        text_at(each, "role"), number_at(each, "pid"), text_at(each, "machine"),
                        100 * number_at(each, "load"), number_at(each, "cpu"),
                        json_is_true(json_object_get(each, "stalled")) ? ", stalled" : "");
    }
    if (count > MOST_PROCESSES) {
        summary_add_row(out, "", "and %zu more, which --json lists", count - MOST_PROCESSES);
    }
}

static void write_hosts(const json_t *hosts, struct buf *out)
{
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        summary_add_row(out, i ? "" : "hosts", "%s: %.0f waiting, %.0f fetching, held by %s",
                        text_at(host, "host"), number_at(host, "waiting"),
                        number_at(host, "fetching"), text_at(host, "held_by"));
    }
}

static void write_errors(const json_t *errors, struct buf *out)
{
    for (size_t i = 0; i < MIN(json_array_size(errors), MOST_ERRORS); i++) {
        const json_t *each = json_array_get(errors, i);
        summary_add_row(out, i ? "" : "last errors", "%s: %s", text_at(each, "url"),
                        text_at(each, "error_detail"));
    }
}

static void write_memory(const json_t *redis, struct buf *out)
{
    int64_t most = llround(number_at(redis, "maxmemory"));
    summary_add_row(out, "Redis", "%s%s%s",
                    units_size(llround(number_at(redis, "used_memory"))).text,
                    most ? " of " : ", with no maxmemory", most ? units_size(most).text : "");
}

void screen_write(const json_t *report, struct buf *out)
{
    const json_t *bottleneck = json_object_get(report, "bottleneck");
    summary_add_row(out, strcmp(text_at(bottleneck, "kind"), "finished") ? "bottleneck" : "state",
                    "%s", text_at(bottleneck, "sentence"));
    write_progress(report, out);
    write_jobs(report, out);
    write_numbers(out, "queues", json_object_get(report, "queues"), STATUS_QUEUE_NAMES,
                  STATUS_QUEUES);
    write_tallies(json_object_get(report, "tallies"), out);
    write_memory(json_object_get(report, "redis"), out);
    write_numbers(out, "workers", json_object_get(report, "workers"), STATUS_ROLE_NAMES,
                  STATUS_ROLES);
    write_processes(json_object_get(report, "processes"), out);
    write_paused(report, out);
    write_hosts(json_object_get(report, "hosts"), out);
    write_errors(json_object_get(json_object_get(report, "recent"), "errors"), out);
}

/* A long line wraps. Counting its bytes as columns errs on the safe side. */
void screen_fit(struct str text, size_t rows, size_t columns, struct buf *out)
{
    for (size_t used = 0; text.len;) {
        struct str line = str_cut(&text, '\n');
        used += line.len / columns + 1;
        if (used >= rows) {
            return;
        }
        buf_add(out, line);
        buf_add_char(out, '\n');
    }
}
