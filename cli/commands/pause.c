#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/input/user_text.h"

static int set_paused(struct crawl_handle *crawl, const struct flags *flags, bool paused)
{
    struct error err;
    char *host =
        flags->operand_count ? user_text_parse_host(flags->operands[0], false, &err) : NULL;
    if (flags->operand_count && !host) {
        return exit_usage(&err);
    }
    struct str site = host ? settings_site(crawl->settings, str_of(host)) : STR_NONE;
    bool ok = control_pause(&crawl->control, site, paused, &err);
    if (ok) {
        printf("%s %.*s.\n", paused ? "Paused" : "Resumed",
               STR_ARG(site.ptr ? site : STR("the crawl")));
    }
    free(host);
    return ok ? EXIT_DONE : exit_failed(&err);
}

static int do_pause(struct crawl_handle *crawl, const struct flags *flags)
{
    return set_paused(crawl, flags, true);
}

static int do_resume(struct crawl_handle *crawl, const struct flags *flags)
{
    return set_paused(crawl, flags, false);
}

static int run_pause(const struct flags *flags)
{
    return crawl_handle_run(flags, CRAWL_HANDLE_WRITE, do_pause);
}

static int run_resume(const struct flags *flags)
{
    return crawl_handle_run(flags, CRAWL_HANDLE_WRITE, do_resume);
}

const struct subcommand COMMAND_PAUSE = {
    "pause",
    "start no more requests, at all or to one host",
    {
        .synopsis = "trawl pause [HOST] [OPTION...]",
        .summary = "Holds the crawl, or one host, until trawl resume. Requests in flight finish.",
        .tables = {ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS},
        .most_operands = 1,
    },
    run_pause,
};

const struct subcommand COMMAND_RESUME = {
    "resume",
    "go on after a pause",
    {
        .synopsis = "trawl resume [HOST] [OPTION...]",
        .summary = "Undoes the trawl pause that had the same argument.",
        .tables = {ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS},
        .most_operands = 1,
    },
    run_resume,
};
