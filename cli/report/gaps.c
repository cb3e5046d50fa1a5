#include "cli/report/gaps.h"

#include <inttypes.h>

#include "cli/report/put_off.h"
#include "cli/report/summary.h"
#include "common/core/base/mem.h"
#include "common/io/log.h"

enum {
    MOST_CAPPED = 1000 /* lua/lib/traps/capped.lua counts no more */
};

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int64_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void write_rest(struct buf *out, const json_t *shown, int64_t count)
{
    int64_t rest = count - (int64_t)json_array_size(shown);
    if (rest > 0) {
        summary_add_row(out, "", "and %" PRId64 " more host%s", rest, rest == 1 ? "" : "s");
    }
}

void gaps_write_hosts(struct buf *out, const json_t *status)
{
    const json_t *down = json_object_get(status, "down");
    const json_t *missing = json_object_get(status, "missing");
    const json_t *errors = json_object_get(json_object_get(status, "tallies"), "error");
    for (size_t i = 0; i < json_array_size(down); i++) {
        const json_t *each = json_array_get(down, i);
        summary_add_row(out, i ? "" : "down", "%s%s since %s, and awaited until %s: %s",
                        text_at(each, "origin"),
                        json_is_true(json_object_get(each, "wall")) ? ", behind a wall" : "",
                        text_at(each, "since"), text_at(each, "until"), text_at(each, "error"));
    }
    write_rest(out, down, number_at(status, "down_count"));
    for (size_t i = 0; i < json_array_size(missing); i++) {
        const json_t *each = json_array_get(missing, i);
        int64_t pages = number_at(each, "pages");
        summary_add_row(out, i ? "" : "missing",
                        "%" PRId64 " page%s of %s and whatever lies behind %s, because %s: %s",
                        pages, pages == 1 ? "" : "s", text_at(each, "host"),
                        pages == 1 ? "it" : "them",
                        number_at(errors, "render") || number_at(errors, "file") ||
                                number_at(errors, "pdf") || number_at(errors, "blocked")
                            ? "of failures such as"
                            : "the host kept failing",
                        text_at(each, "error"));
    }
    write_rest(out, missing, number_at(status, "missing_hosts"));
}

void gaps_write_partial(struct buf *out, const json_t *status)
{
    const json_t *partial = json_object_get(json_object_get(status, "tallies"), "partial");
    int64_t long_pages = number_at(partial, "max_body");
    int64_t others = number_at(partial, "limit");
    if (long_pages > 0) {
        summary_add_row(out, "missing", "the rest of %" PRId64 " page%s longer than max-body",
                        long_pages, long_pages == 1 ? " that is" : "s that are");
    }
    if (others > 0) {
        summary_add_row(out, "missing",
                        "the rest of %" PRId64 " page%s past a fixed limit, such as 50,000 links; "
                        "their records are truncated, and the links that they lack can be seeds",
                        others, others == 1 ? "" : "s");
    }
}

void gaps_write_loss(struct buf *out, const json_t *status)
{
    if (text_at(status, "restored_at")) {
        summary_add_row(
            out, "notice",
            "Redis had lost the crawl at %s, and it was restored from the store. Cookies, "
            "pauses and pushed jobs that had reached no store were not",
            text_at(status, "restored_at"));
    }
}

static void write_unfinished(struct buf *out, const struct status *status)
{
    int64_t left = status_known(status) - status_done(status) + status->queues[QUEUE_FETCH];
    const char *paused = json_string_value(json_array_get(status->paused_hosts, 0));
    const char *why = status->down_count || !status->is_settled || status->is_walking
                          ? "because --max-time has passed"
                      : paused ? "because of a pause"
                               : "because they wait for their not_before";
    summary_add_row(out, "not fetched", "%" PRId64 " known page%s, %s", left, left == 1 ? "" : "s",
                    why);
    for (size_t i = 0; i < json_array_size(status->paused_hosts); i++) {
        const char *host = json_string_value(json_array_get(status->paused_hosts, i));
        summary_add_row(out, i ? "" : "paused", "%s, until trawl resume %s", host, host);
    }
}

void gaps_add_raised_cap(struct buf *command, const struct status *status,
                         const struct settings *settings, bool is_flag)
{
    const struct {
        const char *word, *name;
        int64_t value;
    } caps[] = {
        {"query_variants", "max-query-variants", settings->max_query_variants},
        {"repeats", "max-segment-repeats", settings->max_segment_repeats},
        {"series", "max-series", settings->max_series},
        {"url_length", "max-url-length", settings->max_url_length},
    };
    for (size_t i = 0; status->capped_links && i < COUNT_OF(caps); i++) {
        if (strcmp(status->cap, caps[i].word) == 0) {
            buf_printf(command, " %s%s=%" PRId64, is_flag ? "--" : "", caps[i].name,
                       10 * caps[i].value);
        }
    }
    if (status_tally(status, "partial", "max_body") > 0) {
        buf_printf(command, " %smax-body=%dMB", is_flag ? "--" : "", SETTINGS_LARGEST_BODY >> 20);
    }
}

static void write_capped(struct buf *out, const struct status *status)
{
    const struct put_off_reason *reason = put_off_find(str_of(status->cap));
    int64_t count = status->capped_links;
    if (count && reason) {
        summary_add_row(out, "missing",
                        "%" PRId64
                        "%s link%s that may be real, %s because %s; if %s junk, --exclude %s",
                        count, count >= MOST_CAPPED ? " or more" : "", count == 1 ? "" : "s",
                        count == 1 ? "stopped" : "such as one stopped", reason->because,
                        count == 1 ? "it is" : "they are", count == 1 ? "it" : "them");
    }
}

void gaps_log(const struct status *status, const char *command, const char *where)
{
    json_t *json = status_to_json(status);
    struct buf text = {0};
    log_report("The crawl is incomplete.");
    if (!status->finished) {
        write_unfinished(&text, status);
    }
    gaps_write_hosts(&text, json);
    gaps_write_partial(&text, json);
    write_capped(&text, status);
    summary_log(buf_str(&text));
    if (status_tally(status, "error", "blocked")) {
        const json_t *missing = json_object_get(json, "missing");
        log_report(
            "If what looks like a wall is the site's real state, first run: trawl accept %s%s",
            json_array_size(missing) == 1 ? text_at(json_array_get(missing, 0), "host") : "HOST",
            where);
    }
    if (!status->finished || status->missing_pages || status->capped_links ||
        status_tally(status, "partial", "max_body") > 0) {
        log_report("To get the rest: %s", command);
    }
    buf_clear(&text);
    json_decref(json);
}
