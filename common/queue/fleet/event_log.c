#include "common/queue/fleet/event_log.h"

#include "common/core/base/units.h"
#include "common/queue/calls.h"

void event_log_describe_page(const struct stage_job *stage_job, const char *verb, struct buf *out)
{
    const struct record *record = &stage_job->record;
    buf_printf(out, "%s %.*s: ", verb, STR_ARG(url_href(&stage_job->job.url)));
    if (record_get(record, RECORD_ERROR).ptr) {
        buf_printf(out, "%s (%.*s)", record_get(record, RECORD_ERROR).ptr,
                   STR_ARG(record_get(record, RECORD_ERROR_DETAIL)));
    } else {
        buf_printf(out, "%.*s in %s", STR_ARG(record_get(record, RECORD_STATUS)),
                   units_duration(record_get_int(record, RECORD_ELAPSED_MS)).text);
    }
}

void event_log_describe_origin(struct str site, struct str origin, struct buf *out)
{
    struct str scheme = str_cut(&origin, '/');
    struct str port = str_skip(scheme, 1);
    buf_add_text(out, str_starts(scheme, "s") ? "https://" : "http://");
    buf_add(out, origin.ptr ? origin : site);
    buf_add_text(out, port.len ? ":" : "");
    buf_add(out, port);
}

static void log_event(struct event_reply event)
{
    struct buf origin = {0};
    event_log_describe_origin(event.site, event.origin, &origin);
    if (str_is(event.kind, "down")) {
        log_warn("%s is down, so its jobs fail: %.*s", origin.ptr, STR_ARG(event.detail));
    } else if (str_is(event.kind, "awaited")) {
        log_warn("%s is down, so its jobs wait for up to %s: %.*s", origin.ptr,
                 units_duration((event.ms + 999) / 1000 * 1000).text, STR_ARG(event.detail));
    } else if (str_is(event.kind, "given_up")) {
        log_warn("%s has been down for %s, which is max-outage, so its jobs fail: %.*s", origin.ptr,
                 units_duration(event.ms).text, STR_ARG(event.detail));
    } else if (str_is(event.kind, "wall")) {
        log_warn("%.*s", STR_ARG(event.detail));
    } else if (str_is(event.kind, "back")) {
        log_info("%s is back", origin.ptr);
    } else if (str_is(event.kind, "strained")) {
        log_info("%.*s is failing or answering slowly, so it is asked less often",
                 STR_ARG(event.site));
    } else if (str_is(event.kind, "recovered")) {
        log_info("%.*s has recovered, and is asked at its full pace again", STR_ARG(event.site));
    } else {
        log_info("%.*s is held for %s by %s", STR_ARG(event.site), units_duration(event.ms).text,
                 str_is(event.kind, "asked") ? "its Retry-After" : "a back-off after a 429 or 503");
    }
    buf_clear(&origin);
}

void event_log_sites(const redisReply *events, struct log_quota *quota)
{
    log_quota_renew(quota, EVENT_LOG_SITE_TOPIC);
    for (size_t i = 0; i < reply_count(events); i++) {
        if (log_quota_take(quota)) {
            log_event(event_reply_read(reply_at(events, i)));
        }
    }
}
