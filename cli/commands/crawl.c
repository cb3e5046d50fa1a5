#include <stdio.h>

#include "cli/commands.h"
#include "cli/input/user_settings.h"
#include "cli/local/crawl_options.h"
#include "cli/local/crawl_run.h"
#include "common/io/help.h"
#include "fetcher/fetcher.h"
#include "renderer/renderer.h"
#include "updater/updater.h"

/* These rows only word the short help. The usage's tables and the settings define the flags. */
static const struct flag COMMON_FLAGS[] = {
    {"output", 'o', "FILE", "FILE.jsonl, .csv or .xlsx; DIR/ for Markdown", false},
    {"input", 'i', "FILE", "read the seeds from a list or a CSV file", false},
    {"field", 0, "NAME=SELECTOR", "take a value from each page, as in price=.price", false},
    {"scope", 0, "SCOPE", "follow links in: host (default), domain, prefix", false},
    {"exclude", 0, "REGEX", "follow no link that matches", false},
    {"max-pages", 0, "N", "stop after N pages", false},
    {"max-depth", 0, "N", "stop N links from a seed; 0 is the seeds alone", false},
    {"delay", 0, "D", "wait between requests to a host (250ms)", false},
    {"render", 0, "auto", "run JavaScript on the pages that need it", false},
    {"check-links", 0, NULL, "report broken links", false},
    {"mirror", 0, "DIR", "write a copy of the site to browse offline", false},
    {"dir", 0, "DIR", "the crawl's folder (<first seed's host>.trawl)", false},
    {"fresh", 0, NULL, "start over instead of resuming", false},
    {0},
};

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
            "Crawls from the seeds until nothing is left, with its own Redis and daemons.\n"
            "The crawl is kept in one folder. Ctrl-C stops it, and the same command resumes.",
        .tables = {CRAWL_OPTIONS_FLAGS, SEEDS_FLAGS, USER_SETTINGS_FLAGS, NETWORK_FLAGS,
                   FETCHER_FLAGS, UPDATER_WARC_FLAGS, RENDERER_FLAGS},
        .common_flags = COMMON_FLAGS,
        .takes_settings = true,
        .print_more = print_settings,
        .most_operands = SIZE_MAX,
    },
    run,
};
