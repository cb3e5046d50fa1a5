#include <signal.h>

#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "common/export/deferred.h"
#include "common/export/export.h"
#include "common/io/log.h"

static const struct flag FLAGS[] = {
    {"format", 0, "jsonl|csv|xlsx|xml", "what to write (jsonl, or as -o ends)", false},
    {"output", 'o', "FILE", "where to; DIR/ for Markdown, FILE.xml for a sitemap", false},
    {"columns", 0, "NAME,...", "record keys, fields and meta.KEY", false},
    {"changed", 0, NULL, "only what the last round found new, changed or gone", false},
    {"deferred", 0, NULL, "in place of records, the links that are put off, and why", false},
    {"status", 0, "CODE,...", "only these, such as 404,5xx", false},
    {"outcome", 0, "WORD,...", "only fetched, failed or refused", false},
    {"host", 0, "HOST", "only this host", false},
    {0},
};

static bool read_request(struct export_request *request, const struct flags *flags,
                         struct error *err)
{
    const char *format = flags_get(flags, "format");
    *request = (struct export_request){
        .path = flags_get(flags, "output") ? flags_get(flags, "output") : "-",
        .columns = flags_get(flags, "columns"),
        .filter = {.status = flags_get(flags, "status"),
                   .outcome = flags_get(flags, "outcome"),
                   .host = flags_get(flags, "host")},
    };
    return (format ? export_format_of_name(format, &request->format, err)
                   : export_format_of_path(request->path, &request->format, err)) &&
           store_filter_check(&request->filter, err);
}

static bool check_deferred(const struct export_request *request, const struct flags *flags,
                           struct error *err)
{
    struct str format = str_of(request->format->name);
    bool is_plain = (str_is(format, "jsonl") || str_is(format, "csv")) && !request->columns &&
                    !request->filter.status && !request->filter.outcome &&
                    !flags_get(flags, "changed");
    return is_plain || !flags_get(flags, "deferred") ||
           error_set(err,
                     "--deferred writes links as jsonl or csv, and takes no filter but --host");
}

static bool choose_changes(struct store *store, struct store_filter *filter, struct error *err)
{
    struct store_round last;
    if (!store_last_round(store, &last, err)) {
        return false;
    }
    if (last.is_unfinished) {
        log_warn("round %d is unfinished, so these are only its changes so far", (int)last.number);
    } else if (last.number == 1) {
        log_warn("there has been only a first round, so all that it has stored is new; trawl "
                 "recrawl starts the next");
    }
    filter->changed_in = last.number;
    return true;
}

static int run(const struct flags *flags)
{
    struct export_request request;
    struct store *store;
    struct error err;
    int64_t written;
    if (!read_request(&request, flags, &err) || !check_deferred(&request, flags, &err)) {
        return exit_usage(&err);
    }
    signal(SIGPIPE, SIG_DFL); /* `| head` ends it quietly */
    int code = crawl_handle_open_store(flags, STORE_READ, &store);
    if (code == EXIT_DONE && flags_get(flags, "changed") &&
        !choose_changes(store, &request.filter, &err)) {
        code = exit_failed(&err);
    }
    export_write_fn *write = flags_get(flags, "deferred") ? deferred_write : export_write;
    if (code == EXIT_DONE && !write(store, &request, &written, &err)) {
        code = exit_failed(&err);
    }
    store_close(store);
    return code;
}

const struct subcommand COMMAND_EXPORT = {
    "export",
    "write a crawl's records as JSON Lines, CSV, Excel, Markdown or a sitemap",
    {
        .synopsis = "trawl export --dir DIR|--store STORE [--format jsonl|csv] [OPTION...]",
        .summary = "Writes the stored records out, during a crawl or after it. It needs no Redis.",
        .tables = {FLAGS, CRAWL_HANDLE_DIR_FLAGS, CRAWL_HANDLE_STORE_FLAGS, ENDPOINT_FLAGS},
    },
    run,
};
