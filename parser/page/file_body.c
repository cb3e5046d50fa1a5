#include "parser/page/file_body.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/core/http/body.h"
#include "common/core/http/header.h"
#include "common/io/draft.h"

static bool read_up_to(int fd, struct buf *memory, int64_t most)
{
    ssize_t len = 1;
    while (len > 0 && (int64_t)memory->len < most) {
        size_t room = (size_t)most - memory->len;
        len = read(fd, buf_reserve(memory, room), room);
        buf_commit(memory, (size_t)MAX(len, 0));
    }
    return len >= 0;
}

/* Only a page is of use in part. */
static int64_t count_wanted(const struct stage_job *stage_job, struct str head, struct str start,
                            const struct settings *settings)
{
    int64_t size = record_get_int(&stage_job->record, RECORD_BYTES);
    int64_t most = settings_for_url(settings, &stage_job->job.url)->max_body;
    enum media_kind kind = media_classify(header_find(head, "Content-Type"), start);
    if (memmem(start.ptr, start.len, "%PDF-", strlen("%PDF-")) &&
        settings->keep & (RECORD_BIT(RECORD_TEXT) | RECORD_BIT(RECORD_MARKDOWN))) {
        most = SETTINGS_LARGEST_BODY;
    } else if (stage_job->job.flags & JOB_SITEMAP ||
               (kind == MEDIA_XML && job_may_be_sitemap(&stage_job->job))) {
        most = MAX(most, BODY_MAX_SITEMAP_BYTES);
    }
    return size <= most ? size : kind == MEDIA_HTML ? most : 0;
}

void file_body_read(struct buf *memory, struct stage_job *stage_job, struct str capture,
                    const struct settings *settings)
{
    struct record *record = &stage_job->record;
    struct str sha256 = record_get(record, RECORD_SHA256);
    char *path = draft_whole_path(stage_job->files, record_get(record, RECORD_FILE).ptr, sha256,
                                  stage_job->job.push_id);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    bool ok = fd >= 0 && read_up_to(fd, memory, MEDIA_SNIFF_BYTES) &&
              read_up_to(fd, memory,
                         count_wanted(stage_job, stage_job_capture(stage_job, capture).head,
                                      buf_str(memory), settings));
    if (!ok) {
        stage_job_lose_file(stage_job, "a parser cannot read", errno);
    } else if ((int64_t)memory->len < record_get_int(record, RECORD_BYTES)) {
        /* The digest stands for the rest, so that files that begin alike are not taken for copies.
         */
        buf_printf(memory, "<!--%.*s-->", STR_ARG(sha256));
    }
    stage_job->file_body = buf_str(memory);
    if (fd >= 0) {
        close(fd);
    }
    free(path);
}
