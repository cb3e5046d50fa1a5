#include "common/export/atomic_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/io/folder.h"

static void note(struct atomic_file *file, bool ok)
{
    if (!ok && !file->failure) {
        file->failure = errno;
    }
}

/* The draft lies beside the file, because a rename cannot leave its file system. */
static void open_draft(struct atomic_file *file)
{
    const char *slash = strrchr(file->path, '/');
    char *folder = slash ? str_dup((struct str){file->path, (size_t)(slash - file->path) + 1})
                         : mem_strdup("./");
    note(file, folder_make(folder));
    file->draft = mem_printf("%s.trawl-%d.tmp", folder, (int)getpid());
    free(folder);
    unlink(file->draft);
    file->stream = fopen(file->draft, "wxe");
}

bool atomic_file_open(struct atomic_file *file, const char *path, struct error *err)
{
    if (strcmp(path, "-") == 0) {
        *file = (struct atomic_file){.stream = stdout, .path = mem_strdup("to standard output")};
        return true;
    }
    struct stat old;
    bool exists = stat(path, &old) == 0;
    bool regular = exists && S_ISREG(old.st_mode);
    char *target = regular ? realpath(path, NULL) : NULL;
    *file = (struct atomic_file){.path = target ? target : mem_strdup(path)};
    if (exists && !regular) {
        file->stream = fopen(path, "we");
    } else {
        open_draft(file);
    }
    note(file, file->stream != NULL);
    if (file->stream && regular) {
        fchmod(fileno(file->stream), old.st_mode & ACCESSPERMS);
    }
    return !file->failure || atomic_file_close(file, err);
}

bool atomic_file_add(struct atomic_file *file, struct str bytes)
{
    note(file, fwrite(bytes.ptr, 1, bytes.len, file->stream) == bytes.len);
    return !file->failure;
}

bool atomic_file_close(struct atomic_file *file, struct error *err)
{
    if (!file->failure) {
        note(file, fflush(file->stream) == 0);
    }
    if (!file->failure && file->draft) {
        note(file, fsync(fileno(file->stream)) == 0 && rename(file->draft, file->path) == 0);
    }
    bool ok = !file->failure || error_set(err, "write %s: %s", file->path, strerror(file->failure));
    atomic_file_abandon(file);
    return ok;
}

void atomic_file_abandon(struct atomic_file *file)
{
    if (file->stream && file->stream != stdout) {
        fclose(file->stream);
    }
    if (file->draft) {
        unlink(file->draft);
    }
    free(file->draft);
    free(file->path);
    *file = (struct atomic_file){0};
}
