#include "updater/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/core/refresh/refresh_state.h"
#include "common/io/draft.h"

/* A PDF that cannot be read is still the file that was asked for. */
static bool is_believed(const struct record *record)
{
    struct str error = record_get(record, RECORD_ERROR);
    return !error.ptr || str_is(error, "pdf");
}

static void lose(struct stage_job *stage_job, const struct settings *settings, int cause)
{
    stage_job_lose_file(stage_job, "an updater cannot move", cause);
    record_set(&stage_job->record, RECORD_BODY_DIGEST, STR_NONE);
    record_set(&stage_job->record, RECORD_TEXT_DIGEST, STR_NONE);
    refresh_state_note(stage_job, settings, STR_NONE, STR_NONE);
}

bool files_settle(struct stage_job *stage_job, struct warc_exchange exchange, struct warc *warc,
                  const struct settings *settings, struct error *err)
{
    const struct record *record = &stage_job->record;
    char *name = str_dup(record_get(record, RECORD_FILE));
    char *path = draft_whole_path(stage_job->files, name, record_get(record, RECORD_SHA256),
                                  stage_job->job.push_id);
    exchange.body_fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    exchange.has_file = exchange.body_fd >= 0;
    int cause = errno;
    exchange.file_bytes = record_get_int(record, RECORD_BYTES);
    bool ok = !exchange.has_file || !warc || warc_write(warc, &exchange, 1, err);
    if (ok && !is_believed(record)) {
        unlink(path);
        stage_job_drop_file(stage_job);
    } else if (ok && !draft_publish(path, stage_job->files, name)) {
        lose(stage_job, settings, exchange.has_file ? errno : cause);
        unlink(path);
    }
    if (exchange.has_file) {
        close(exchange.body_fd);
    }
    free(path);
    free(name);
    return ok;
}
