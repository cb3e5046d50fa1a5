#include "cli/local/crawl_start.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/local/crawl_end.h"
#include "cli/local/crawl_settings.h"
#include "cli/local/crawl_store.h"
#include "cli/local/round_note.h"
#include "common/core/base/mem.h"
#include "common/io/log.h"

/* Appends those of the seeds that may be sent twice, and returns how many others there are. */
static size_t keep_repeatable(const struct seeds *seeds, struct buf *kept)
{
    size_t others = 0;
    for (struct str rest = buf_str(&seeds->lines); rest.len;) {
        struct str line = str_cut(&rest, '\n');
        struct job job;
        job_init(&job);
        if (job_from_push(&job, line, seeds->crawl_name, 0, &(struct error){""}) &&
            job_is_idempotent(&job)) {
            buf_printf(kept, "%.*s\n", STR_ARG(line));
        } else {
            others++;
        }
        job_clear(&job);
    }
    return others;
}

/* The same seeds are pushed only once, or resuming would repeat a POST. `was_queued` says that the
 * folder remembers them, even if Redis does not. */
static bool push_seeds(struct crawl *crawl, bool was_queued, struct error *err)
{
    const struct seeds *seeds = &crawl->options.seeds;
    struct buf kept = {0};
    bool is_new = false;
    bool ok = control_note_seeds(&crawl->control, seeds->digest, &is_new, err);
    size_t left_out = is_new && was_queued ? keep_repeatable(seeds, &kept) : 0;
    if (left_out) {
        log_warn("Redis had been given these seeds before it was lost, so the %zu that are unsafe "
                 "to repeat are left out; those that were sent have records",
                 left_out);
    }
    ok = ok && control_push(&crawl->control, buf_str(is_new && !was_queued ? &seeds->lines : &kept),
                            NULL, err);
    buf_clear(&kept);
    return ok;
}

static bool take_up_missing(struct crawl *crawl, struct error *err)
{
    const struct status *status = &crawl->status;
    int64_t retried;
    return (!(status->missing_pages || status->is_restoring) ||
            control_retry(&crawl->control, &(struct retry_filter){.only_missed = true}, &retried,
                          err)) &&
           (!status->down_count || control_reschedule(&crawl->control, err));
}

static bool save_redis(struct crawl *crawl, struct error *err)
{
    struct control *control = &crawl->control;
    return control_resume_auto_paused(control, err) && folder_redis_save(control, err) &&
           folder_redis_keep_saving(control, err) && status_read(&crawl->status, control, err);
}

static bool queue_seeds(struct crawl *crawl, struct error *err)
{
    const struct crawl_dir *dir = &crawl->options.dir;
    struct buf lists = {0};
    char *line = mem_printf("%016" PRIx64 "\n", crawl->options.seeds.digest);
    crawl_dir_read(dir, "seed-lists", &lists);
    bool was_queued = strstr(buf_text(&lists), line) != NULL;
    buf_add_text(&lists, line);
    bool ok = push_seeds(crawl, was_queued, err) && take_up_missing(crawl, err) &&
              save_redis(crawl, err) &&
              (was_queued || crawl_dir_write(dir, "seed-lists", buf_str(&lists), err));
    buf_clear(&lists);
    free(line);
    return ok;
}

/* Why the run is to go on with the last round though the next could start, or NULL. */
static const char *reason_to_go_on(const struct crawl *crawl, const struct round_note *note)
{
    if (!round_note_is_recent(note)) {
        return NULL;
    }
    if (note->is_undelivered && crawl->options.output.path) {
        return "has yet to have its output written";
    }
    return note->is_incomplete ? "is incomplete" : NULL;
}

static bool queue_round(struct crawl *crawl, struct error *err)
{
    const struct crawl_dir *dir = &crawl->options.dir;
    int64_t last = crawl->status.round.number;
    struct round_note note = round_note_read(dir, last);
    const char *reason = crawl->status.is_settled ? reason_to_go_on(crawl, &note) : "is unfinished";
    bool started = false;
    bool is_unread = note.is_undelivered || (note.is_given_up && round_note_is_recent(&note));
    if (!reason && !((!is_unread || crawl_end_rescue_changes(crawl, err)) &&
                     control_start_round(&crawl->control, crawl->round_filter,
                                         buf_str(&crawl->options.seeds.lines), &started, err))) {
        return false;
    }
    if (!started) {
        log_info("round %d %s, so this goes on with it and starts no other", (int)last,
                 reason ? reason : "is unfinished");
    }
    crawl->is_second_try = !started && note.is_incomplete;
    note = (struct round_note){.round = last + started,
                               .is_undelivered = crawl->options.output.path != NULL};
    return (started || take_up_missing(crawl, err)) && save_redis(crawl, err) &&
           round_note_write(dir, note, err);
}

static int open_all(struct crawl *crawl)
{
    struct crawl_options *options = &crawl->options;
    struct error err;
    if (!crawl_options_claim(options, crawl->flags, &err) ||
        !crawl_dir_connect(&options->dir, &crawl->control, &err) ||
        !status_read(&crawl->status, &crawl->control, &err)) {
        return exit_failed(&err);
    }
    bool had_store = options->store != options->dir.store || access(options->store, F_OK) == 0;
    if (!had_store && crawl->status.counts[COUNT_DONE] > 0) {
        log_error("%s is gone, and its pages count as done; start over with --fresh",
                  options->store);
        return EXIT_FAILED;
    }
    crawl->store = store_open(options->store, STORE_WRITE, &err);
    return crawl->store ? EXIT_DONE : exit_failed(&err);
}

int crawl_start(struct crawl *crawl)
{
    struct control *control = &crawl->control;
    struct error err;
    int code = open_all(crawl);
    code = code == EXIT_DONE ? crawl_settings_apply(crawl) : code;
    code = code == EXIT_DONE ? seeds_merge(&crawl->options.seeds, crawl->settings) : code;
    if (code != EXIT_DONE) {
        return code;
    }
    /* No daemon runs yet, so whatever is registered is left from an earlier run. If the crawl is
     * finished, no updater will be started to save its settings. */
    bool ok = control_retire(control, 0, &err) && status_read(&crawl->status, control, &err) &&
              (crawl->round_filter.ptr ? queue_round : queue_seeds)(crawl, &err) &&
              (!crawl->status.finished || crawl_store_save(control, crawl->store, &err));
    return ok ? EXIT_DONE : exit_failed(&err);
}
