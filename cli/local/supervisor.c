#include "cli/local/supervisor.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/local/child.h"
#include "cli/local/crawl_server.h"
#include "cli/local/more_parsers.h"
#include "cli/local/progress.h"
#include "common/core/base/mem.h"
#include "common/io/log.h"
#include "common/io/service.h"
#include "common/queue/capture_ring.h"
#include "fetcher/http/network.h"
#include "renderer/renderer.h"
#include "updater/updater.h"

enum {
    LOOK_MS = 200,
    FORECAST_MS = 1000,
    DRAINING_LOOK_MS = 20,
    DRAIN_PATIENCE_MS = 5000,
    UNHEEDED_SIGNAL_MS = 1000,
    MOST_FAILURES = 3
};

struct supervisor {
    const struct supervisor_options *options;
    pid_t pids[STATUS_ROLES];
    int failures[STATUS_ROLES]; /* exits of its own accord, with no page done in between */
    struct more_parsers more_parsers;
    struct crawl_server server;
    struct progress progress;
    int64_t cursor;        /* of the last record streamed */
    int64_t done, done_ms; /* the count when it last moved */
    struct round_forecast round_forecast;
    int64_t forecast_ms;
    bool draining, output_is_closed, has_warned;
};

/* A signal handler can reach nothing but a global. One signal may come twice, to the process and to
 * its group. So another counts only once the first has been answered, or has gone unheeded. */
static volatile sig_atomic_t interrupted, is_answered;
static _Atomic int64_t interrupted_ms;

static void on_signal(int number)
{
    struct timespec now;
    (void)number;
    clock_gettime(CLOCK_MONOTONIC, &now); /* unlike libuv's clock, it is safe in a handler */
    int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (!interrupted) {
        interrupted_ms = now_ms;
        interrupted = true;
    } else if (is_answered || now_ms - interrupted_ms >= UNHEEDED_SIGNAL_MS) {
        _exit(EXIT_INTERRUPTED); /* the daemons die with this process, and Redis saves */
    }
}

static void add_word(json_t *words, const char *word)
{
    json_array_append_new(words, json_string_nocheck(word));
}

static void add_flag(json_t *words, const char *name, const char *value)
{
    char *word = mem_printf("--%s=%s", name, value);
    add_word(words, word);
    free(word);
}

static void pass_on(json_t *words, const struct flags *flags, const struct flag *table)
{
    for (; table->name; table++) {
        const json_t *values = flags_all(flags, table->name);
        for (size_t i = 0; i < json_array_size(values); i++) {
            add_flag(words, table->name, json_string_value(json_array_get(values, i)));
        }
    }
}

/* The daemons lie beside this program, in the build folder and when installed alike. */
static json_t *command_line(const struct supervisor_options *options, enum status_role role)
{
    char self[PATH_MAX] = "";
    json_t *words = json_array();
    uv_exepath(self, &(size_t){sizeof self});
    const char *slash = strrchr(self, '/');
    char *program = mem_printf("%.*strawl-%s", slash ? (int)(slash - self + 1) : 0, self,
                               STATUS_ROLE_NAMES[role]);
    add_word(words, program);
    add_flag(words, "redis", options->dir->endpoint.redis.label);
    add_flag(words, "name", options->dir->endpoint.name);
    if (role == ROLE_FETCHER) {
        add_flag(words, "allow-hosts", options->dir->seed_hosts);
        add_flag(words, "files", options->files);
        pass_on(words, options->flags, NETWORK_FLAGS);
    } else if (role == ROLE_RENDERER) {
        pass_on(words, options->flags, RENDERER_FLAGS);
    } else if (role == ROLE_UPDATER) {
        add_flag(words, "store", options->store_location);
        pass_on(words, options->flags, UPDATER_WARC_FLAGS);
        add_flag(words, "warc", options->warc ? options->warc : "");
    }
    free(program);
    return words;
}

static int start_as(const struct supervisor_options *options, enum status_role role, pid_t *pid)
{
    json_t *words = command_line(options, role);
    const char **argv = mem_new((json_array_size(words) + 1) * sizeof *argv);
    for (size_t i = 0; i < json_array_size(words); i++) {
        argv[i] = json_string_value(json_array_get(words, i));
    }
    *pid = child_start(&(struct child_options){.argv = argv, .death_signal = SIGKILL});
    if (!*pid) {
        log_error("cannot run %s: %s; it belongs beside trawl", argv[0], strerror(errno));
    }
    free(argv);
    json_decref(words);
    return *pid ? EXIT_DONE : EXIT_FAILED;
}

static int start(struct supervisor *supervisor, enum status_role role)
{
    return start_as(supervisor->options, role, &supervisor->pids[role]);
}

static int tend(struct supervisor *supervisor, enum status_role role)
{
    pid_t pid = supervisor->pids[role];
    struct error ignored;
    int status;
    if (supervisor->progress.is_disk_full && !(supervisor->draining && role == ROLE_FETCHER)) {
        return EXIT_DONE; /* One that has died would only die again. */
    }
    if (role == ROLE_RENDERER && !pid && supervisor->options->status->rendering &&
        !supervisor->draining) {
        return start(supervisor, role); /* A crawl that needs no browser does not pay for one. */
    }
    if (!child_has_ended(&supervisor->pids[role], &status)) {
        return EXIT_DONE;
    }
    control_retire(supervisor->options->control, pid, &ignored);
    if (supervisor->draining && role == ROLE_FETCHER) {
        return EXIT_DONE;
    }
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_DONE;
    if (code == EXIT_USAGE ||
        (code == EXIT_FAILED &&
         (++supervisor->failures[role] == MOST_FAILURES || role == ROLE_RENDERER))) {
        return code; /* it has said why */
    }
    log_warn("trawl-%s died; starting it again", STATUS_ROLE_NAMES[role]);
    return start(supervisor, role);
}

static bool on_record(void *context, const struct record *record, int64_t cursor)
{
    struct supervisor *supervisor = context;
    struct buf line = {0};
    record_write(record, &line);
    supervisor->cursor = cursor;
    supervisor->output_is_closed = puts(buf_text(&line)) < 0;
    buf_clear(&line);
    return !supervisor->output_is_closed;
}

static bool stream(struct supervisor *supervisor, struct error *err)
{
    struct store_filter filter = {.after = supervisor->cursor};
    if (!supervisor->options->streamed || supervisor->output_is_closed) {
        return true;
    }
    progress_erase(&supervisor->progress);
    bool ok = store_read(supervisor->options->streamed, &filter, on_record, supervisor, err);
    supervisor->output_is_closed |= fflush(stdout) != 0;
    return ok;
}

static void look_ahead(struct supervisor *supervisor)
{
    const struct supervisor_options *options = supervisor->options;
    struct error ignored;
    int64_t version;
    if (service_now_ms() - supervisor->forecast_ms < FORECAST_MS) {
        return;
    }
    struct settings *settings = control_settings(options->control, &version, &ignored);
    supervisor->forecast_ms = service_now_ms();
    /* For later rounds, the updater warns once it has counted their pages. */
    if (settings &&
        round_forecast_read(&supervisor->round_forecast, options->control, settings, &ignored) &&
        forecast_is_late(&supervisor->round_forecast.forecast) &&
        options->status->round.number == 1 && !supervisor->has_warned) {
        char *warning = forecast_warning(&supervisor->round_forecast.forecast);
        log_warn("%s", warning);
        supervisor->has_warned = true;
        free(warning);
    }
    settings_release(settings);
}

static bool is_to_stop(const struct supervisor *supervisor)
{
    return interrupted || supervisor->output_is_closed ||
           service_now_ms() >= supervisor->options->stop_ms;
}

static bool watch_disk(struct supervisor *supervisor)
{
    const struct crawl_dir *dir = supervisor->options->dir;
    bool is_full = crawl_dir_is_full(dir);
    if (is_full && !supervisor->progress.is_disk_full) {
        log_warn("the disk under %s is full; the crawl waits, and goes on when there is room",
                 dir->path);
    } else if (!is_full && supervisor->progress.is_disk_full) {
        log_info("the disk under %s has room again", dir->path);
    }
    supervisor->progress.is_disk_full = is_full;
    return is_full;
}

/* Redis ends itself if it cannot write its append-only file, and cannot start again without room.
 */
static bool reconnect(struct supervisor *supervisor, struct error *err)
{
    const struct supervisor_options *options = supervisor->options;
    while (watch_disk(supervisor) && !is_to_stop(supervisor)) {
        progress_show(&supervisor->progress, options->status, &supervisor->round_forecast);
        uv_sleep(LOOK_MS);
    }
    if (supervisor->progress.is_disk_full) {
        return error_set(err,
                         "the disk under %s is full; once it has room, the same command goes on",
                         options->dir->path);
    }
    return crawl_dir_connect(options->dir, options->control, err) &&
           folder_redis_keep_saving(options->control, err) &&
           status_read(options->status, options->control, err);
}

static int look(struct supervisor *supervisor, int64_t wait_ms)
{
    const struct supervisor_options *options = supervisor->options;
    struct error err;
    if (!status_await_end(options->status, options->control, wait_ms, &err) ||
        !status_read(options->status, options->control, &err) ||
        !(watch_disk(supervisor) || folder_redis_tend(options->control, &err))) {
        log_warn("%s; going on from its last snapshot", err.text);
        if (!reconnect(supervisor, &err)) {
            return exit_failed(&err);
        }
    }
    if (options->status->counts[COUNT_DONE] != supervisor->done) {
        supervisor->done = options->status->counts[COUNT_DONE];
        supervisor->done_ms = service_now_ms();
        memset(supervisor->failures, 0, sizeof supervisor->failures);
    }
    stream(supervisor, &err); /* what fails now is read the next time */
    crawl_server_tend(&supervisor->server);
    look_ahead(supervisor);
    progress_show(&supervisor->progress, options->status, &supervisor->round_forecast);
    int code = EXIT_DONE;
    for (enum status_role role = 0; role < STATUS_ROLES && code == EXIT_DONE; role++) {
        code = tend(supervisor, role);
    }
    pid_t *another = more_parsers_tend(&supervisor->more_parsers, supervisor->pids[ROLE_PARSER],
                                       options->status, options->control);
    return code == EXIT_DONE && another ? start_as(options, ROLE_PARSER, another) : code;
}

/* What is in flight is fetched, parsed and stored, unless the store is stuck. A page that is being
 * rendered would need further requests, and waits for the next run. */
static int drain(struct supervisor *supervisor)
{
    const struct status *status = supervisor->options->status;
    int code = EXIT_DONE;
    supervisor->draining = true;
    child_signal(supervisor->pids[ROLE_FETCHER], SIGTERM);
    if (interrupted) {
        uv_sleep(SERVICE_SAME_SIGNAL_MS);
        is_answered = true;
        log_info("finishing the requests in flight; press Ctrl-C again to stop at once");
    }
    while (code == EXIT_DONE && supervisor->pids[ROLE_FETCHER]) {
        code = look(supervisor, DRAINING_LOOK_MS);
    }
    supervisor->done_ms = service_now_ms();
    do {
        code = code == EXIT_DONE ? look(supervisor, DRAINING_LOOK_MS) : code;
    } while (code == EXIT_DONE &&
             status->counts[COUNT_PARSING] + status->counts[COUNT_UPDATING] > status->rendering &&
             service_now_ms() - supervisor->done_ms < DRAIN_PATIENCE_MS);
    if (code != EXIT_DONE || supervisor->options->status->finished) {
        return code;
    }
    return interrupted || supervisor->output_is_closed ? EXIT_INTERRUPTED : EXIT_INCOMPLETE;
}

static bool has_only_jobs_aside(const struct status *status)
{
    return status->is_settled && status->aside && !status->is_walking && !status->down_count &&
           !status->is_stuck;
}

static int run(struct supervisor *supervisor)
{
    const struct status *status = supervisor->options->status;
    int code = EXIT_DONE;
    for (enum status_role role = 0; role < ROLE_RENDERER && code == EXIT_DONE; role++) {
        code = status->finished ? EXIT_DONE : start(supervisor, role);
    }
    if (code == EXIT_DONE && !status->finished) {
        crawl_server_start(&supervisor->server);
    }
    while (code == EXIT_DONE && !status->finished) {
        if (is_to_stop(supervisor) ||
            (supervisor->options->leaves_jobs_aside && has_only_jobs_aside(status))) {
            return drain(supervisor);
        }
        if (status->is_stuck) {
            log_error("nothing is left that is not paused; once the cause is mended, the same "
                      "command goes on");
            return EXIT_FAILED;
        }
        code = look(supervisor, LOOK_MS);
    }
    return code;
}

int supervisor_run(const struct supervisor_options *options)
{
    struct supervisor supervisor = {
        .options = options, .server = {options->flags, options->dir, options->store_location, 0}};
    struct error err;
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    progress_init(&supervisor.progress, options->status);
    /* The daemons use the file if they find it. One that a killed run has left may still have
     * pages. */
    char *ring = mem_printf("%s/" CAPTURE_RING_FILE, options->dir->path);
    mknod(ring, S_IFREG | S_IRUSR | S_IWUSR, 0);
    int code = run(&supervisor);
    progress_erase(&supervisor.progress);
    for (enum status_role role = 0; role < STATUS_ROLES; role++) {
        child_signal(supervisor.pids[role], SIGTERM);
    }
    more_parsers_stop(&supervisor.more_parsers);
    for (enum status_role role = 0; role < STATUS_ROLES; role++) {
        child_stop(&supervisor.pids[role], 0);
    }
    unlink(ring);
    free(ring);
    crawl_server_stop(&supervisor.server);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    return stream(&supervisor, &err) ? code : exit_failed(&err);
}
