#include "fetcher/files/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/core/http/inflater.h"
#include "common/io/folder.h"

enum {
    STEP_BYTES = 256 << 10,
    CHECK_BYTES = 4 << 20, /* between two looks at the disk's free space */
    /* A file leaves room for the store, which may be on the same disk. */
    MOST_RESERVE_BYTES = 256 << 20,
    RESERVE_SHARE = 16
};

struct writer {
    uv_work_t work; /* first, so that its callbacks can cast it to the writer */
    uv_loop_t *loop;
    struct writer_options options;
    struct buf waiting;
    bool is_busy, was_full, has_failed, is_ending;
    enum writer_ending ending;

    /* The thread's, while the writer is busy. */
    struct buf writing, scratch;
    bool is_last;
    int64_t checked_size; /* -1 before the first step */
    EVP_MD_CTX *digest;
    struct inflater *inflater; /* or NULL */
    struct writer_outcome outcome;
};

static bool fail(struct writer *writer, enum writer_fault fault, int cause)
{
    writer->outcome.fault = fault;
    writer->outcome.cause = cause;
    return false;
}

static bool check_room(struct writer *writer)
{
    struct statvfs disk;
    int64_t rest = MAX(writer->options.total - writer->outcome.size, 0);
    writer->checked_size = writer->outcome.size;
    if (fstatvfs(writer->options.draft.fd, &disk) != 0 || !disk.f_blocks) {
        return true;
    }
    uint64_t reserve = MIN(disk.f_blocks * disk.f_frsize / RESERVE_SHARE, MOST_RESERVE_BYTES);
    return (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize >=
               reserve + (uint64_t)rest ||
           fail(writer, WRITER_DISK, ENOSPC);
}

/* Writing back as the bytes come leaves little for the final sync to do. */
static bool put(struct writer *writer, struct str bytes)
{
    int fd = writer->options.draft.fd;
    writer->outcome.size += (int64_t)bytes.len;
    if (writer->outcome.size > writer->options.most_bytes) {
        return fail(writer, WRITER_TOO_LARGE, 0);
    }
    if (!folder_write_all(fd, bytes)) {
        return fail(writer, WRITER_DISK, errno);
    }
    if (!writer->options.offset) {
        EVP_DigestUpdate(writer->digest, bytes.ptr, bytes.len);
    }
    if (writer->outcome.size - writer->checked_size < CHECK_BYTES) {
        return true;
    }
    sync_file_range(fd, writer->checked_size, 0, SYNC_FILE_RANGE_WRITE);
    return check_room(writer);
}

static bool put_unpacked(struct writer *writer, struct str bytes)
{
    char *step = buf_reserve(&writer->scratch, STEP_BYTES);
    size_t len;
    do {
        len = inflater_run(writer->inflater, &bytes, step, STEP_BYTES);
    } while (put(writer, (struct str){step, len}) && len == STEP_BYTES);
    return !writer->outcome.fault;
}

/* A file that was taken up again is read once it is whole, so that the server is not kept waiting.
 */
static bool digest_from_disk(struct writer *writer)
{
    char *step = buf_reserve(&writer->scratch, STEP_BYTES);
    ssize_t len;
    for (off_t at = 0; (len = pread(writer->options.draft.fd, step, STEP_BYTES, at)) > 0;
         at += len) {
        EVP_DigestUpdate(writer->digest, step, (size_t)len);
    }
    return len == 0 || fail(writer, WRITER_DISK, errno);
}

static bool complete(struct writer *writer)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned len;
    if (writer->inflater && inflater_problem(writer->inflater)) {
        return fail(writer, WRITER_DAMAGED, 0);
    }
    if (writer->options.offset && !digest_from_disk(writer)) {
        return false;
    }
    EVP_DigestFinal_ex(writer->digest, digest, &len);
    for (size_t i = 0; i < len; i++) {
        snprintf(writer->outcome.sha256 + 2 * i, 3, "%02x", digest[i]);
    }
    return draft_complete(&writer->options.draft, writer->outcome.sha256,
                          writer->options.push_id) ||
           fail(writer, WRITER_DISK, errno);
}

static bool begin(struct writer *writer)
{
    if (writer->options.total > writer->options.most_bytes) {
        return fail(writer, WRITER_TOO_LARGE, 0);
    }
    return ftruncate(writer->options.draft.fd, writer->options.offset) == 0
               ? check_room(writer)
               : fail(writer, WRITER_DISK, errno);
}

static void in_thread(uv_work_t *work)
{
    struct writer *writer = (struct writer *)work;
    bool ok = !writer->outcome.fault && (writer->checked_size >= 0 || begin(writer)) &&
              (writer->inflater ? put_unpacked : put)(writer, buf_str(&writer->writing)) &&
              (!writer->is_last || writer->ending != WRITER_COMPLETE || complete(writer));
    if (!ok || (writer->is_last && writer->ending == WRITER_DROP)) {
        draft_drop(&writer->options.draft);
    } else if (writer->is_last) {
        draft_close(&writer->options.draft);
    }
}

static void writer_free(struct writer *writer)
{
    buf_clear(&writer->waiting);
    buf_clear(&writer->writing);
    buf_clear(&writer->scratch);
    EVP_MD_CTX_free(writer->digest);
    inflater_free(writer->inflater);
    free(writer);
}

static void hand_over(struct writer *writer);

static void on_written(uv_work_t *work, int status)
{
    struct writer *writer = (struct writer *)work;
    const struct writer_options *options = &writer->options;
    (void)status;
    writer->is_busy = false;
    writer->has_failed = writer->outcome.fault != WRITER_SOUND;
    if (writer->is_last) {
        if (options->on_end) {
            options->on_end(options->context, &writer->outcome);
        }
        writer_free(writer);
        return;
    }
    hand_over(writer);
    if (writer->was_full && !writer->is_ending) {
        writer->was_full = false;
        options->on_room(options->context);
    }
}

/* Whatever comes while the thread is busy makes the next step, so steps grow with the speed. */
static void hand_over(struct writer *writer)
{
    if (writer->is_busy || !(writer->waiting.len || writer->is_ending)) {
        return;
    }
    struct buf written = writer->writing;
    writer->writing = writer->waiting;
    writer->waiting = written;
    buf_truncate(&writer->waiting, 0);
    writer->is_busy = true;
    writer->is_last = writer->is_ending;
    uv_queue_work(writer->loop, &writer->work, in_thread, on_written);
}

struct writer *writer_new(uv_loop_t *loop, struct writer_options options)
{
    struct writer *writer = mem_new(sizeof *writer);
    *writer = (struct writer){.loop = loop,
                              .options = options,
                              .checked_size = -1,
                              .digest = mem_check(EVP_MD_CTX_new()),
                              .inflater = options.is_gzip ? inflater_new(INFLATER_GZIP) : NULL,
                              .outcome = {.size = options.offset}};
    EVP_DigestInit_ex(writer->digest, EVP_sha256(), NULL);
    return writer;
}

bool writer_is_full(struct writer *writer, size_t most_bytes)
{
    writer->was_full = writer->waiting.len >= most_bytes;
    return writer->was_full;
}

bool writer_has_failed(const struct writer *writer)
{
    return writer->has_failed;
}

void writer_add(struct writer *writer, struct str bytes)
{
    buf_add(&writer->waiting, bytes);
    hand_over(writer);
}

void writer_end(struct writer *writer, enum writer_ending ending)
{
    if (!writer->is_ending) {
        writer->is_ending = true;
        writer->ending = ending;
        hand_over(writer);
    }
}

void writer_detach(struct writer *writer)
{
    writer->options.on_end = NULL;
}
