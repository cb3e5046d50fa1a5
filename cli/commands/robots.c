#include "common/core/policy/robots.h"

#include <stdio.h>

#include "cli/commands.h"
#include "common/core/base/text.h"
#include "common/core/base/units.h"
#include "common/core/url/url.h"
#include "common/io/file.h"

enum {
    MOST_FILE_BYTES = 256 << 20
};

static const struct flag FLAGS[] = {
    {"agent", 0, "AGENT", "the User-Agent to answer for (trawl)", false},
    {0},
};

static int decide(struct str text, const struct url *url, const char *agent)
{
    struct robots *robots = robots_parse(text, str_of(agent ? agent : "trawl"));
    struct robots_verdict verdict = robots_check(robots, url_target(url));
    struct buf line = {0};
    buf_add_text(&line, verdict.allowed ? "allowed" : "disallowed");
    if (verdict.line) {
        buf_printf(&line, " by line %d: ", verdict.line);
        text_add_printable(&line, verdict.rule);
    } else {
        buf_add_text(&line, ": no rule applies");
    }
    if (robots_crawl_delay_ms(robots)) {
        buf_printf(&line, " (Crawl-delay %s)", units_duration(robots_crawl_delay_ms(robots)).text);
    }
    puts(buf_text(&line));
    buf_clear(&line);
    robots_free(robots);
    return verdict.allowed ? EXIT_DONE : EXIT_FAILED;
}

static int run(const struct flags *flags)
{
    struct str given = str_of(flags->operands[1]);
    struct buf text = {0};
    struct url url = {0};
    struct error err;
    url_parse(&url, STR("http://localhost/"), NULL);
    bool ok = (str_starts(given, "/") && url_parse(&url, given, &url)) ||
              url_parse_seed(&url, given, &err);
    int code = ok && file_read(flags->operands[0], MOST_FILE_BYTES, &text, &err)
                   ? decide(buf_str(&text), &url, flags_get(flags, "agent"))
                   : exit_usage(&err);
    url_clear(&url);
    buf_clear(&text);
    return code;
}

const struct subcommand COMMAND_ROBOTS = {
    "robots",
    "say whether a robots.txt allows a URL",
    {
        .synopsis = "trawl robots FILE URL [--agent AGENT]",
        .summary = "Prints the deciding line. Exits 0 if the URL is allowed, and 1 if not.",
        .tables = {FLAGS},
        .least_operands = 2,
        .most_operands = 2,
    },
    run,
};
