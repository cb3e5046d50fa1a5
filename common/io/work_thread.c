#include "common/io/work_thread.h"

#include "common/core/base/mem.h"

static void serve(void *context)
{
    struct work_thread *thread = context;
    for (uv_sem_wait(&thread->begun); thread->work; uv_sem_wait(&thread->begun)) {
        thread->work(thread->context);
        uv_async_send(&thread->done);
    }
}

static void end(struct work_thread *thread)
{
    thread->work = NULL;
    uv_sem_post(&thread->begun);
    uv_thread_join(&thread->id);
    uv_sem_destroy(&thread->begun);
    uv_close((uv_handle_t *)&thread->done, NULL);
}

static void on_signal(uv_async_t *async)
{
    struct work_thread *thread = (struct work_thread *)async;
    thread->is_busy = false;
    thread->on_done(thread->context);
    if (thread->is_closing && !thread->is_busy) {
        end(thread);
    }
}

void work_thread_open(struct work_thread *thread, uv_loop_t *loop)
{
    *thread = (struct work_thread){0};
    bool ok = uv_async_init(loop, &thread->done, on_signal) == 0 &&
              uv_sem_init(&thread->begun, 0) == 0 &&
              uv_thread_create(&thread->id, serve, thread) == 0;
    mem_check(ok ? thread : NULL);
}

void work_thread_run(struct work_thread *thread, work_thread_fn *work, work_thread_fn *on_done,
                     void *context)
{
    thread->work = work;
    thread->on_done = on_done;
    thread->context = context;
    thread->is_busy = true;
    uv_sem_post(&thread->begun);
}

void work_thread_close(struct work_thread *thread)
{
    thread->is_closing = true;
    if (!thread->is_busy) {
        end(thread);
    }
}
