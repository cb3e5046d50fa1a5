#include "common/io/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/core/base/mem.h"

bool folder_make(const char *path)
{
    char *copy = mem_printf("%s/", path);
    bool ok = true;
    for (char *slash = copy; ok && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        ok = mkdir(copy, ACCESSPERMS) == 0 || errno == EEXIST;
        *slash = '/';
    }
    free(copy);
    return ok;
}

int folder_open(const char *path, struct error *err)
{
    bool writable = folder_make(path) && access(path, W_OK) == 0;
    int folder = writable ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0) {
        error_set(err, "cannot write into the folder %s: %s", path, strerror(errno));
    }
    return folder;
}

int folder_open_parent(int root, const char **path, enum folder_walk walk)
{
    int folder = fcntl(root, F_DUPFD_CLOEXEC, 0);
    for (const char *slash; folder >= 0 && (slash = strchr(*path, '/')); *path = slash + 1) {
        char *name = str_dup((struct str){*path, (size_t)(slash - *path)});
        int inner =
            walk != FOLDER_MAKE || mkdirat(folder, name, ACCESSPERMS) == 0 || errno == EEXIST
                ? openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                : -1;
        free(name);
        close(folder);
        folder = inner;
    }
    return folder;
}

bool folder_write_all(int fd, struct str bytes)
{
    while (bytes.len) {
        ssize_t sent = write(fd, bytes.ptr, bytes.len);
        if (sent < 0 && errno != EINTR) {
            return false;
        }
        bytes = str_skip(bytes, sent < 0 ? 0 : (size_t)sent);
    }
    return true;
}

bool folder_replace(int folder, const char *name, struct str bytes, enum folder_sync sync)
{
    char *draft = mem_printf(".%s.tmp", name);
    unlinkat(folder, draft, 0);
    int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    bool ok = fd >= 0 && folder_write_all(fd, bytes) && (sync == FOLDER_CACHED || fsync(fd) == 0);
    ok = fd >= 0 && close(fd) == 0 && ok && renameat(folder, draft, folder, name) == 0 &&
         (sync == FOLDER_CACHED || fsync(folder) == 0);
    if (!ok) {
        int cause = errno;
        unlinkat(folder, draft, 0);
        errno = cause;
    }
    free(draft);
    return ok;
}
