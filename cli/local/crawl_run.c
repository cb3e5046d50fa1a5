#include "cli/local/crawl_run.h"

#include "cli/local/crawl_end.h"
#include "cli/local/crawl_start.h"
#include "cli/local/supervisor.h"
#include "common/io/service.h"

static int supervise(struct crawl *crawl)
{
    struct crawl_options *options = &crawl->options;
    const struct status *status = &crawl->status;
    crawl->done_at_start = status->counts[COUNT_DONE];
    int code = supervisor_run(&(struct supervisor_options){
        .dir = &options->dir,
        .control = &crawl->control,
        .flags = crawl->flags,
        .store_location = options->store,
        .warc = options->warc,
        .files = options->files,
        .streamed = options->streams && !crawl->settings->check_links ? crawl->store : NULL,
        .status = &crawl->status,
        .stop_ms = crawl->began_ms + options->max_time_ms,
        /* Otherwise one paused host would keep this round's process, and so every later round,
           waiting. */
        .leaves_jobs_aside =
            crawl->round_filter.ptr && (status->aside || json_array_size(status->paused_hosts)),
    });
    return code == EXIT_FAILED || code == EXIT_USAGE ? code : crawl_end(crawl, code);
}

int crawl_run(const struct flags *flags, struct str round_filter)
{
    struct crawl crawl = {
        .flags = flags, .round_filter = round_filter, .began_ms = service_now_ms()};
    int code = crawl_options_read(&crawl.options, flags);
    if (round_filter.ptr) {
        /* A round's records replace rows, so they cannot be told from the others as they come. */
        crawl.options.streams = crawl.options.fresh = false;
    }
    code = code == EXIT_DONE ? crawl_start(&crawl) : code;
    code = code == EXIT_DONE ? supervise(&crawl) : code;
    store_close(crawl.store);
    settings_release(crawl.settings);
    status_clear(&crawl.status);
    control_close(&crawl.control);
    crawl_options_clear(&crawl.options);
    return code;
}
