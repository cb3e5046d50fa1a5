#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/report/report.h"
#include "cli/report/screen.h"

enum {
    WATCH_MS = 1000
};

static const struct flag FLAGS[] = {
    {"json", 0, NULL, "print one JSON object", false},
    {"watch", 0, NULL, "print it again every second", false},
    {0},
};

static void print_screen(struct str text)
{
    struct winsize window = {0};
    struct buf fitted = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row && window.ws_col) {
        screen_fit(text, window.ws_row, window.ws_col, &fitted);
        text = buf_str(&fitted);
    }
    printf("\033[H\033[J%.*s", STR_ARG(text));
    buf_clear(&fitted);
}

static void print_text(const struct crawl_handle *crawl, const json_t *report, bool is_watched)
{
    const char *phase = json_string_value(json_object_get(report, "phase"));
    bool is_stopped = crawl_handle_is_stopped_folder(crawl) &&
                      (strcmp(phase, "running") == 0 || strcmp(phase, "paused") == 0);
    struct buf text = {0};
    buf_printf(&text, "%s: %s%s\n", crawl->control.endpoint->name,
               strcmp(phase, "not_begun") == 0 ? "not begun" : phase,
               is_stopped ? ", but stopped; trawl crawl resumes it" : "");
    screen_write(report, &text);
    if (is_watched && isatty(STDOUT_FILENO)) {
        print_screen(buf_str(&text));
    } else {
        fputs(buf_text(&text), stdout);
    }
    buf_clear(&text);
}

static int show(struct crawl_handle *crawl, const struct flags *flags)
{
    struct error err;
    json_t *report = report_read(&crawl->control, &err);
    if (!report) {
        return exit_failed(&err);
    }
    if (flags_get(flags, "json")) {
        json_dumpf(report, stdout, JSON_COMPACT | JSON_REAL_PRECISION(9));
        putchar('\n');
    } else {
        print_text(crawl, report, flags_get(flags, "watch") != NULL);
    }
    json_decref(report);
    return EXIT_DONE;
}

/* It connects anew each time, so that watching a folder never keeps its crawl from starting. */
static int run(const struct flags *flags)
{
    int code = crawl_handle_run(flags, CRAWL_HANDLE_READ, show);
    while (code == EXIT_DONE && flags_get(flags, "watch") && fflush(stdout) == 0) {
        uv_sleep(WATCH_MS);
        code = crawl_handle_run(flags, CRAWL_HANDLE_READ, show);
    }
    return code;
}

const struct subcommand COMMAND_STATUS = {
    "status",
    "show how a crawl is doing, and what holds it back",
    {
        .synopsis = "trawl status [--json] [--watch] [OPTION...]",
        .summary = "Shows how the crawl is doing, and names its bottleneck and the cure.",
        .tables = {FLAGS, ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS},
    },
    run,
};
