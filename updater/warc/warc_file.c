#include "updater/warc/warc_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/io/folder.h"
#include "updater/warc/warc_index.h"

#define OPEN_INDEX ".cdxj.open"

static bool fail(const struct warc_part *part, struct error *err)
{
    return error_set(err, "%s: %s", part->name, strerror(errno));
}

static void init(struct warc_file *file, int dir_fd, struct str stem)
{
    *file = (struct warc_file){
        .dir_fd = dir_fd,
        .stem = str_dup(stem),
        .archive = {.name = mem_printf("%.*s.warc.gz", STR_ARG(stem)), .fd = -1},
        .index = {.name = mem_printf("%.*s" OPEN_INDEX, STR_ARG(stem)), .fd = -1},
    };
}

static void release_part(struct warc_part *part)
{
    if (part->fd >= 0) {
        close(part->fd);
    }
    free(part->name);
}

static void release(struct warc_file *file)
{
    release_part(&file->archive);
    release_part(&file->index);
    buf_clear(&file->pending_index);
    free(file->stem);
}

static bool open_part(const struct warc_file *file, struct warc_part *part, int flags)
{
    flags |= O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC;
    part->fd = openat(file->dir_fd, part->name, flags, DEFFILEMODE);
    return part->fd >= 0;
}

/* The kernel drops the lock when its holder dies, and keeps it while that is only frozen. Whoever
 * had it last may have closed the file meanwhile, and so removed this index. */
static bool lock(const struct warc_file *file)
{
    return flock(file->index.fd, LOCK_EX | LOCK_NB) == 0 &&
           faccessat(file->dir_fd, file->index.name, F_OK, 0) == 0;
}

/* The index comes first, so that no archive is ever open without one. */
bool warc_file_create(struct warc_file *file, int dir_fd, const char *stem, struct error *err)
{
    init(file, dir_fd, str_of(stem));
    bool ok =
        (open_part(file, &file->index, O_CREAT | O_EXCL) && lock(file)) || fail(&file->index, err);
    if (ok && (!open_part(file, &file->archive, O_CREAT | O_EXCL) || fsync(dir_fd) != 0)) {
        ok = fail(&file->archive, err);
        unlinkat(dir_fd, file->archive.name, 0);
        unlinkat(dir_fd, file->index.name, 0);
    }
    if (!ok) {
        release(file);
    }
    return ok;
}

static bool append(struct warc_part *part, struct str bytes, struct error *err)
{
    part->size += (int64_t)bytes.len;
    return folder_write_all(part->fd, bytes) || fail(part, err);
}

bool warc_file_append(struct warc_file *file, struct str records, struct str index_lines,
                      struct error *err)
{
    buf_add(&file->pending_index, index_lines);
    return append(&file->archive, records, err);
}

static bool sync_part(const struct warc_part *part, struct error *err)
{
    return fdatasync(part->fd) == 0 || fail(part, err);
}

/* The index must not get to the disk before the records that it vouches for. */
bool warc_file_sync(struct warc_file *file, struct error *err)
{
    bool ok = sync_part(&file->archive, err) &&
              append(&file->index, buf_str(&file->pending_index), err) &&
              sync_part(&file->index, err);
    buf_clear(&file->pending_index);
    return ok;
}

void warc_file_commit(struct warc_file *file)
{
    file->archive.committed_size = file->archive.size;
    file->index.committed_size = file->index.size;
}

static bool cut_back(struct warc_part *part)
{
    part->size = part->committed_size;
    return ftruncate(part->fd, part->size) == 0;
}

bool warc_file_roll_back(struct warc_file *file)
{
    buf_clear(&file->pending_index);
    return cut_back(&file->index) && cut_back(&file->archive);
}

static bool read_index(const struct warc_part *index, struct buf *out, struct error *err)
{
    enum {
        STEP_BYTES = 1 << 16
    };
    ssize_t got;
    while ((got = pread(index->fd, buf_reserve(out, STEP_BYTES), STEP_BYTES, (off_t)out->len)) >
           0) {
        buf_commit(out, (size_t)got);
    }
    return got == 0 || fail(index, err);
}

static bool publish(const struct warc_file *file, int64_t end, struct str sorted, struct error *err)
{
    if (end == 0) {
        return unlinkat(file->dir_fd, file->archive.name, 0) == 0 || errno == ENOENT ||
               fail(&file->archive, err);
    }
    if (ftruncate(file->archive.fd, end) != 0 || fdatasync(file->archive.fd) != 0) {
        return fail(&file->archive, err);
    }
    char *name = mem_printf("%s.cdxj", file->stem);
    bool ok = folder_replace(file->dir_fd, name, sorted, FOLDER_DURABLE) || fail(&file->index, err);
    free(name);
    return ok;
}

/* The open index goes last, so that whoever finds it after a crash can do all this again. */
bool warc_file_close(struct warc_file *file, struct error *err)
{
    struct buf index = {0};
    struct buf sorted = {0};
    struct stat archive = {0};
    bool ok = (file->archive.fd < 0 || fstat(file->archive.fd, &archive) == 0 ||
               fail(&file->archive, err)) &&
              read_index(&file->index, &index, err);
    if (ok) {
        int64_t end = warc_index_sort(&sorted, buf_str(&index), archive.st_size);
        ok = publish(file, end, buf_str(&sorted), err) &&
             (unlinkat(file->dir_fd, file->index.name, 0) == 0 || fail(&file->index, err));
    }
    buf_clear(&index);
    buf_clear(&sorted);
    release(file);
    return ok;
}

static bool repair(int dir_fd, struct str stem, struct error *err)
{
    struct warc_file file;
    init(&file, dir_fd, stem);
    bool ok;
    if (!open_part(&file, &file.index, 0) || !lock(&file)) {
        /* It has been closed since, is in use, or is another user's. */
        ok = errno == ENOENT || errno == EWOULDBLOCK || errno == EACCES || fail(&file.index, err);
    } else if (!open_part(&file, &file.archive, 0) && errno != ENOENT) {
        ok = fail(&file.archive, err);
    } else {
        return warc_file_close(&file, err);
    }
    release(&file);
    return ok;
}

static int is_open_index(const struct dirent *entry)
{
    struct str name = str_of(entry->d_name);
    return str_starts(name, "trawl-") && str_ends(name, OPEN_INDEX);
}

bool warc_file_repair_all(int dir_fd, struct error *err)
{
    struct dirent **entries = NULL;
    int count = scandirat(dir_fd, ".", &entries, is_open_index, NULL);
    bool ok = count >= 0 || error_set(err, "%s", strerror(errno));
    for (int i = 0; i < count; i++) {
        struct str name = str_of(entries[i]->d_name);
        ok = ok && repair(dir_fd, str_head(name, name.len - strlen(OPEN_INDEX)), err);
        free(entries[i]);
    }
    free(entries);
    return ok;
}
