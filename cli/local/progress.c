#include "cli/local/progress.h"

#include <inttypes.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/core/base/text.h"
#include "common/core/base/units.h"
#include "common/io/log.h"
#include "common/io/service.h"

enum {
    LIVE_MS = 150,
    QUIET_MS = 5000,
    SAMPLE_MS = 1000,
    SMOOTHING_MS = 5000
};

void progress_init(struct progress *progress, const struct status *status)
{
    int64_t now_ms = service_now_ms();
    int64_t done = status->counts[COUNT_DONE];
    *progress = (struct progress){
        isatty(STDERR_FILENO) && !log_is_json(), false, now_ms, now_ms, now_ms, done, done, -1};
}

static void sample(struct progress *progress, int64_t done, int64_t now_ms)
{
    double span_ms = (double)(now_ms - progress->sampled_ms);
    if (span_ms < SAMPLE_MS) {
        return;
    }
    double rate = fmax((double)(done - progress->done_at_sample), 0) * 1000 / span_ms;
    double weight = progress->pages_per_s < 0 ? 1 : fmin(span_ms / SMOOTHING_MS, 1);
    progress->pages_per_s += (rate - progress->pages_per_s) * weight;
    progress->sampled_ms = now_ms;
    progress->done_at_sample = done;
}

static void write_outage(const struct status *status, struct buf *out)
{
    const json_t *first = json_array_get(status->down, 0);
    buf_add_text(out, "  waiting for ");
    text_add_printable(out, str_of(json_string_value(json_object_get(first, "origin"))));
    buf_printf(out, " until %s", json_string_value(json_object_get(first, "until")));
    if (status->down_count > 1) {
        buf_printf(out, ", and for %" PRId64 " more", status->down_count - 1);
    }
    buf_add_text(out, ": ");
    text_add_printable(out, str_of(json_string_value(json_object_get(first, "error"))));
}

static void write_line(const struct progress *progress, const struct status *status,
                       const struct round_forecast *round_forecast, struct buf *out)
{
    int64_t done = status_done(status);
    int64_t known = status_known(status);
    const struct forecast *forecast = &round_forecast->forecast;
    double rate = fmax(progress->pages_per_s, 0);
    buf_printf(out, "%" PRId64 "/%" PRId64 " pages  %.*f/s  %" PRId64 " errors", done, known,
               rate < 10, rate, status_tally(status, "error", NULL));
    if (progress->is_disk_full) {
        buf_add_text(out, "  waiting for room on the disk");
        return;
    }
    if (json_array_size(status->down)) {
        write_outage(status, out);
        return;
    }
    if (round_forecast->sleeps_until_ms) {
        buf_printf(out, "  sleeping until %s", units_time(round_forecast->sleeps_until_ms).text);
        return;
    }
    buf_printf(out, "  queues: fetch %" PRId64 " parse %" PRId64 " update %" PRId64,
               status->counts[COUNT_WAITING] + status->queues[QUEUE_FETCH],
               status->queues[QUEUE_PARSE], status->queues[QUEUE_UPDATE]);
    if (status->rendering) {
        buf_printf(out, " render %" PRId64, status->rendering);
    }
    if (strcmp(status->state, "paused") == 0) {
        buf_add_text(out, "  paused");
    } else if (rate > 0.001) {
        /* The pace of late knows the machine, and the forecast knows the window. */
        double left_ms = fmax((double)(known - done) / rate * 1000,
                              (double)(forecast->ends_ms - forecast->now_ms));
        buf_printf(out, "  %s left", units_duration(llround(ceil(left_ms / 1000)) * 1000).text);
    }
}

void progress_show(struct progress *progress, const struct status *status,
                   const struct round_forecast *round_forecast)
{
    int64_t now_ms = service_now_ms();
    sample(progress, status->counts[COUNT_DONE], now_ms);
    if (now_ms - progress->shown_ms < (progress->is_live ? LIVE_MS : QUIET_MS)) {
        return;
    }
    struct buf line = {0};
    struct winsize window = {0};
    progress->shown_ms = now_ms;
    write_line(progress, status, round_forecast, &line);
    if (progress->is_live && ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col) {
        buf_truncate(&line, window.ws_col - 1U); /* a line that wraps cannot be written over */
    }
    if (log_is_json()) {
        log_info("%s", buf_text(&line));
    } else {
        fprintf(stderr, progress->is_live ? "\r%s\033[K" : "%s\n", buf_text(&line));
    }
    buf_clear(&line);
}

void progress_erase(const struct progress *progress)
{
    if (progress->is_live) {
        fputs("\r\033[K", stderr);
    }
}
