#include <inttypes.h>

#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/input/user_text.h"

static int accept_host(struct crawl_handle *crawl, const struct flags *flags)
{
    struct error err = {"name the host whose answers are real"};
    char *host =
        flags->operand_count ? user_text_parse_host(flags->operands[0], false, &err) : NULL;
    if (!host) {
        return exit_usage(&err);
    }
    int64_t count = 0;
    bool ok = control_accept(&crawl->control, settings_site(crawl->settings, str_of(host)), &err) &&
              control_retry(&crawl->control,
                            &(struct retry_filter){.error = "blocked", .host = host}, &count, &err);
    if (ok) {
        printf("What %s answers in this round is taken as data. Queued %" PRId64
               " blocked job%s again.\n",
               host, count, count == 1 ? "" : "s");
    }
    free(host);
    return ok ? EXIT_DONE : exit_failed(&err);
}

static int run(const struct flags *flags)
{
    return crawl_handle_run(flags, CRAWL_HANDLE_WRITE, accept_host);
}

const struct subcommand COMMAND_ACCEPT = {
    "accept",
    "take what looks like a host's wall for its real state",
    {
        .synopsis = "trawl accept HOST [OPTION...]",
        .summary = "For the rest of this round, the host's answers replace its rows, even if they "
                   "are all\n"
                   "404, empty or alike. Its blocked jobs are queued again.",
        .tables = {ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS},
        .most_operands = 1,
    },
    run,
};
