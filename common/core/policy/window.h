/* Visiting hours, such as "Mon-Fri 20:00-06:00 Europe/Berlin". A window that runs past midnight
 * belongs to the day on which it opens. All times in milliseconds count from 1970. */
#pragma once

#include <time.h>

#include "common/core/base/error.h"
#include "common/core/base/str.h"

#define WINDOW_WEEK_MS INT64_C(604800000)

enum {
    WINDOW_MAX_SPANS = 16
};

struct window {
    unsigned days;         /* a bit for each day on which the window opens; bit 0 is Sunday */
    int opens_s, closes_s; /* seconds after midnight, local time */
    char zone[64];
};

/* The spans of time in which a window is open during the week that starts at `from_ms`. */
struct window_week {
    int64_t from_ms;
    size_t count;
    struct window_span {
        int64_t opens_ms, closes_ms;
    } spans[WINDOW_MAX_SPANS];
};

/* Accepts any name as the time zone. */
bool window_parse(struct window *window, struct str text, struct error *err);

/* Checks that this machine has the window's time zone. This is the only function here that is not
 * pure: it reads TZDIR and looks for the zone's file. It is in core so that the `window` setting is
 * refused wherever settings are read. */
bool window_check_zone(const struct window *window, struct error *err);

/* Fills `week` with the spans in which the local time is within the window, across any change to or
 * from summer time. `to_local` works as localtime_r() does, and must use the window's zone. */
void window_plan_week(const struct window *window, int64_t from_ms,
                      struct tm *(*to_local)(const time_t *, struct tm *),
                      struct window_week *week);

/* Calls window_plan_week() with the local time of the window's own zone. Pure code is handed such a
 * function; the programs pass zone_plan_week() of common/io/zone.h. */
typedef void window_planner(const struct window *window, int64_t from_ms, struct window_week *week);

/* The three functions below assume that every later week repeats the planned one. */

/* The first time, at or after `at_ms`, at which the window is open. */
int64_t window_next_open_ms(const struct window_week *week, int64_t at_ms);

/* For how long the window is open between the week's start and `until_ms`. */
int64_t window_open_time_ms(const struct window_week *week, int64_t until_ms);

/* The time by which the window has been open for `work_ms` in all since the week's start. */
int64_t window_finish_ms(const struct window_week *week, int64_t work_ms);
