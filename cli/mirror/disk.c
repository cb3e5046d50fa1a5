#include "cli/mirror/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/io/folder.h"

enum {
    READ_BYTES = 64 * 1024,
    COPY_BYTES = 1 << 30,
};

bool disk_open(struct disk *disk, const char *path, struct error *err)
{
    *disk = (struct disk){.root = folder_open(path, err), .parent = -1};
    return disk->root >= 0;
}

static void forget_parent(struct disk *disk)
{
    if (disk->parent >= 0) {
        close(disk->parent);
    }
    disk->parent = -1;
}

void disk_close(struct disk *disk)
{
    forget_parent(disk);
    if (disk->root >= 0) {
        close(disk->root);
    }
    buf_clear(&disk->parent_name);
}

/* Opens the folder of `name` as `disk->parent`. Returns the last part of the name, or NULL. */
static const char *enter_parent(struct disk *disk, const char *name, enum folder_walk walk)
{
    const char *slash = strrchr(name, '/');
    struct str folder = {name, slash ? (size_t)(slash + 1 - name) : 0};
    if (disk->parent < 0 || !str_equal(buf_str(&disk->parent_name), folder)) {
        forget_parent(disk);
        buf_truncate(&disk->parent_name, 0);
        buf_add(&disk->parent_name, folder);
        disk->parent = folder_open_parent(disk->root, &(const char *){name}, walk);
    }
    return disk->parent < 0 ? NULL : name + folder.len;
}

enum disk_thing disk_look(struct disk *disk, const char *name)
{
    struct stat found;
    const char *last = enter_parent(disk, name, FOLDER_ONLY_LOOK);
    if (!last || fstatat(disk->parent, last, &found, AT_SYMLINK_NOFOLLOW) != 0) {
        return errno == ENOENT ? DISK_NOTHING : DISK_OTHER;
    }
    return S_ISREG(found.st_mode) ? DISK_FILE : S_ISDIR(found.st_mode) ? DISK_FOLDER : DISK_OTHER;
}

bool disk_read(struct disk *disk, const char *name, struct buf *out)
{
    const char *last = enter_parent(disk, name, FOLDER_ONLY_LOOK);
    int fd = last ? openat(disk->parent, last, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0) {
        return false;
    }
    ssize_t got;
    while ((got = read(fd, buf_reserve(out, READ_BYTES), READ_BYTES)) > 0) {
        buf_commit(out, (size_t)got);
    }
    return close(fd) == 0 && got == 0;
}

/* Takes over `fd`, which is the new file `name`. */
static bool fill_new_file(int folder, const char *name, int fd, struct str bytes)
{
    bool ok = folder_write_all(fd, bytes);
    ok = close(fd) == 0 && ok;
    if (!ok) {
        int cause = errno;
        unlinkat(folder, name, 0);
        errno = cause;
    }
    return ok;
}

/* A new file replaces nothing, so it needs no draft, which would double the work on its folder. */
bool disk_write(struct disk *disk, const char *name, struct str bytes)
{
    struct stat old;
    struct buf contents = {0};
    const char *last = enter_parent(disk, name, FOLDER_MAKE);
    if (!last) {
        return false;
    }
    int fd = openat(disk->parent, last, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (fd >= 0) {
        return fill_new_file(disk->parent, last, fd, bytes);
    }
    bool is_same = fstatat(disk->parent, last, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
                   (size_t)old.st_size == bytes.len && disk_read(disk, name, &contents) &&
                   str_equal(buf_str(&contents), bytes);
    buf_clear(&contents);
    return is_same || folder_replace(disk->parent, last, bytes, FOLDER_CACHED);
}

/* The copy gets the source's time, by which a later run knows it. */
static bool copy_file(int from, const struct stat *source, int folder, const char *name)
{
    int to = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (to < 0) {
        return false;
    }
    ssize_t sent;
    do {
        sent = sendfile(to, from, NULL, COPY_BYTES);
    } while (sent > 0);
    bool ok = sent == 0 && futimens(to, (struct timespec[]){source->st_atim, source->st_mtim}) == 0;
    return close(to) == 0 && ok;
}

static bool is_copy(const struct stat *a, const struct stat *b)
{
    return a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool replace_by_file(int folder, const char *name, const char *path, int from)
{
    struct stat source;
    struct stat old;
    if (fstat(from, &source) != 0) {
        return false;
    }
    if (fstatat(folder, name, &old, AT_SYMLINK_NOFOLLOW) == 0 && is_copy(&old, &source)) {
        return true;
    }
    char *draft = mem_printf(".%s.tmp", name);
    unlinkat(folder, draft, 0);
    bool ok = (linkat(AT_FDCWD, path, folder, draft, 0) == 0 ||
               copy_file(from, &source, folder, draft)) &&
              renameat(folder, draft, folder, name) == 0;
    int cause = errno;
    unlinkat(folder, draft, 0);
    free(draft);
    errno = cause;
    return ok;
}

bool disk_link_or_copy(struct disk *disk, const char *name, const char *source)
{
    const char *last = enter_parent(disk, name, FOLDER_MAKE);
    int from = last ? open(source, O_RDONLY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (from < 0) {
        return false;
    }
    bool ok = replace_by_file(disk->parent, last, source, from);
    close(from);
    return ok;
}

bool disk_remove(struct disk *disk, const char *name)
{
    const char *last = enter_parent(disk, name, FOLDER_ONLY_LOOK);
    if (!last || unlinkat(disk->parent, last, 0) != 0) {
        return false;
    }
    char *path = mem_strdup(name);
    bool is_removed = true;
    for (char *slash; is_removed && (slash = strrchr(path, '/'));) {
        *slash = '\0';
        last = enter_parent(disk, path, FOLDER_ONLY_LOOK);
        is_removed = last && unlinkat(disk->parent, last, AT_REMOVEDIR) == 0;
    }
    free(path);
    return true;
}
