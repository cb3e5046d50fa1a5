/* The visiting hours in force. Redis knows no time zones, so fetchers work out when each window is
 * open and tell it. Zeroed is empty. */
#pragma once

#include "common/core/policy/window.h"
#include "common/queue/lease/leaser.h"

struct hours {
    json_t *index; /* maps a window's text to its index in `weeks` */
    struct window_week *weeks;
    size_t capacity;
    int64_t version, planned_ms;
};

/* Works out the coming week of each window and reports it to Redis, if the settings have changed or
 * an hour has passed since the last time. */
void hours_refresh(struct hours *hours, struct leaser *leaser, const struct worker *worker);

/* `window` is the text of the setting, or NULL, which means always open. */
bool hours_are_open(const struct hours *hours, const char *window, int64_t now_ms);

void hours_clear(struct hours *hours);
