#include "fetcher/files/download.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/core/http/header.h"
#include "common/core/http/media.h"
#include "common/core/refresh/look.h"
#include "fetcher/files/range.h"

enum {
    /* What waits in memory for the disk, of one download and of all. */
    MOST_WAITING_BYTES = 1 << 20,
    ALL_WAITING_BYTES = 16 << 20,
    LEAST_GAIN_BYTES = 64 << 10 /* for which an attempt that breaks off does not count */
};

struct download {
    struct downloads *downloads;
    struct job *job;
    const struct settings *crawl, *settings; /* the second are its host's */
    struct download_hooks hooks;
    enum saving saving;
    char *name; /* NULL until it is needed */

    struct draft draft; /* until the writer has it */
    struct buf head;    /* of the 200 with which the file began */
    int64_t had_bytes;  /* before this attempt */
    int64_t offset;     /* that was asked for, or else 0 */
    int64_t total;      /* or -1 */
    int64_t received;
    bool asks_range, is_unpacked;
    bool will_be_found; /* the next attempt takes up its draft, even if this one is free */

    struct writer *writer; /* or NULL */
    struct result result;  /* from download_end() on */
};

void downloads_init(struct downloads *downloads, uv_loop_t *loop, const char *folder)
{
    *downloads = (struct downloads){.loop = loop};
    if (folder && *folder) {
        char *here = *folder == '/' ? NULL : getcwd(NULL, 0);
        downloads->folder = mem_printf("%s%s%s", here ? here : "", here ? "/" : "", folder);
        free(here);
        draft_sweep(downloads->folder);
    }
}

void downloads_clear(struct downloads *downloads)
{
    free(downloads->folder);
}

static const char *name_of(struct download *download)
{
    if (!download->name) {
        download->name = saving_name(download->job);
    }
    return download->name;
}

static bool has_file(struct download *download)
{
    char *path = mem_printf("%s/%s", download->downloads->folder, name_of(download));
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

/* A 304 is of no use if the file is gone. A file that was saved for its size stays one if it
 * shrinks. */
static void consult_disk(struct download *download, struct job *job, struct request *request)
{
    bool was_large = look_may_exceed(job->look, request->body_limit);
    if (!job->look || !(download->saving >= SAVING_NO_PAGE || was_large)) {
        return;
    }
    if (has_file(download)) {
        download->saving = MAX(download->saving, SAVING_NO_PAGE);
    } else {
        free(job->etag);
        free(job->modified);
        job->etag = job->modified = NULL;
        request_drop_header(request, "If-None-Match");
        request_drop_header(request, "If-Modified-Since");
    }
}

/* Looking for a draft of every page would be slow on a network's disk. */
static bool may_have_draft(const struct download *download)
{
    struct str path = url_path(&download->job->url);
    return download->saving >= SAVING_NO_PAGE || download->job->attempts > 0 ||
           media_is_obvious_download(path) || str_ends(path, ".pdf");
}

static void ask_for_rest(struct download *download, struct request *request)
{
    download->had_bytes = draft_take_up(&download->draft, download->downloads->folder,
                                        name_of(download), &download->head);
    download->asks_range = download->had_bytes && range_is_possible(buf_str(&download->head));
    if (download->asks_range) {
        request->unarchived_at = request->headers.len;
        download->offset =
            range_ask(buf_str(&download->head), download->had_bytes, &request->headers);
    }
}

struct download *download_new(struct downloads *downloads, struct job *job, struct request *request,
                              const struct settings *settings, struct download_hooks hooks)
{
    enum saving saving = saving_of(job, settings);
    if (saving == SAVING_NEVER || (!downloads->folder && saving < SAVING_NO_PAGE) ||
        header_find(buf_str(&request->headers), "Range").ptr) {
        return NULL;
    }
    struct download *download = mem_new(sizeof *download);
    *download = (struct download){.downloads = downloads,
                                  .job = job,
                                  .crawl = settings,
                                  .settings = settings_for_url(settings, &request->url),
                                  .hooks = hooks,
                                  .saving = saving};
    if (!downloads->folder) {
        return download;
    }
    consult_disk(download, job, request);
    bool takes_up = job_is_get(job) && may_have_draft(download);
    if (download->saving >= SAVING_NO_PAGE || (takes_up && job->attempts > 0)) {
        request_drop_header(request, "Accept-Encoding");
        header_add(&request->headers, STR("Accept-Encoding"), STR("identity"));
    }
    if (takes_up) {
        ask_for_rest(download, request);
    }
    return download;
}

bool download_lacks_folder(const struct download *download)
{
    return !download->downloads->folder;
}

bool download_is_under_way(const struct download *download)
{
    return download->writer != NULL;
}

static bool may_be_continued(const struct download *download)
{
    return job_is_get(download->job) && range_is_possible(buf_str(&download->head));
}

void download_free(struct download *download)
{
    if (!download) {
        return;
    }
    if (download->writer) {
        writer_detach(download->writer);
        writer_end(download->writer, may_be_continued(download) ? WRITER_KEEP : WRITER_DROP);
        download->downloads->writing--;
    }
    draft_close(&download->draft);
    result_clear(&download->result);
    buf_clear(&download->head);
    free(download->name);
    free(download);
}

static void fail_on_disk(const struct download *download, struct result *result, int cause)
{
    result_fail(result, "file", "cannot save it in %s: %s", download->downloads->folder,
                cause == ENOSPC ? "the disk has no room for it" : strerror(cause));
    result->is_final = result->misses_file = true;
}

static void fail_to_continue(struct download *download, struct result *result)
{
    draft_drop(&download->draft);
    result_fail(result, "network", "the server does not continue the file where it broke off");
}

/* A limit that the operator has lowered is one that they have asked for. */
static void note_fault(const struct download *download, struct result *result,
                       const struct writer_outcome *outcome)
{
    if (outcome->fault == WRITER_DISK) {
        fail_on_disk(download, result, outcome->cause);
    } else if (outcome->fault == WRITER_TOO_LARGE) {
        result_fail(result, "file", "it is larger than max-file, which is %s",
                    units_size(download->settings->max_file).text);
        result->is_final = result->truncated = true;
        result->misses_file = download->settings->max_file >= SETTINGS_USUAL_MAX_FILE;
    } else {
        result_fail(result, "encoding", "undo Content-Encoding gzip: the data is damaged or cut");
    }
}

/* The capture describes the file, whichever answers it was put together from. */
static void describe_file(const struct download *download, struct result *result)
{
    struct buf head = {0};
    struct str rest = download->offset ? buf_str(&download->head) : result_capture(result).head;
    while (rest.len) {
        struct str line = str_cut(&rest, '\n');
        bool is_undone = download->is_unpacked && str_starts_nocase(line, "Content-Encoding:");
        buf_printf(&head, "%s%.*s\n", is_undone ? "X-Crawler-" : "", STR_ARG(line));
    }
    buf_truncate(&result->capture, result->request_bytes);
    buf_add(&result->capture, buf_str(&head));
    result->head_bytes = head.len;
    result->status = 200;
    buf_clear(&head);
}

static void on_written(void *context, const struct writer_outcome *outcome)
{
    struct download *download = context;
    struct result *result = &download->result;
    download->writer = NULL;
    download->downloads->writing--;
    result->streamed_bytes = download->received;
    if (outcome->fault) {
        note_fault(download, result, outcome);
    } else if (result->error) {
        result->is_free = download->will_be_found && may_be_continued(download) &&
                          outcome->size >= download->had_bytes + LEAST_GAIN_BYTES;
    } else {
        describe_file(download, result);
        result->file = (struct result_file){download->downloads->folder, download->name,
                                            outcome->sha256, outcome->size};
    }
    download->hooks.on_end(download->hooks.context, result);
}

static void on_room(void *context)
{
    struct download *download = context;
    download->hooks.on_room(download->hooks.context);
}

static void start_writer(struct download *download)
{
    download->writer =
        writer_new(download->downloads->loop,
                   (struct writer_options){.draft = download->draft,
                                           .offset = download->offset,
                                           .total = download->total,
                                           .most_bytes = download->settings->max_file,
                                           .push_id = download->job->push_id,
                                           .is_gzip = download->is_unpacked,
                                           .on_room = on_room,
                                           .on_end = on_written,
                                           .context = download});
    download->will_be_found = may_have_draft(download) && !download->draft.is_spare;
    download->draft = (struct draft){0};
    download->downloads->writing++;
}

/* A draft's head lies in a folder that others may read, so it has no cookies. */
static void keep_head(struct download *download, struct str head)
{
    buf_truncate(&download->head, 0);
    while (head.len) {
        struct str line = str_cut(&head, '\n');
        if (!str_starts_nocase(line, "Set-Cookie")) {
            buf_printf(&download->head, "%.*s\n", STR_ARG(line));
        }
    }
}

/* For a 200, of whose body the capture has all that came before `more`. */
static enum body_use begin(struct download *download, struct result *result, int64_t length,
                           struct str more)
{
    struct capture capture = result_capture(result);
    struct str earlier = capture.body;
    bool is_large = MAX(length, (int64_t)(earlier.len + more.len)) > result->body_limit;
    capture.body = earlier.len ? earlier : more;
    if (!saving_takes(download->saving, &capture, is_large)) {
        download->saving =
            is_large || download->saving == SAVING_NO_PAGE ? SAVING_NEVER : download->saving;
        return BODY_CAPTURED;
    }
    enum saving_coding coding = saving_coding_of(&download->job->url, capture.head, capture.body);
    if (coding == SAVING_UNREADABLE) {
        result_fail(result, "encoding", "a file's Content-Encoding must be gzip or none");
        result->is_final = download->saving >= SAVING_NO_PAGE || download->job->attempts > 0;
        return BODY_REFUSED;
    }
    keep_head(download, capture.head);
    download->is_unpacked = coding == SAVING_UNPACKED;
    download->offset = 0;
    download->total = download->is_unpacked ? -1 : length;
    if (!draft_begin(&download->draft, download->downloads->folder, name_of(download),
                     may_be_continued(download) ? buf_str(&download->head) : STR_NONE)) {
        fail_on_disk(download, result, errno);
        draft_drop(&download->draft);
        return BODY_REFUSED;
    }
    start_writer(download);
    download->received = (int64_t)earlier.len;
    writer_add(download->writer, earlier);
    result_drop_body(result);
    return BODY_TAKEN;
}

static enum body_use go_on(struct download *download, struct result *result)
{
    if (!range_continues(buf_str(&download->head), result_capture(result).head, download->offset,
                         &download->total)) {
        fail_to_continue(download, result);
        return BODY_REFUSED;
    }
    start_writer(download);
    return BODY_TAKEN;
}

enum body_use download_offer(struct download *download, struct result *result, int64_t length,
                             struct str more)
{
    enum body_use use = download->writer                                ? BODY_TAKEN
                        : result->status == 206 && download->asks_range ? go_on(download, result)
                        : result->status == 200 && download->saving != SAVING_NEVER
                            ? begin(download, result, length, more)
                            : BODY_CAPTURED;
    if (use != BODY_TAKEN) {
        return use;
    }
    if (writer_has_failed(download->writer)) {
        result_fail(result, "file", "it cannot be saved"); /* The writer's outcome says why. */
        return BODY_REFUSED;
    }
    if (writer_is_full(download->writer,
                       MIN(MOST_WAITING_BYTES, ALL_WAITING_BYTES / download->downloads->writing))) {
        return BODY_WAITS;
    }
    download->received += (int64_t)more.len;
    writer_add(download->writer, more);
    return BODY_TAKEN;
}

/* A draft outlasts a failure of the site, but not the news that its file is gone or is at hand. */
static void end_unsaved(struct download *download, struct result *result)
{
    if (!result->error && download->asks_range &&
        (result->status == 416 || result->status == 206)) {
        fail_to_continue(download, result);
    } else if (!result->error &&
               (result->status == 304 || result->status == 404 || result->status == 410)) {
        draft_drop(&download->draft);
    } else if (download->saving == SAVING_ALWAYS && result_location(result).ptr) {
        saving_note_redirect(download->job, result_location(result), download->crawl);
    }
    download->hooks.on_end(download->hooks.context, result);
}

void download_end(struct download *download, struct result *ended)
{
    struct result *result = &download->result;
    *result = *ended;
    ended->capture = (struct buf){0};
    ended->cookies = NULL;
    if (!download->writer && !result->error && result->status == 200 &&
        download->saving >= SAVING_NO_PAGE) {
        begin(download, result, 0, STR("")); /* An empty file has had no bytes to offer. */
    }
    if (!download->writer) {
        end_unsaved(download, result);
        return;
    }
    if (!result->error && download->total >= 0 &&
        download->offset + download->received != download->total) {
        result_fail(result, "network", "the server sent only a part of the file");
    }
    writer_end(download->writer, !result->error               ? WRITER_COMPLETE
                                 : may_be_continued(download) ? WRITER_KEEP
                                                              : WRITER_DROP);
}
