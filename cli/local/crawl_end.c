#include "cli/local/crawl_end.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/local/crawl_mirror.h"
#include "cli/local/link_check.h"
#include "cli/local/round_note.h"
#include "cli/report/command_line.h"
#include "cli/report/gaps.h"
#include "cli/report/put_off.h"
#include "cli/report/summary.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/io/log.h"
#include "common/io/service.h"

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static bool on_fetched_row(void *found, const struct record *record, int64_t cursor)
{
    (void)record;
    (void)cursor;
    *(bool *)found = true;
    return false;
}

/* The tallies do not know of rows that `trawl reparse` has mended since, so for a first round the
 * store is asked too. A later round that has lost its pages to an outage is incomplete instead. */
static bool has_nothing(const struct crawl *crawl)
{
    const struct status *status = &crawl->status;
    bool has_any = status_tally(status, "outcome", "fetched") > 0;
    if (!has_any && status->round.number == 1) {
        store_read(crawl->store, &(struct store_filter){.outcome = "fetched", .lean = true},
                   on_fetched_row, &has_any, &(struct error){0});
        return !has_any;
    }
    return !has_any && status->finished && status_done(status) > 0 && !status->missing_pages;
}

static void report_headline(const struct crawl *crawl, int code, bool is_empty, bool is_limited)
{
    const struct status *status = &crawl->status;
    const char *dir = crawl->options.dir.path;
    int64_t done = status_done(status);
    int64_t pages = MIN(status->counts[COUNT_DONE] - crawl->done_at_start, done);
    struct units_text elapsed = units_duration(service_now_ms() - crawl->began_ms);
    if (code != EXIT_DONE) {
        bool resumes = code == EXIT_INTERRUPTED && !crawl->options.checks_links;
        log_report("Stopped at %" PRId64 " of %" PRId64 " pages.%s", done, status_known(status),
                   resumes ? " The same command resumes." : "");
    } else if (status_has_gaps(status) || is_empty) {
        log_report("Ended with %" PRId64 " of %" PRId64 " pages, after %s.",
                   status_tally(status, "outcome", "fetched"), done, elapsed.text);
    } else if (pages == 0 && !crawl->round_filter.ptr) {
        log_report("Nothing was fetched: %s holds a finished crawl of %" PRId64 " page%s. Start "
                   "over with --fresh, or refresh it with: trawl recrawl --dir %s",
                   dir, done, plural(done), dir);
    } else {
        log_report("Finished: %" PRId64 " page%s in %s. The crawl is complete%s.", pages,
                   plural(pages), elapsed.text, is_limited ? " within its limits" : "");
    }
}

static void report(const struct crawl *crawl, int code, bool is_empty)
{
    struct buf limits = {0};
    struct buf text = {0};
    struct buf learned = {0};
    put_off_summarize(&limits, &learned, crawl->store,
                      settings_store_key(crawl->settings, crawl->options.dir.endpoint.name),
                      json_object_get(crawl->status.tallies, "skipped"));
    report_headline(crawl, code, is_empty,
                    limits.len || status_tally(&crawl->status, "truncated", NULL));
    json_t *json = status_to_json(&crawl->status);
    if (crawl->settings->render != RENDER_OFF) { /* An earlier run has counted them. */
        json_object_del(crawl->status.tallies, "shells");
    }
    summary_write(&text, crawl->status.tallies, crawl->store);
    buf_add(&text, buf_str(&learned));
    buf_add(&text, buf_str(&limits));
    buf_clear(&learned);
    gaps_write_loss(&text, json);
    summary_log(buf_str(&text));
    json_decref(json);
    buf_clear(&text);
    buf_clear(&limits);
}

static bool write_to(const struct crawl *crawl, const char *path, int64_t *written,
                     struct error *err)
{
    struct export_request request = crawl->options.output;
    request.path = path;
    request.filter.changed_in = flags_get(crawl->flags, "changed") ? crawl->status.round.number : 0;
    return export_write(crawl->store, &request, written, err);
}

bool crawl_end_rescue_changes(struct crawl *crawl, struct error *err)
{
    const struct export_request *output = &crawl->options.output;
    int number = (int)crawl->status.round.number;
    int64_t written;
    if (!output->path || !flags_get(crawl->flags, "changed")) {
        return true;
    }
    const char *ending = output->format->is_folder ? NULL : strrchr(output->path, '.');
    char *path = ending ? mem_printf("%.*s.round-%d%s", (int)(ending - output->path), output->path,
                                     number, ending)
                        : mem_strdup(output->path);
    bool ok = write_to(crawl, path, &written, err);
    if (ok) {
        log_warn("the changes of round %d may not have been read, and are now in %s", number, path);
    }
    free(path);
    return ok;
}

static bool write_output(const struct crawl *crawl, bool is_empty, struct error *err)
{
    const struct crawl_options *options = &crawl->options;
    const char *path = options->output.path;
    bool is_own = options->store == options->dir.store;
    int64_t written;
    if (!path || options->streams || link_check_takes_output(crawl)) {
        log_report("Records are in %s; to read them: trawl export %s %s", store_name(crawl->store),
                   is_own ? "--dir" : "--store",
                   is_own ? options->dir.path : store_name(crawl->store));
    } else if (is_empty && (access(path, F_OK) == 0 || options->output.format->needs_a_page)) {
        log_report("No page was fetched, so %s is left as it was.", path);
    } else if (write_to(crawl, path, &written, err)) {
        log_report("Wrote %" PRId64 " %s%s to %s; the crawl is in %s", written,
                   options->output.format->unit, plural(written), path, options->dir.path);
    } else if (!written && options->output.format->needs_a_page) {
        return error_wrap(err, "write %s", path);
    } else {
        struct error cause = *err;
        return error_set(err, "%.400s; nothing is lost, and the same command writes it",
                         cause.text);
    }
    return true;
}

/* A round gets one more try at what an outage has cost it. After that a host that is gone for good
 * must not keep the others from their next round. */
static bool note_round(const struct crawl *crawl, int code, struct error *err)
{
    const struct status *status = &crawl->status;
    struct round_note note = {.round = status->round.number,
                              .is_incomplete = (status->missing_pages || status->down_count) &&
                                               (!crawl->is_second_try || code == EXIT_INTERRUPTED)};
    note.is_given_up = status->missing_pages && !note.is_incomplete;
    if (crawl->round_filter.ptr && note.is_given_up) {
        log_report("This was round %d's second try. The next run starts a new round, which fetches "
                   "the missing pages too.",
                   (int)note.round);
    }
    return !crawl->round_filter.ptr || round_note_write(&crawl->options.dir, note, err);
}

static int explain_nothing(const struct crawl *crawl)
{
    const struct status *status = &crawl->status;
    if (status_tally(status, "error", "missing_field")) {
        log_error("no page has the required fields; mend the selectors");
    } else if (status_tally(status, "error", "pdf")) {
        log_error("no PDF could be read; once that is mended, run: trawl recrawl --dir %s",
                  crawl->options.dir.path);
    } else if (status_tally(status, "error", "render")) {
        log_error(
            "no page could be rendered; once the cause above is mended, run the command again");
    } else if (status_tally(status, "error", "file")) {
        log_error("no file was saved; once the cause above is mended, run the command again");
    } else if (crawl->round_filter.ptr) {
        log_error("no page answered");
    } else {
        log_error("no seed answered; once that is mended, %s",
                  status->missing_pages ? "run the same command again" : "add --fresh");
    }
    return EXIT_FAILED;
}

/* The folder has the seeds and the settings, but a round's list is given each time. */
static char *command_to_go_on(const struct crawl *crawl)
{
    static const char *const LEFT_OUT[] = {"input",    "encoding", "skip-invalid", "dir",   "file",
                                           "max-time", "fresh",    "store",        "token", NULL};
    const struct crawl_options *options = &crawl->options;
    struct buf line = {0};
    buf_add_text(&line, crawl->round_filter.ptr ? "trawl recrawl" : "trawl crawl");
    command_line_add(&line, "dir", options->dir.path);
    if (flags_is_typed(crawl->flags, "store")) {
        command_line_add(&line, "store", store_name(crawl->store));
    }
    command_line_add_typed(&line, crawl->flags, LEFT_OUT + (crawl->round_filter.ptr ? 3 : 0));
    gaps_add_raised_cap(&line, &crawl->status, crawl->settings, true);
    return buf_take(&line);
}

static void report_gaps(const struct crawl *crawl)
{
    char *command = command_to_go_on(crawl);
    struct buf where = {0};
    command_line_add(&where, "dir", crawl->options.dir.path);
    gaps_log(&crawl->status, command, buf_text(&where));
    buf_clear(&where);
    free(command);
}

/* --check-links starts over, so the command that goes on is not the same one. */
static void report_way_on(const struct crawl *crawl)
{
    char *command = command_to_go_on(crawl);
    log_report("To check the rest: %s", command);
    free(command);
}

int crawl_end(struct crawl *crawl, int code)
{
    const struct status *status = &crawl->status;
    struct error err;
    bool is_empty = has_nothing(crawl);
    report(crawl, code, is_empty);
    bool has_broken_links = false;
    bool is_written =
        write_output(crawl, is_empty, &err) && crawl_mirror_write(crawl, code, &err) &&
        (!crawl->settings->check_links || link_check_report(crawl, &has_broken_links, &err)) &&
        note_round(crawl, code, &err);
    if (!is_written) {
        log_error("%s", err.text);
    }
    if (code == EXIT_INTERRUPTED && crawl->options.checks_links) {
        report_way_on(crawl);
    }
    if (code == EXIT_INTERRUPTED || !is_written) {
        return code == EXIT_INTERRUPTED ? code : EXIT_FAILED;
    }
    if (code == EXIT_DONE && json_array_size(status->auto_paused)) {
        log_error("%s", json_string_value(json_array_get(status->auto_paused, 0)));
        return EXIT_FAILED;
    }
    if (code == EXIT_DONE && is_empty && !status_tally(status, "error", "blocked")) {
        return explain_nothing(crawl);
    }
    int checked = has_broken_links ? EXIT_BROKEN_LINKS : EXIT_DONE;
    if (code == EXIT_INCOMPLETE || status_has_gaps(status)) {
        report_gaps(crawl);
        return checked == EXIT_DONE ? EXIT_INCOMPLETE : checked;
    }
    return checked;
}
