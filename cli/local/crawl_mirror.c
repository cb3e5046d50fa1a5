#include "cli/local/crawl_mirror.h"

#include <inttypes.h>

#include "cli/mirror/mirror.h"
#include "common/core/base/mem.h"
#include "common/io/log.h"

static void report(const char *path, const struct mirror_result *result)
{
    struct buf removed = {0};
    if (!result->pages && !result->others) {
        log_report("There is nothing to mirror, so %s is left as it was.", path);
        return;
    }
    if (result->removed) {
        buf_printf(&removed, ", and removed %" PRId64, result->removed);
    }
    log_report("Mirrored %" PRId64 " page%s and %" PRId64 " other file%s%s; open %s/%s",
               result->pages, result->pages == 1 ? "" : "s", result->others,
               result->others == 1 ? "" : "s", buf_text(&removed), path, result->front_page);
    buf_clear(&removed);
}

bool crawl_mirror_write(const struct crawl *crawl, int code, struct error *err)
{
    const struct status *status = &crawl->status;
    struct mirror_result result;
    struct mirror_request request = {
        .path = crawl->options.mirror,
        .store = crawl->options.store,
        .files = crawl->options.files,
        .strip_params = crawl->settings->strip_params,
        .is_complete = code == EXIT_DONE && status->finished && !status_has_gaps(status) &&
                       !status_tally(status, "outcome", "failed"),
    };
    if (!request.path) {
        return true;
    }
    bool ok = mirror_write(crawl->store, &request, &result, err);
    if (ok) {
        report(request.path, &result);
        if (result.lost_files) {
            log_warn("%" PRId64
                     " saved file%s no longer in %s; trawl recrawl fetches what the mirror lacks",
                     result.lost_files, result.lost_files == 1 ? " is" : "s are", request.files);
        }
    } else {
        struct error cause = *err;
        error_set(err, "%.400s; nothing is lost, and the same command writes it", cause.text);
    }
    free(result.front_page);
    return ok;
}
