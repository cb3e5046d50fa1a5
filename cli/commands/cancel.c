#include <inttypes.h>

#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/input/user_text.h"
#include "common/core/base/json_text.h"
#include "common/queue/control/status.h"

static const struct flag FLAGS[] = {
    {"host", 0, "HOST", "those of this host", false},
    {"id", 0, "ID", "those with this id", false},
    {"all", 0, NULL, "every one", false},
    {0},
};

static int cancel(struct crawl_handle *crawl, const struct flags *flags)
{
    const char *given = flags_get(flags, "host");
    struct buf id = {0};
    struct status status = {0};
    struct error err;
    int64_t count = 0;
    char *host = given ? user_text_parse_host(given, false, &err) : NULL;
    if (given && !host) {
        return exit_usage(&err);
    }
    if (flags_get(flags, "id")) {
        json_text_string(&id, str_of(flags_get(flags, "id")));
    }
    bool ok = control_cancel(&crawl->control,
                             host ? settings_site(crawl->settings, str_of(host)) : STR_NONE,
                             (struct str){id.ptr, id.len}, &count, &err);
    printf("Cancelled %" PRId64 " job%s.\n", count, count == 1 ? "" : "s");
    bool is_known = ok && status_read(&status, &crawl->control, &err);
    if (is_known && status.queues[QUEUE_FETCH]) {
        puts("Any that are in the inbox now are cancelled when a fetcher reads them.");
    }
    if (is_known && id.len && status.overflow) {
        puts("Any that wait in the store are cancelled when their turn comes.");
    }
    status_clear(&status);
    buf_clear(&id);
    free(host);
    return ok ? EXIT_DONE : exit_failed(&err);
}

static int run(const struct flags *flags)
{
    if (!flags_get(flags, "host") && !flags_get(flags, "id") && !flags_get(flags, "all")) {
        return exit_usage(&(struct error){"say which jobs with --host, --id or --all"});
    }
    return crawl_handle_run(flags, CRAWL_HANDLE_WRITE, cancel);
}

const struct subcommand COMMAND_CANCEL = {
    "cancel",
    "drop waiting jobs, by host or id",
    {
        .synopsis = "trawl cancel --host HOST|--id ID|--all [OPTION...]",
        .summary =
            "Ends waiting jobs without a request. Each gets a record with the error cancelled.",
        .tables = {FLAGS, ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS},
    },
    run,
};
