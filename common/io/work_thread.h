/* One thread that does pieces of work for a loop, one at a time. libuv's pool would give each piece
 * to another of its threads, each of which then keeps a heap as large as the largest piece. */
#pragma once

#include <stdbool.h>
#include <uv.h>

typedef void work_thread_fn(void *context);

/* Private. */
struct work_thread {
    uv_async_t done; /* first, so that its callbacks can cast it to the thread */
    uv_thread_t id;
    uv_sem_t begun;
    work_thread_fn *work, *on_done;
    void *context;
    bool is_busy, is_closing;
};

void work_thread_open(struct work_thread *thread, uv_loop_t *loop);

/* Calls `work` in the thread, and then `on_done` in the loop, from when on it takes the next. */
void work_thread_run(struct work_thread *thread, work_thread_fn *work, work_thread_fn *on_done,
                     void *context);

/* Any work is finished first. The memory must last until the loop has ended. */
void work_thread_close(struct work_thread *thread);
