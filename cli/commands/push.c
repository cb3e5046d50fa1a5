#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/input/seeds.h"
#include "cli/input/user_settings.h"
#include "cli/input/user_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/io/file.h"
#include "common/io/log.h"
#include "common/queue/control/status.h"

enum {
    MOST_GROUP_BYTES = 64 << 20
};

static const struct flag FLAGS[] = {
    {"each-host", 0, "FILE", "send each job to every host:port listed, one a line", false},
    {0},
};

/* The copy has the machine in its URL, so that each has a record of its own. */
static void write_copy(const struct job *job, struct str machine, struct buf *out)
{
    struct url given = {0};
    struct error ignored;
    url_parse_seed(&given, job->spec.url ? str_of(job->spec.url) : url_href(&job->url), &ignored);
    char *url = mem_printf("%.*s%.*s%.*s", STR_ARG(str_head(url_href(&given), given.host_at)),
                           STR_ARG(machine), STR_ARG(url_target(&given)));
    json_t *changes = json_pack("{ss s[s%] sb}", "url", url, "hosts", machine.ptr, machine.len,
                                "follow", job->spec.follow == true);
    spec_write_changed(str_of(job->given), changes, out);
    free(url);
    url_clear(&given);
}

static void copy_to_machine(const struct seeds *seeds, struct str machine, const char *where,
                            struct seeds *copies)
{
    for (struct str rest = buf_str(&seeds->lines); rest.len;) {
        struct job job;
        struct buf copy = {0};
        struct error ignored;
        job_init(&job);
        job_from_push(&job, str_cut(&rest, '\n'), seeds->crawl_name, 0, &ignored);
        write_copy(&job, machine, &copy);
        seeds_add(copies, buf_str(&copy), where);
        buf_clear(&copy);
        job_clear(&job);
    }
}

static int spread(struct seeds *seeds, const char *path)
{
    struct seeds copies = {.crawl_name = seeds->crawl_name};
    struct buf bytes = {0};
    struct error err;
    bool ok = file_read(path, MOST_GROUP_BYTES, &bytes, &err);
    struct user_text text = {buf_str(&bytes), 1};
    ok = ok && (user_text_open(&text.rest, &err) || error_wrap(&err, "%s", path));
    while (ok && text.rest.len) {
        char *where = mem_printf("%s, line %zu", path, text.line);
        struct str line = user_text_take_line(&text);
        struct str machine = user_text_trim(str_cut(&line, '#'));
        ok = text_is_utf8(machine) || error_set(&err, "%s is not UTF-8; save it as UTF-8", where);
        if (ok && machine.len) {
            copy_to_machine(seeds, machine, where, &copies);
        }
        free(where);
    }
    ok = ok && (!copies.invalid || error_set(&err, "nothing was queued")) &&
         (copies.count || error_set(&err, "%s lists no host", path));
    buf_clear(&bytes);
    seeds_clear(seeds);
    *seeds = copies;
    return ok ? EXIT_DONE : exit_usage(&err);
}

static void on_full(void)
{
    log_warn("Redis is near its maxmemory; waiting for the crawl to make room");
}

static void report(struct crawl_handle *crawl, const struct seeds *seeds)
{
    const struct settings *settings = crawl->settings;
    size_t following = settings->max_depth == 0 ? 0
                       : settings->follow       ? seeds->count - seeds->not_following
                                                : seeds->following;
    printf("Queued %zu job%s; ", seeds->count, seeds->count == 1 ? "" : "s");
    if (following == 0 || following == seeds->count) {
        printf("links will %sbe followed.\n", following ? "" : "not ");
    } else {
        printf("the links of %zu will be followed.\n", following);
    }
    struct status status = {0};
    struct error ignored;
    if (crawl_handle_is_stopped_folder(crawl)) {
        log_info("the crawl is not running; resume it with: trawl crawl --dir %s", crawl->dir.path);
    } else if (status_read(&status, &crawl->control, &ignored) && !status.workers[ROLE_FETCHER]) {
        log_info("no fetcher is running yet; the jobs wait for one");
    }
    status_clear(&status);
}

static int keep_logins(struct crawl_handle *crawl, const struct seeds *seeds)
{
    json_t *edits = json_object();
    seeds_add_logins(seeds, edits);
    int code = user_settings_commit(&crawl->control, edits, &crawl->settings);
    json_decref(edits);
    if (code == EXIT_DONE) {
        log_info("the login in a URL is now the crawl's basic-auth for that origin");
    }
    return code;
}

static int push(struct crawl_handle *crawl, const struct flags *flags)
{
    struct seeds seeds = {.crawl_name = crawl->control.endpoint->name,
                          .takes = flags_get(flags, "each-host") ? SEEDS_NO_LOGINS
                                                                 : SEEDS_FOLLOWED_LOGINS};
    struct error err;
    int code = seeds_gather(&seeds, flags);
    code = code == EXIT_DONE ? seeds_merge(&seeds, crawl->settings) : code;
    if (code == EXIT_DONE && flags_get(flags, "each-host")) {
        code = spread(&seeds, flags_get(flags, "each-host"));
    }
    if (code == EXIT_DONE && seeds.merge.logins) {
        code = keep_logins(crawl, &seeds);
    }
    if (code == EXIT_DONE && !control_push(&crawl->control, buf_str(&seeds.lines), on_full, &err)) {
        code = exit_failed(&err);
    }
    if (code == EXIT_DONE) {
        report(crawl, &seeds);
    }
    seeds_clear(&seeds);
    return code;
}

static int run(const struct flags *flags)
{
    if (!flags->operand_count && !flags_get(flags, "input")) {
        return exit_usage(&(struct error){"give URLs or JSON jobs, or a file of them with -i"});
    }
    return crawl_handle_run(flags, CRAWL_HANDLE_WRITE, push);
}

const struct subcommand COMMAND_PUSH = {
    "push",
    "queue URLs or JSON jobs for a fleet",
    {
        .synopsis = "trawl push [URL|JOB...] [-i FILE] [OPTION...]",
        .summary = "Checks the jobs, and pushes them to the crawl's inbox.",
        .tables = {SEEDS_FLAGS, FLAGS, ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS},
        .most_operands = SIZE_MAX,
    },
    run,
};
