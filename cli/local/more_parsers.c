#include "cli/local/more_parsers.h"

#include <sys/param.h>
#include <time.h>

#include "cli/local/child.h"
#include "common/io/service.h"

enum {
    LOOK_MS = 1000,
    BUSY_PERCENT = 85,
    LEAST_WAITING = 32
};

static int64_t used_ms_of(pid_t pid)
{
    clockid_t clock;
    struct timespec used = {0};
    if (pid && clock_getcpuclockid(pid, &clock) == 0) {
        clock_gettime(clock, &used);
    }
    return (int64_t)used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static bool is_first_busy(struct more_parsers *more, pid_t first)
{
    int64_t elapsed_ms = service_now_ms() - more->looked_ms;
    if (elapsed_ms < LOOK_MS) {
        return false;
    }
    int64_t before_ms = more->used_ms;
    more->looked_ms += elapsed_ms;
    more->used_ms = used_ms_of(first);
    return (more->used_ms - before_ms) * 100 >= elapsed_ms * BUSY_PERCENT;
}

pid_t *more_parsers_tend(struct more_parsers *more, pid_t first, const struct status *status,
                         struct control *control)
{
    pid_t *free_place = NULL;
    size_t most = MIN(uv_available_parallelism() - 1, MORE_PARSERS_MOST);
    for (pid_t *each = more->pids; each < more->pids + most; each++) {
        pid_t pid = *each;
        int ignored;
        if (child_has_ended(each, &ignored)) {
            control_retire(control, pid, &(struct error){""});
        }
        free_place = *each ? free_place : each;
    }
    return is_first_busy(more, first) && status->queues[QUEUE_PARSE] >= LEAST_WAITING ? free_place
                                                                                      : NULL;
}

void more_parsers_stop(struct more_parsers *more)
{
    for (size_t i = 0; i < MORE_PARSERS_MOST; i++) {
        child_signal(more->pids[i], SIGTERM);
    }
    for (size_t i = 0; i < MORE_PARSERS_MOST; i++) {
        child_stop(&more->pids[i], 0);
    }
}
