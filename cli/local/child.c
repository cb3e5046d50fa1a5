#include "cli/local/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void become(const struct child_options *options, pid_t parent)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGTTOU, SIG_IGN); /* it logs to the terminal from the background */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, options->death_signal);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (options->has_secret_files) {
        umask(077);
    }
    if (options->kept_fd) {
        fcntl(options->kept_fd, F_SETFD, 0);
    }
    if (getppid() == parent && (!options->folder || chdir(options->folder) == 0)) {
        execvp(options->argv[0], (char *const *)options->argv);
    }
}

pid_t child_start(const struct child_options *options)
{
    int failures[2];
    int cause = 0;
    pid_t parent = getpid();
    if (pipe2(failures, O_CLOEXEC) != 0) {
        return 0;
    }
    pid_t pid = fork();
    if (pid == 0) {
        become(options, parent);
        cause = errno;
        _exit(write(failures[1], &cause, sizeof cause) > 0 ? 127 : 126);
    }
    cause = pid < 0 ? errno : 0;
    close(failures[1]);
    if (pid > 0 && read(failures[0], &cause, sizeof cause) > 0) {
        child_stop(&pid, SIGKILL);
    }
    close(failures[0]);
    errno = cause;
    return cause ? 0 : pid;
}

bool child_has_ended(pid_t *pid, int *status)
{
    bool has_ended = *pid && waitpid(*pid, status, WNOHANG) == *pid;
    *pid = has_ended ? 0 : *pid;
    return has_ended;
}

void child_signal(pid_t pid, int signal)
{
    if (pid) {
        kill(pid, signal);
    }
}

void child_stop(pid_t *pid, int signal)
{
    child_signal(*pid, signal);
    if (*pid) {
        waitpid(*pid, NULL, 0);
    }
    *pid = 0;
}
