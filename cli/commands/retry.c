#include <inttypes.h>

#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/input/user_text.h"
#include "cli/report/retry_note.h"

static const struct flag FLAGS[] = {
    {"error", 0, "WORD", "only those that failed so, such as timeout", false},
    {"host", 0, "HOST", "only those of this host", false},
    {0},
};

static int retry(struct crawl_handle *crawl, const struct flags *flags)
{
    const char *given = flags_get(flags, "host");
    struct error err;
    int64_t count = 0;
    char *host = given ? user_text_parse_host(given, false, &err) : NULL;
    if (given && !host) {
        return exit_usage(&err);
    }
    struct retry_filter filter = {.error = flags_get(flags, "error"), .host = host};
    bool ok = control_retry(&crawl->control, &filter, &count, &err);
    printf("Queued %" PRId64 " dead job%s again%s.\n", count, count == 1 ? "" : "s",
           filter.is_from_store ? ", and an updater queues the older failures from the store" : "");
    struct buf note = {0};
    retry_note_write(&filter.leftovers, &note);
    if (note.len) {
        puts(note.ptr);
    }
    buf_clear(&note);
    free(host);
    return ok ? EXIT_DONE : exit_failed(&err);
}

static int run(const struct flags *flags)
{
    return crawl_handle_run(flags, CRAWL_HANDLE_WRITE, retry);
}

const struct subcommand COMMAND_RETRY = {
    "retry",
    "queue dead jobs again",
    {
        .synopsis = "trawl retry [--error WORD] [--host HOST] [OPTION...]",
        .summary = "Gives dead jobs their attempts anew. Those that were invalid stay dead.",
        .tables = {FLAGS, ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS},
    },
    run,
};
