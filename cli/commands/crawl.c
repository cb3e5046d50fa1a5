#include <stdio.h>

#include "cli/commands.h"
#include "cli/input/user_settings.h"
#include "cli/local/crawl_options.h"
#include "cli/local/crawl_run.h"
#include "common/io/help.h"
#include "fetcher/fetcher.h"
#include "renderer/renderer.h"
#include "updater/updater.h"

static int run(const struct flags *flags)
{
    return crawl_run(flags, STR_NONE);
}

static void print_settings(void)
{
    puts("\nSettings:");
    help_print_settings("--", " ");
}

const struct subcommand COMMAND_CRAWL = {
    "crawl",
    "crawl on this machine, with nothing to set up",
    {
        .synopsis = "trawl crawl [URL...] [-i FILE] [-o FILE] [OPTION...]",
        .summary =
            "Crawls from the seeds until nothing is left, with a Redis and daemons of its own.\n"
            "All that it knows is kept in one folder, and the same command resumes.",
        .tables = {CRAWL_OPTIONS_FLAGS, SEEDS_FLAGS, USER_SETTINGS_FLAGS, NETWORK_FLAGS,
                   FETCHER_FLAGS, UPDATER_WARC_FLAGS, RENDERER_FLAGS},
        .takes_settings = true,
        .print_more = print_settings,
        .most_operands = SIZE_MAX,
    },
    run,
};
