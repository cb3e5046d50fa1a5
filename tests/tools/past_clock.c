/* For LD_PRELOAD: sets the wall clock back by 1,000 days. libfaketime would do the same, but it
 * hangs in the jemalloc of redis-server. */
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum {
    BACK_S = 1000 * 24 * 3600
};

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec -= clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ? BACK_S : 0;
    return result;
}

int gettimeofday(struct timeval *now, void *zone)
{
    int result = (int)syscall(SYS_gettimeofday, now, zone);
    now->tv_sec -= BACK_S;
    return result;
}

time_t time(time_t *out)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return out ? (*out = now.tv_sec) : now.tv_sec;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
