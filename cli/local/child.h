/* A process that dies with this one. It has a process group of its own, so a terminal's Ctrl-C
 * reaches only its parent, which decides what that means. */
#pragma once

#include <sys/types.h>

#include "common/core/base/error.h"

struct child_options {
    const char *const *argv; /* ended by NULL; the first is looked up on PATH */
    const char *folder;      /* to run in, or NULL */
    int kept_fd;             /* to inherit, or 0 */
    int death_signal;
    bool has_secret_files; /* the files that it makes are for this user alone */
};

/* 0 on failure, with errno saying why. */
pid_t child_start(const struct child_options *options);

/* Whether it has ended, in which case `*pid` becomes 0. `status` is waitpid()'s. */
bool child_has_ended(pid_t *pid, int *status);

/* Both do nothing for 0. The second also waits for its end. */
void child_signal(pid_t pid, int signal);
void child_stop(pid_t *pid, int signal);
