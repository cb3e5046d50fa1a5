#include "common/io/service.h"

#include <malloc.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/io/exit_code.h"
#include "common/io/zone.h"

enum {
    KEPT_FREE_BYTES = 32 << 20
};

static void on_signal(uv_signal_t *handle, int number)
{
    struct service *service = handle->data;
    (void)number;
    if (!service->draining) {
        service->draining = true;
        service->signalled_ms = service_now_ms();
        service->on_drain(service->context);
    } else if (service_now_ms() - service->signalled_ms >= SERVICE_SAME_SIGNAL_MS) {
        _exit(EXIT_INTERRUPTED);
    }
}

/* Pages come and go in waves. Handing the memory back after each costs more than all copying. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, KEPT_FREE_BYTES / 2);
    mallopt(M_ARENA_MAX, 1); /* A daemon's threads take turns, and can reuse each other's memory. */
    mallopt(M_MXFAST, 0);    /* or each large free() would go through all the small ones */
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
    mallopt(M_TOP_PAD, KEPT_FREE_BYTES / 16);
}

void service_init(struct service *service, void (*on_drain)(void *context), void *context)
{
    *service = (struct service){.on_drain = on_drain, .context = context};
    zone_init();
    keep_freed_memory();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then a write error, like a full disk */
    uv_loop_init(&service->loop);
    for (size_t i = 0; i < COUNT_OF(service->signals); i++) {
        uv_signal_init(&service->loop, &service->signals[i]);
        service->signals[i].data = service;
        uv_signal_start(&service->signals[i], on_signal, i ? SIGINT : SIGTERM);
    }
}

void service_run(struct service *service)
{
    uv_run(&service->loop, UV_RUN_DEFAULT);
}

void service_stop(struct service *service)
{
    uv_stop(&service->loop);
}

void service_clear(struct service *service)
{
    for (size_t i = 0; i < COUNT_OF(service->signals); i++) {
        uv_close((uv_handle_t *)&service->signals[i], NULL);
    }
    while (uv_run(&service->loop, UV_RUN_DEFAULT)) {
        /* A stop that came before service_run() ends this run early. */
    }
    uv_loop_close(&service->loop);
}

int64_t service_raise_file_limit(int64_t wanted)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur < (rlim_t)wanted) {
        limit.rlim_cur = MIN((rlim_t)wanted, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
        getrlimit(RLIMIT_NOFILE, &limit);
    }
    return (int64_t)MIN(limit.rlim_cur, INT32_MAX);
}

int64_t service_wall_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
