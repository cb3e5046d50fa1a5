#include "fetcher/hours.h"

#include "common/core/base/mem.h"
#include "common/io/zone.h"

enum {
    HOUR_MS = 3600 * 1000
};

static void plan_window(struct hours *hours, struct leaser *leaser, const char *text)
{
    struct window window;
    struct error ignored;
    size_t index = json_object_size(hours->index);
    if (!text || json_object_get(hours->index, text) ||
        !window_parse(&window, str_of(text), &ignored)) {
        return;
    }
    hours->weeks = mem_grow(hours->weeks, &hours->capacity, index, sizeof *hours->weeks);
    /* The week starts an hour ago, in case Redis's clock is behind this machine's. */
    zone_plan_week(&window, hours->planned_ms - HOUR_MS, &hours->weeks[index]);
    json_object_set_new(hours->index, text, json_integer((json_int_t)index));
    leaser_window(leaser, text, &hours->weeks[index]);
}

void hours_refresh(struct hours *hours, struct leaser *leaser, const struct worker *worker)
{
    const struct settings *settings = worker->settings;
    int64_t now_ms = service_wall_ms();
    if (hours->index && hours->version == worker->version &&
        llabs(now_ms - hours->planned_ms) < HOUR_MS) {
        return;
    }
    hours_clear(hours);
    hours->index = json_object();
    hours->version = worker->version;
    hours->planned_ms = now_ms;
    plan_window(hours, leaser, settings->window);
    for (size_t i = 0; i < json_object_size(settings->host_index); i++) {
        plan_window(hours, leaser, settings->hosts[i].window);
    }
}

bool hours_are_open(const struct hours *hours, const char *window, int64_t now_ms)
{
    const json_t *index = window ? json_object_get(hours->index, window) : NULL;
    return !index ||
           window_next_open_ms(&hours->weeks[json_integer_value(index)], now_ms) == now_ms;
}

void hours_clear(struct hours *hours)
{
    json_decref(hours->index);
    free(hours->weeks);
    hours->index = NULL;
    hours->weeks = NULL;
    hours->capacity = 0;
}
