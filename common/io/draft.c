#include "common/io/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>
#include <xxhash.h>

#include "common/core/base/mem.h"
#include "common/io/file.h"
#include "common/io/folder.h"

#define PREFIX ".trawl-"

enum {
    MOST_HEAD_BYTES = 1 << 20,
    KEPT_S = 14 * 24 * 3600
};

static char *stem_of(const char *folder, const char *name)
{
    XXH128_hash_t id = XXH3_128bits(name, strlen(name));
    return mem_printf("%s/" PREFIX "%016" PRIx64 "%016" PRIx64, folder, id.high64, id.low64);
}

static char *whole_path_of(const char *stem, struct str sha256, int64_t push_id)
{
    return mem_printf("%s-%.*s-%" PRIx64 ".whole", stem, STR_ARG(sha256), (uint64_t)push_id);
}

char *draft_whole_path(const char *folder, const char *name, struct str sha256, int64_t push_id)
{
    char *stem = stem_of(folder, name);
    char *path = whole_path_of(stem, sha256, push_id);
    free(stem);
    return path;
}

void draft_close(struct draft *draft)
{
    int cause = errno;
    if (draft->stem && draft->fd >= 0) {
        close(draft->fd);
    }
    free(draft->stem);
    free(draft->part);
    *draft = (struct draft){0};
    errno = cause;
}

/* Whoever had the lock last may have made the file whole meanwhile. */
static bool lock(const struct draft *draft)
{
    struct stat opened;
    struct stat named;
    return flock(draft->fd, LOCK_EX | LOCK_NB) == 0 && fstat(draft->fd, &opened) == 0 &&
           lstat(draft->part, &named) == 0 && opened.st_ino == named.st_ino;
}

static bool open_part(struct draft *draft, const char *folder, const char *name, int flags)
{
    draft->stem = stem_of(folder, name);
    draft->part = draft->is_spare
                      ? mem_printf("%s.%d.%" PRIx64 ".part", draft->stem, getpid(), uv_hrtime())
                      : mem_printf("%s.part", draft->stem);
    draft->fd = open(draft->part, flags | O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
    if (draft->fd < 0 || !(draft->is_spare || lock(draft))) {
        draft_close(draft);
    }
    return draft->stem != NULL;
}

/* An absent `head` removes it. */
static bool set_head(const struct draft *draft, struct str head)
{
    if (draft->is_spare) {
        return true;
    }
    char *path = mem_printf("%s.head", draft->stem);
    unlink(path);
    int fd = head.ptr ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE) : -1;
    bool ok = !head.ptr || (fd >= 0 && folder_write_all(fd, head));
    free(path);
    return (fd < 0 || close(fd) == 0) && ok;
}

void draft_drop(struct draft *draft)
{
    if (draft->stem) {
        set_head(draft, STR_NONE);
        unlink(draft->part);
    }
    draft_close(draft);
}

int64_t draft_take_up(struct draft *draft, const char *folder, const char *name, struct buf *head)
{
    struct stat part = {0};
    if (!open_part(draft, folder, name, 0)) {
        return 0;
    }
    char *path = mem_printf("%s.head", draft->stem);
    if (!file_read(path, MOST_HEAD_BYTES, head, &(struct error){""}) ||
        fstat(draft->fd, &part) != 0 || !part.st_size) {
        draft_drop(draft);
    }
    free(path);
    return part.st_size;
}

bool draft_begin(struct draft *draft, const char *folder, const char *name, struct str head)
{
    if (!draft->stem && !(folder_make(folder) && open_part(draft, folder, name, O_CREAT))) {
        draft->is_spare = true;
        if (!open_part(draft, folder, name, O_CREAT | O_EXCL)) {
            return false;
        }
    }
    return ftruncate(draft->fd, 0) == 0 && set_head(draft, head);
}

bool draft_complete(struct draft *draft, const char *sha256, int64_t push_id)
{
    char *path = whole_path_of(draft->stem, str_of(sha256), push_id);
    bool ok =
        fdatasync(draft->fd) == 0 && set_head(draft, STR_NONE) && rename(draft->part, path) == 0;
    free(path);
    if (ok) {
        draft_close(draft);
    }
    return ok;
}

bool draft_publish(const char *whole_path, const char *folder, const char *name)
{
    int root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int parent = root < 0 ? -1 : folder_open_parent(root, &name, FOLDER_MAKE);
    bool ok = parent >= 0 &&
              (renameat(AT_FDCWD, whole_path, parent, name) == 0 ||
               (errno == ENOENT && faccessat(parent, name, F_OK, 0) == 0)) &&
              fsync(parent) == 0;
    int cause = errno;
    if (parent >= 0) {
        close(parent);
    }
    if (root >= 0) {
        close(root);
    }
    errno = cause;
    return ok;
}

void draft_sweep(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct stat file;
        if (str_starts(str_of(entry->d_name), PREFIX) &&
            fstatat(dirfd(entries), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
            file.st_mtime < time(NULL) - KEPT_S) {
            unlinkat(dirfd(entries), entry->d_name, 0);
        }
    }
    closedir(entries);
}
