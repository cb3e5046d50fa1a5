#include "updater/warc/warc.h"

#include <time.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/io/folder.h"
#include "updater/warc/warc_file.h"
#include "updater/warc/warc_index.h"
#include "updater/warc/warc_record.h"
#include "updater/warc/warc_stream.h"

enum {
    INDEX_FULL_BYTES = 32 << 20, /* an index is sorted in memory */
    BATCH_MAX_FILES = 64,        /* past this, a batch's last file grows instead */
};

struct warc {
    char *dir;
    int dir_fd;
    int64_t rotate_bytes;
    char writer_id[9]; /* tells this writer's files from all others */
    unsigned serial;

    /* The files that a batch fills stay open until all of it is on disk, so that it can be taken
     * back. Between batches there is at most one. */
    struct warc_file files[BATCH_MAX_FILES];
    size_t file_count;

    struct warc_recorder recorder;
    struct url url;
    struct buf records, index_line;
};

struct warc *warc_open(const char *dir, int64_t rotate_bytes, struct error *err)
{
    int dir_fd = folder_open(dir, err);
    if (dir_fd < 0) {
        return NULL;
    }
    if (!warc_file_repair_all(dir_fd, err)) {
        error_wrap(err, "repair the archives in %s", dir);
        close(dir_fd);
        return NULL;
    }
    struct warc *warc = mem_new(sizeof *warc);
    warc->dir = mem_strdup(dir);
    warc->dir_fd = dir_fd;
    warc->rotate_bytes = rotate_bytes;
    warc_recorder_init(&warc->recorder);
    memcpy(warc->writer_id, warc_record_new_id().text, sizeof warc->writer_id - 1);
    return warc;
}

static bool is_full(const struct warc *warc, const struct warc_file *file)
{
    return file->archive.size >= warc->rotate_bytes || file->index.size >= INDEX_FULL_BYTES;
}

static bool begin_file(struct warc *warc, struct error *err)
{
    char stamp[16];
    char date[24];
    struct tm now;
    gmtime_r(&(time_t){time(NULL)}, &now);
    strftime(stamp, sizeof stamp, "%Y%m%d%H%M%S", &now);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &now);

    struct warc_file *file = &warc->files[warc->file_count];
    char *stem = mem_printf("trawl-%s-%s-%05u", stamp, warc->writer_id, warc->serial++);
    bool created = warc_file_create(file, warc->dir_fd, stem, err);
    free(stem);
    if (!created) {
        return false;
    }
    warc->file_count++;
    buf_truncate(&warc->records, 0);
    warc_record_add_info(&warc->recorder, file->archive.name, date, &warc->records);
    return warc_file_append(file, buf_str(&warc->records), STR(""), err);
}

static bool add_exchange(struct warc *warc, struct warc_exchange exchange, struct error *err)
{
    if (!exchange.response_head.len || !url_parse(&warc->url, exchange.url, NULL)) {
        return true;
    }
    url_drop_userinfo(&warc->url);
    exchange.url = url_href(&warc->url);

    size_t count = warc->file_count;
    bool rotate = count == 0 || (count < BATCH_MAX_FILES && is_full(warc, &warc->files[count - 1]));
    if (rotate && !begin_file(warc, err)) {
        return false;
    }
    struct warc_file *file = &warc->files[warc->file_count - 1];
    buf_truncate(&warc->records, 0);
    buf_truncate(&warc->index_line, 0);
    struct warc_response response;
    int64_t start = file->archive.size;
    if (!warc_record_add_exchange(&warc->recorder, &exchange, &warc->records, &response, err) ||
        !warc_file_append(file, buf_str(&warc->records), STR(""), err) ||
        (exchange.has_file &&
         !warc_stream_append(file, response.unpacked, exchange.body_fd, err))) {
        return false;
    }
    struct warc_index_entry entry = {
        .url = &warc->url,
        .exchange = &exchange,
        .digest = response.payload_digest.text,
        .filename = file->archive.name,
        .offset = start + (int64_t)response.at,
        .length = file->archive.size - start - (int64_t)response.at,
    };
    warc_index_add(&warc->index_line, &entry);
    return warc_file_append(file, STR(""), buf_str(&warc->index_line), err);
}

/* Closes all files but `kept`, which may be NULL. One that cannot be finished now is whole all the
 * same, and is left for the next repair. */
static void close_others(struct warc *warc, struct warc_file *kept)
{
    struct error ignored;
    for (size_t i = 0; i < warc->file_count; i++) {
        if (&warc->files[i] != kept) {
            warc_file_close(&warc->files[i], &ignored);
        }
    }
    warc->file_count = 0;
    if (kept) {
        warc->files[warc->file_count++] = *kept;
    }
}

/* The file that was open before the batch is carried on with, if it can be cut back. */
static void roll_back_batch(struct warc *warc)
{
    struct warc_file *kept = NULL;
    for (size_t i = 0; i < warc->file_count; i++) {
        if (warc_file_roll_back(&warc->files[i]) && warc->files[i].archive.size > 0) {
            kept = &warc->files[i];
        }
    }
    close_others(warc, kept);
}

bool warc_write(struct warc *warc, const struct warc_exchange *exchanges, size_t count,
                struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_exchange(warc, exchanges[i], err);
    }
    for (size_t i = 0; ok && i < warc->file_count; i++) {
        ok = warc_file_sync(&warc->files[i], err);
    }
    if (!ok) {
        roll_back_batch(warc);
        return error_wrap(err, "archive in %s", warc->dir);
    }
    if (warc->file_count > 0) {
        struct warc_file *last = &warc->files[warc->file_count - 1];
        warc_file_commit(last);
        close_others(warc, is_full(warc, last) ? NULL : last);
    }
    return true;
}

void warc_close(struct warc *warc)
{
    if (!warc) {
        return;
    }
    close_others(warc, NULL);
    close(warc->dir_fd);
    warc_recorder_clear(&warc->recorder);
    url_clear(&warc->url);
    buf_clear(&warc->records);
    buf_clear(&warc->index_line);
    free(warc->dir);
    free(warc);
}
