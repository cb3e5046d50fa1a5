#include <inttypes.h>
#include <sys/param.h>

#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/report/command_line.h"
#include "cli/report/gaps.h"
#include "cli/report/summary.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/io/log.h"
#include "common/io/service.h"
#include "common/queue/control/status.h"

/* A push that dies half done, or an inbox that is emptied by hand, ends a crawl with no event. */
enum {
    LOOK_MS = 1000,
    RECONNECT_MS = 200,
    REJOIN_MS = 3000 /* in which a fleet's daemons find that their Redis has restarted empty */
};

static const struct flag FLAGS[] = {
    {"timeout", 0, "D", "give up after this long, and exit 1", false},
    {0},
};

static void reconnect(struct crawl_handle *crawl, const struct flags *flags)
{
    const struct endpoint *endpoint = crawl->control.endpoint;
    struct error ignored;
    uv_sleep(RECONNECT_MS);
    if (crawl->dir.path) {
        crawl_handle_close(crawl, EXIT_DONE);
        crawl_handle_open(crawl, flags, CRAWL_HANDLE_READ);
    } else {
        control_close(&crawl->control);
        control_open(&crawl->control, endpoint, false, &ignored);
    }
}

/* Redis's URL is left out, since it may have a password. */
static int conclude(const struct crawl_handle *crawl, const struct flags *flags,
                    const struct status *status)
{
    struct buf text = {0};
    json_t *json = status_to_json(status);
    gaps_write_loss(&text, json);
    summary_log(buf_str(&text));
    bool is_incomplete = status_has_gaps(status);
    if (is_incomplete) {
        const char *command = crawl->dir.path         ? "trawl crawl"
                              : status->missing_pages ? "trawl retry"
                                                      : "trawl config";
        buf_truncate(&text, 0);
        buf_add_text(&text, command);
        command_line_add_typed(&text, flags, (const char *const[]){"timeout", "redis", NULL});
        if (flags_is_typed(flags, "redis")) {
            command_line_add(&text, "redis", crawl->endpoint.redis.label);
        }
        char *where = mem_strdup(buf_text(&text) + strlen(command));
        if (crawl->dir.path || !status->missing_pages) {
            gaps_add_raised_cap(&text, status, crawl->settings, crawl->dir.path != NULL);
        }
        gaps_log(status, buf_text(&text), where);
        free(where);
    }
    json_decref(json);
    buf_clear(&text);
    return is_incomplete ? EXIT_INCOMPLETE : EXIT_DONE;
}

/* An empty Redis looks like a finished crawl. It has lost one if it was seen to hold one, and it
 * may have if no daemon has had the time to say so. */
static bool may_be_lost(const struct status *status, int64_t created_ms, int64_t waited_ms)
{
    bool is_empty = !status->counts[COUNT_ADMITTED] && !status->restored_ms;
    return is_empty && (created_ms ? status->created_ms != created_ms : waited_ms < REJOIN_MS);
}

static int wait_until(struct crawl_handle *crawl, const struct flags *flags, struct status *status,
                      int64_t deadline_ms)
{
    int64_t began_ms = service_now_ms();
    int64_t created_ms =
        -1; /* at the first look; a daemon creates a crawl before it finds it lost */
    for (struct error err; crawl->settings;) {
        bool is_connected = status_read(status, &crawl->control, &err);
        int64_t left_ms = deadline_ms - service_now_ms();
        int64_t waited_ms = left_ms > 0 ? service_now_ms() - began_ms : REJOIN_MS;
        created_ms = created_ms < 0 && is_connected ? status->created_ms : created_ms;
        if (is_connected && status->finished &&
            (crawl->dir.path || !may_be_lost(status, created_ms, waited_ms))) {
            return conclude(crawl, flags, status);
        }
        if (is_connected && crawl_handle_is_stopped_folder(crawl)) {
            log_error("the crawl is stopped; resume it with: trawl crawl --dir %s",
                      crawl->dir.path);
            return EXIT_FAILED;
        }
        if (left_ms <= 0) {
            log_error("not finished in time: %" PRId64 " of %" PRId64 " jobs are done",
                      status_done(status), status_known(status));
            return EXIT_FAILED;
        }
        if (!is_connected ||
            !status_await_end(status, &crawl->control, MIN(left_ms, LOOK_MS), &err)) {
            reconnect(crawl, flags);
        }
    }
    return EXIT_FAILED;
}

static int run(const struct flags *flags)
{
    struct crawl_handle crawl;
    struct status status = {0};
    struct error err;
    int64_t timeout_ms = INT64_MAX / 2;
    if (!flags_number(flags, "timeout", units_parse_duration, &timeout_ms, &err)) {
        return exit_usage(&err);
    }
    int64_t deadline_ms = service_now_ms() + timeout_ms;
    int code = crawl_handle_open(&crawl, flags, CRAWL_HANDLE_READ);
    code = code == EXIT_DONE ? wait_until(&crawl, flags, &status, deadline_ms) : code;
    status_clear(&status);
    return crawl_handle_close(&crawl, code);
}

const struct subcommand COMMAND_WAIT = {
    "wait",
    "wait until a crawl is finished",
    {
        .synopsis = "trawl wait [--timeout D] [OPTION...]",
        .summary = "Returns once the inbox is empty and every job is done, with exit code 4 if an\n"
                   "outage or a cap has left pages missing. It outlasts a Redis restart.",
        .tables = {FLAGS, ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS},
    },
    run,
};
