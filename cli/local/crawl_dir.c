#include "cli/local/crawl_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cli/local/child.h"
#include "common/core/base/mem.h"
#include "common/io/file.h"
#include "common/io/folder.h"
#include "common/io/log.h"

#define AOF_FOLDER "appendonlydir"
#define AOF_MANIFEST AOF_FOLDER "/appendonly.aof.manifest"

enum {
    RETRY_MS = 2,
    LOCK_LOOK_MS = 20,
    SILENT_LOOKS = 100,
    LEAST_ROOM = 256 << 10
};

bool crawl_dir_init(struct crawl_dir *dir, const char *path, const char *name, struct error *err)
{
    struct str trimmed = str_of(path);
    while (trimmed.len > 1 && str_ends(trimmed, "/")) {
        trimmed.len--;
    }
    *dir = (struct crawl_dir){.path = str_dup(trimmed)};
    dir->store = mem_printf("%s/pages.db", dir->path);
    dir->seed_hosts = mem_printf("%s/seed-hosts", dir->path);
    char *url = mem_printf("unix:%s/redis.sock", dir->path);
    bool ok = endpoint_parse(&dir->endpoint, url, name, err);
    free(url);
    return ok && (trimmed.len || error_set(err, "--dir needs the name of a folder"));
}

/* Redis acts on a signal only at its next tick, which may be a tenth of a second away. */
static void stop_redis(struct crawl_dir *dir)
{
    struct control control = {0};
    struct error ignored;
    if (dir->redis && control_open(&control, &dir->endpoint, false, &ignored) &&
        !folder_redis_shut_down(&control)) {
        log_warn("Redis cannot save in %s%s, so the next run goes on from its last snapshot",
                 dir->path, crawl_dir_is_full(dir) ? ", because the disk is full" : "");
    }
    control_close(&control);
    child_stop(&dir->redis, SIGTERM);
}

void crawl_dir_clear(struct crawl_dir *dir)
{
    stop_redis(dir);
    if (dir->redis_lock > 0) {
        close(dir->redis_lock);
    }
    if (dir->crawl_lock > 0) {
        close(dir->crawl_lock);
    }
    endpoint_clear(&dir->endpoint);
    free(dir->path);
    free(dir->store);
    free(dir->seed_hosts);
    *dir = (struct crawl_dir){0};
}

static int open_file(const struct crawl_dir *dir, const char *name, int flags)
{
    char *path = mem_printf("%s/%s", dir->path, name);
    int fd = open(path, flags | O_RDWR | O_CLOEXEC, 0600);
    free(path);
    return fd;
}

static bool open_locks(struct crawl_dir *dir, int flags)
{
    /* The snapshot has cookies and credentials, and may have been copied here with another mode. */
    char *snapshot = mem_printf("%s/dump.rdb", dir->path);
    chmod(snapshot, 0600);
    free(snapshot);
    dir->crawl_lock = open_file(dir, "crawl.lock", flags);
    dir->redis_lock = dir->crawl_lock < 0 ? -1 : open_file(dir, "redis.lock", flags);
    return dir->redis_lock >= 0;
}

static void await_lock(const struct crawl_dir *dir, int *looks)
{
    if (++*looks == SILENT_LOOKS) {
        log_info("waiting for the redis-server of another command in %s to end", dir->path);
    }
    uv_sleep(LOCK_LOOK_MS);
}

bool crawl_dir_claim(struct crawl_dir *dir, struct error *err)
{
    bool is_new = access(dir->path, F_OK) != 0;
    if (!folder_make(dir->path) || !open_locks(dir, O_CREAT)) {
        return error_set(err, "cannot write to %s: %s; choose another folder with --dir", dir->path,
                         strerror(errno));
    }
    if (is_new) {
        chmod(dir->path, 0700); /* the pages may have been fetched with a login */
    }
    if (fcntl(dir->crawl_lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
        return error_set(err,
                         "another trawl crawl is running in %s; stop it, or choose another "
                         "folder with --dir",
                         dir->path);
    }
    for (int looks = 0; flock(dir->redis_lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;) {
        await_lock(dir, &looks);
    }
    dir->is_new = access(dir->seed_hosts, F_OK) != 0;
    return true;
}

/* Redis writes the manifest last, so an append-only file without one was never in use. */
static bool has_aof(const struct crawl_dir *dir)
{
    char *manifest = mem_printf("%s/" AOF_MANIFEST, dir->path);
    bool exists = access(manifest, F_OK) == 0;
    free(manifest);
    return exists;
}

static void remove_aof(const struct crawl_dir *dir)
{
    char *manifest = mem_printf("%s/" AOF_MANIFEST, dir->path);
    char *path = mem_printf("%s/" AOF_FOLDER, dir->path);
    unlink(manifest);
    DIR *folder = opendir(path);
    for (const struct dirent *file; folder && (file = readdir(folder));) {
        unlinkat(dirfd(folder), file->d_name, 0);
    }
    if (folder) {
        closedir(folder);
        rmdir(path);
    }
    free(path);
    free(manifest);
}

void crawl_dir_empty(const struct crawl_dir *dir)
{
    remove_aof(dir);
    static const char *const FILES[] = {"dump.rdb",     "redis.log",     "seed-hosts",
                                        "seed-lists",   "last-round",    "warc-folder",
                                        "files-folder", "mirror-folder", "pages.db-wal",
                                        "pages.db-shm", "pages.db"};
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        char *path = mem_printf("%s/%s", dir->path, FILES[i]);
        unlink(path);
        free(path);
    }
}

bool crawl_dir_is_full(const struct crawl_dir *dir)
{
    struct statvfs disk;
    return statvfs(dir->path, &disk) == 0 && disk.f_blocks > 0 &&
           (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize < LEAST_ROOM;
}

void crawl_dir_read(const struct crawl_dir *dir, const char *name, struct buf *text)
{
    char *path = mem_printf("%s/%s", dir->path, name);
    file_read(path, SIZE_MAX - 1, text, &(struct error){""});
    free(path);
}

bool crawl_dir_write(const struct crawl_dir *dir, const char *name, struct str text,
                     struct error *err)
{
    int folder = folder_open(dir->path, err);
    if (folder < 0) {
        return false;
    }
    bool ok = (text.ptr ? folder_replace(folder, name, text, FOLDER_CACHED)
                        : unlinkat(folder, name, 0) == 0 || errno == ENOENT) ||
              error_set(err, "cannot write %s/%s: %s", dir->path, name, strerror(errno));
    close(folder);
    return ok;
}

/* Redis saves nothing until it is told to, so a command that is killed halfway leaves no trace. A
 * snapshot that fails must neither stop the crawl nor keep Redis from ending. */
static bool start_redis(struct crawl_dir *dir, struct error *err)
{
    /* clang-format off */
    const char *const argv[] = {
        "redis-server", "--port", "0", "--unixsocket", "redis.sock", "--unixsocketperm", "700",
        "--save", "", "--rdbcompression", "no",
        "--stop-writes-on-bgsave-error", "no", "--shutdown-on-sigterm", "force",
        "--appendonly", has_aof(dir) ? "yes" : "no", "--appendfsync", "always",
        "--logfile", "redis.log", "--loglevel", "warning", "--set-proc-title", "no",
        "--maxclients", "200", "--latency-tracking", "no", NULL};
    /* clang-format on */
    dir->redis = child_start(&(struct child_options){.argv = argv,
                                                     .folder = dir->path,
                                                     .kept_fd = dir->redis_lock,
                                                     .death_signal = SIGTERM,
                                                     .has_secret_files = true});
    return dir->redis ||
           error_set(err,
                     "cannot run redis-server: %s; install it, as with: sudo apt install "
                     "redis-server",
                     errno == ENOENT ? "it is not on PATH" : strerror(errno));
}

/* An append-only file lasts for one run. The next goes back to snapshots, which are cheaper. */
static bool fold_aof(const struct crawl_dir *dir, struct control *control, struct error *err)
{
    if (has_aof(dir) && !folder_redis_fold_aof(control, err)) {
        return false;
    }
    remove_aof(dir);
    return true;
}

bool crawl_dir_connect(struct crawl_dir *dir, struct control *control, struct error *err)
{
    /* A Redis that has just died closes its socket before it can be waited for, hence the loop. */
    for (bool has_started = false;; uv_sleep(RETRY_MS)) {
        int status;
        if (child_has_ended(&dir->redis, &status) && has_started) {
            return error_set(err, "redis-server would not start; %s/redis.log says why", dir->path);
        }
        has_started |= !dir->redis;
        if (!dir->redis && !start_redis(dir, err)) {
            return false;
        }
        control_close(control);
        bool is_open = control_open(control, &dir->endpoint, true, err);
        if (is_open || control->loss == CLIENT_REFUSED) {
            return is_open && (!has_started || fold_aof(dir, control, err));
        }
    }
}

static bool crawl_is_running(const struct crawl_dir *dir)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(dir->crawl_lock, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool crawl_dir_visit(struct crawl_dir *dir, struct control *control, struct error *err)
{
    if (!open_locks(dir, 0)) {
        return error_set(err, "%s is not the folder of a crawl: %s", dir->path, strerror(errno));
    }
    for (int looks = 0;; await_lock(dir, &looks)) {
        control_close(control);
        if (!crawl_is_running(dir)) {
            if (flock(dir->redis_lock, LOCK_EX | LOCK_NB) == 0) {
                return crawl_dir_connect(dir, control, err);
            }
        } else if (control_open(control, &dir->endpoint, false, err)) {
            return true;
        } else if (control->loss == CLIENT_REFUSED) {
            return false;
        }
    }
}
