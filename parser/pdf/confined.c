#include "parser/pdf/confined.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/io/folder.h"
#include "common/io/service.h"
#include "parser/pdf/syscall_filter.h"

enum {
    READ_BYTES = 64 << 10,
    MOST_COMPLAINT_BYTES = 4 << 10,
    NAP_MS = 1
};

/* The pipes from the child. The last carries an errno if the program could not be started. */
enum {
    OUTPUT,
    COMPLAINTS,
    START_FAILURE,
    PIPE_COUNT
};

/* All that the child needs is made before the fork, since it must not allocate afterwards. */
struct launch {
    char *path;
    struct sock_fprog filter;
    int input;
    int readers[PIPE_COUNT], writers[PIPE_COUNT];
};

static char *find_program(const char *name)
{
    for (struct str rest = str_of(getenv("PATH")); rest.ptr;) {
        struct str folder = str_cut(&rest, ':');
        char *path = mem_printf("%.*s/%s", STR_ARG(folder), name);
        if (access(path, X_OK) == 0) {
            return path;
        }
        free(path);
    }
    return NULL;
}

/* The input is a file in memory rather than a pipe, so that the program can seek in it. */
static bool open_launch(struct launch *launch, struct str input)
{
    for (int i = 0; i < PIPE_COUNT; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0) {
            return false;
        }
        launch->readers[i] = ends[0];
        launch->writers[i] = ends[1];
    }
    launch->input = memfd_create("input", MFD_CLOEXEC);
    return launch->input >= 0 && folder_write_all(launch->input, input) &&
           lseek(launch->input, 0, SEEK_SET) == 0 && syscall_filter_compile(&launch->filter);
}

static void close_all(int *files, int count)
{
    for (int i = 0; i < count; i++) {
        if (files[i] >= 0) {
            close(files[i]);
        }
        files[i] = -1;
    }
}

static void close_launch(struct launch *launch)
{
    close_all(&launch->input, 1);
    close_all(launch->readers, PIPE_COUNT);
    close_all(launch->writers, PIPE_COUNT);
    free(launch->filter.filter);
    free(launch->path);
}

static bool lower_limit(unsigned resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0) {
        return false;
    }
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, most);
    return setrlimit(resource, &limit) == 0;
}

/* Some libraries open their sockets without O_CLOEXEC. Linux before 5.11 needs the loop. */
static void close_rest_on_exec(void)
{
    struct rlimit files;
    if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) != 0 &&
        getrlimit(RLIMIT_NOFILE, &files) == 0) {
        for (rlim_t file = STDERR_FILENO + 1; file < files.rlim_cur; file++) {
            fcntl((int)file, F_SETFD, FD_CLOEXEC);
        }
    }
}

/* The child has a session of its own, so that Ctrl-C, which asks its parent to finish the work in
 * hand, does not kill it. The limit on file size keeps it from growing its input. */
static _Noreturn void become_program(const struct launch *launch, const char *const *args,
                                     size_t memory_bytes, pid_t parent)
{
    static const char *const ENVIRONMENT[] = {"LC_ALL=C", "TZ=UTC", NULL};
    close_rest_on_exec();
    if (setsid() >= 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        dup2(launch->input, STDIN_FILENO) >= 0 &&
        dup2(launch->writers[OUTPUT], STDOUT_FILENO) >= 0 &&
        dup2(launch->writers[COMPLAINTS], STDERR_FILENO) >= 0 && lower_limit(RLIMIT_CORE, 0) &&
        lower_limit(RLIMIT_FSIZE, 0) && lower_limit(RLIMIT_AS, memory_bytes) &&
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &launch->filter) == 0) {
        execve(launch->path, (char *const *)args, (char *const *)ENVIRONMENT);
    }
    int failure = errno;
    folder_write_all(launch->writers[START_FAILURE],
                     (struct str){(char *)&failure, sizeof failure});
    _exit(EXIT_FAILURE);
}

/* Returns false at the end of the pipe. */
static bool read_some(int reader, struct buf *out)
{
    ssize_t count = read(reader, buf_reserve(out, READ_BYTES), READ_BYTES);
    buf_commit(out, (size_t)MAX(count, 0));
    return count > 0 || (count < 0 && errno == EINTR);
}

/* Reads until the child has closed both its pipes, or has passed a limit. */
static enum confined_end collect(const struct launch *launch, size_t most_bytes, int64_t until_ms,
                                 struct confined_result *result)
{
    struct pollfd pipes[] = {{launch->readers[OUTPUT], POLLIN, 0},
                             {launch->readers[COMPLAINTS], POLLIN, 0}};
    while (pipes[OUTPUT].fd >= 0 || pipes[COMPLAINTS].fd >= 0) {
        int64_t left_ms = until_ms - service_now_ms();
        if (left_ms <= 0) {
            return CONFINED_TIMED_OUT;
        }
        int ready = poll(pipes, COUNT_OF(pipes), (int)MIN(left_ms, INT_MAX));
        for (size_t i = 0; ready > 0 && i < COUNT_OF(pipes); i++) {
            if (pipes[i].revents &&
                !read_some(pipes[i].fd, i == OUTPUT ? &result->output : &result->complaints)) {
                pipes[i].fd = -1;
            }
        }
        buf_truncate(&result->complaints, MIN(result->complaints.len, MOST_COMPLAINT_BYTES));
        if (result->output.len > most_bytes) {
            buf_truncate(&result->output, most_bytes);
            return CONFINED_OVERFLOWED;
        }
    }
    return CONFINED_EXITED;
}

/* A child may close its pipes and go on, so even the wait for its exit has a limit. */
static void reap(pid_t child, int64_t until_ms, struct confined_result *result)
{
    int status = 0;
    while (result->end == CONFINED_EXITED && waitpid(child, &status, WNOHANG) == 0) {
        poll(NULL, 0, NAP_MS);
        result->end = service_now_ms() < until_ms ? CONFINED_EXITED : CONFINED_TIMED_OUT;
    }
    if (result->end != CONFINED_EXITED) {
        kill(child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    } else if (WIFSIGNALED(status)) {
        result->end = CONFINED_KILLED;
        result->code = WTERMSIG(status);
    } else {
        result->code = WEXITSTATUS(status);
    }
}

struct confined_result confined_run(const char *const *args, struct str input,
                                    const struct confined_limits *limits)
{
    struct confined_result result = {.end = CONFINED_NOT_FOUND};
    struct launch launch = {find_program(args[0]), {0}, -1, {-1, -1, -1}, {-1, -1, -1}};
    if (!launch.path) {
        return result;
    }
    pid_t parent = getpid();
    pid_t child = open_launch(&launch, input) ? fork() : -1;
    if (child == 0) {
        become_program(&launch, args, limits->memory_bytes, parent);
    }
    int failure = child < 0 ? errno : 0;
    if (child > 0) {
        int64_t until_ms = service_now_ms() + limits->time_ms;
        close_all(launch.writers, PIPE_COUNT);
        result.end = collect(&launch, limits->output_bytes, until_ms, &result);
        reap(child, until_ms, &result);
    }
    if (child < 0 || read(launch.readers[START_FAILURE], &failure, sizeof failure) > 0) {
        result.end = CONFINED_NOT_STARTED;
        result.code = failure;
    }
    close_launch(&launch);
    return result;
}

void confined_clear(struct confined_result *result)
{
    buf_clear(&result->output);
    buf_clear(&result->complaints);
}
