/* The event loop of a long-running program, and the signals that end it. The first SIGINT or
 * SIGTERM asks it to drain; the second ends the process at once. */
#pragma once

#include <stdbool.h>
#include <uv.h>

/* Signals that come within this time count as one. timeout(1), for one, sends its signal both to a
 * process and to that process's group. */
#define SERVICE_SAME_SIGNAL_MS 50

struct service {
    uv_loop_t loop;
    uv_signal_t signals[2];
    bool draining;
    int64_t signalled_ms;
    void (*on_drain)(void *context);
    void *context;
};

void service_init(struct service *service, void (*on_drain)(void *context), void *context);

/* Runs the loop until service_stop(). */
void service_run(struct service *service);
void service_stop(struct service *service);

/* Lets the handles that their owners have closed finish closing. */
void service_clear(struct service *service);

/* Raises the limit on open files towards `wanted`, and returns the limit then in force. */
int64_t service_raise_file_limit(int64_t wanted);

/* Monotonic time, read now rather than at the start of the loop's turn. */
static inline int64_t service_now_ms(void)
{
    return (int64_t)(uv_hrtime() / 1000000);
}

/* This machine's time since 1970. A crawl goes by Redis's. */
int64_t service_wall_ms(void);
