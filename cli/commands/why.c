#include "cli/report/why.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "common/core/base/mem.h"

static const struct flag FLAGS[] = {
    {"json", 0, NULL, "print one JSON object", false},
    {0},
};

static void print_text(const json_t *answer)
{
    const json_t *lines = json_object_get(answer, "lines");
    printf("%s: %s\n", json_string_value(json_object_get(answer, "subject")),
           json_string_value(json_object_get(answer, "verdict")));
    for (size_t i = 0; i < json_array_size(lines); i++) {
        printf("  %s\n", json_string_value(json_array_get(lines, i)));
    }
    printf("  As of %s.\n", json_string_value(json_object_get(answer, "time")));
}

/* A folder has its own store, unless its crawl has yet to make it. A fleet's must be named. */
static int open_store(const struct crawl_handle *crawl, const struct flags *flags,
                      struct store **store)
{
    struct error err;
    const char *named = flags_get(flags, "store");
    bool is_own = crawl->dir.path && !flags_is_typed(flags, "store");
    char *location = is_own ? mem_printf("%s/pages.db", crawl->dir.path) : mem_strdup(named);
    bool is_wanted = location && (!is_own || access(location, F_OK) == 0);
    *store = is_wanted ? store_open(location, STORE_READ, &err) : NULL;
    free(location);
    return is_wanted && !*store ? exit_failed(&err) : EXIT_DONE;
}

static int explain(struct crawl_handle *crawl, const struct flags *flags)
{
    struct store *store;
    struct error err;
    int code = open_store(crawl, flags, &store);
    if (code != EXIT_DONE) {
        return code;
    }
    json_t *answer = why_read(&crawl->control, store, flags->operands[0], &err);
    store_close(store);
    if (!answer) {
        return exit_failed(&err);
    }
    if (flags_get(flags, "json")) {
        json_dumpf(answer, stdout, JSON_COMPACT);
        putchar('\n');
    } else {
        print_text(answer);
    }
    json_decref(answer);
    return EXIT_DONE;
}

static int run(const struct flags *flags)
{
    struct url url = {0};
    struct error err;
    bool is_valid = url_parse_seed(&url, str_of(flags->operands[0]), &err);
    url_clear(&url);
    return is_valid ? crawl_handle_run(flags, CRAWL_HANDLE_READ, explain) : exit_usage(&err);
}

const struct subcommand COMMAND_WHY = {
    "why",
    "say what became of a URL, or what holds a host",
    {
        .synopsis = "trawl why URL|HOST [--json] [OPTION...]",
        .summary =
            "Says where a URL is, how the crawl came to it, or which rule turns it away. For a\n"
            "host, says how fast it may be asked and why. A fleet's results need --store.",
        .tables = {FLAGS, ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS, CRAWL_HANDLE_STORE_FLAGS},
        .least_operands = 1,
        .most_operands = 1,
    },
    run,
};
