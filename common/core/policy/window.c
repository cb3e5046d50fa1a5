#include "common/core/policy/window.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/core/base/mem.h"

enum {
    DAY_S = 86400,
    EVERY_DAY = 0x7F
};

static int day_of(struct str word)
{
    static const char *const DAYS[] = {"sunday",   "monday", "tuesday", "wednesday",
                                       "thursday", "friday", "saturday"};
    word = str_trim(word);
    for (int day = 0; day < 7 && word.len >= 3; day++) {
        if (str_equal_nocase(word, str_head(str_of(DAYS[day]), word.len))) {
            return day;
        }
    }
    return -1;
}

static bool parse_days(struct str text, unsigned *days)
{
    *days = text.len ? 0 : EVERY_DAY;
    while (text.len) {
        struct str range = str_cut(&text, ',');
        int day = day_of(str_cut(&range, '-'));
        int last = range.ptr ? day_of(range) : day;
        if (day < 0 || last < 0) {
            return false;
        }
        for (*days |= 1U << last; day != last; day = (day + 1) % 7) {
            *days |= 1U << day;
        }
    }
    return true;
}

/* Takes H:MM or H:MM:SS from the front of `text`. */
static bool take_time(struct str *text, int *seconds)
{
    size_t len = 0;
    while (len < text->len && (ascii_is_digit(text->ptr[len]) || text->ptr[len] == ':')) {
        len++;
    }
    struct str rest = str_head(*text, len);
    int64_t hour;
    int64_t minute;
    int64_t second = 0;
    *text = str_trim(str_skip(*text, len));
    if (!str_to_int(str_cut(&rest, ':'), &hour) || !str_to_int(str_cut(&rest, ':'), &minute) ||
        (rest.ptr && !str_to_int(rest, &second)) || hour > 24 || minute > 59 || second > 59) {
        return false;
    }
    *seconds = (int)(hour * 3600 + minute * 60 + second);
    return *seconds <= DAY_S;
}

/* The C library silently treats an unknown zone as UTC, so the zone's file is looked for. */
bool window_check_zone(const struct window *window, struct error *err)
{
    struct stat file;
    const char *folder = getenv("TZDIR");
    char *path = mem_printf("%s/%s", folder ? folder : "/usr/share/zoneinfo", window->zone);
    bool exists = strcmp(window->zone, "UTC") == 0 ||
                  (!strchr(window->zone, '.') && stat(path, &file) == 0 && S_ISREG(file.st_mode));
    free(path);
    return exists || error_set(err,
                               "\"%s\" is not a time zone that this machine's tzdata has, such "
                               "as Europe/Berlin",
                               window->zone);
}

bool window_parse(struct window *window, struct str text, struct error *err)
{
    size_t digit = 0;
    while (digit < text.len && !ascii_is_digit(text.ptr[digit])) {
        digit++;
    }
    struct str rest = str_skip(text, digit);
    bool ok = parse_days(str_trim(str_head(text, digit)), &window->days) &&
              take_time(&rest, &window->opens_s) && window->opens_s < DAY_S &&
              str_starts(rest, "-");
    rest = str_trim(str_skip(rest, 1));
    if (!ok || !take_time(&rest, &window->closes_s)) {
        return error_set(err, "write it like 01:00-06:00 or Mon-Fri 20:00-06:00 Europe/Berlin");
    }
    if (window->opens_s == window->closes_s) {
        return error_set(err, "it closes as it opens; a whole day is 00:00-24:00");
    }
    snprintf(window->zone, sizeof window->zone, "%.*s", STR_ARG(rest.len ? rest : STR("UTC")));
    return true;
}

static bool is_within(const struct window *window, int day, int second)
{
    bool opens_today = window->days >> day & 1 && second >= window->opens_s;
    if (window->opens_s < window->closes_s) {
        return opens_today && second < window->closes_s;
    }
    return opens_today || (window->days >> (day + 6) % 7 & 1 && second < window->closes_s);
}

/* Clocks change only on a quarter of an hour, so nothing happens between the steps. */
static int step_from(const struct window *window, int second)
{
    int step = 900 - second % 900;
    step = window->opens_s > second ? MIN(step, window->opens_s - second) : step;
    return window->closes_s > second ? MIN(step, window->closes_s - second) : step;
}

static void add_span(struct window_week *week, int64_t opens_ms, int64_t closes_ms)
{
    if (week->count && week->spans[week->count - 1].closes_ms == opens_ms) {
        week->spans[week->count - 1].closes_ms = closes_ms;
    } else if (week->count < WINDOW_MAX_SPANS) {
        week->spans[week->count++] = (struct window_span){opens_ms, closes_ms};
    }
}

void window_plan_week(const struct window *window, int64_t from_ms,
                      struct tm *(*to_local)(const time_t *, struct tm *), struct window_week *week)
{
    int64_t until_ms = from_ms + WINDOW_WEEK_MS;
    *week = (struct window_week){.from_ms = from_ms};
    for (time_t at = from_ms / 1000, next; at * 1000 < until_ms; at = next) {
        struct tm clock;
        to_local(&at, &clock);
        int second = clock.tm_hour * 3600 + clock.tm_min * 60 + clock.tm_sec;
        next = at + step_from(window, second);
        if (is_within(window, clock.tm_wday, second)) {
            add_span(week, MAX(at * 1000, from_ms), MIN(next * 1000, until_ms));
        }
    }
}

int64_t window_open_time_ms(const struct window_week *week, int64_t until_ms)
{
    int64_t weeks = MAX(until_ms - week->from_ms, 0) / WINDOW_WEEK_MS;
    int64_t last_week_until_ms = until_ms - weeks * WINDOW_WEEK_MS;
    int64_t open_ms = 0;
    for (const struct window_span *span = week->spans; span < week->spans + week->count; span++) {
        open_ms += weeks * (span->closes_ms - span->opens_ms) +
                   MAX(MIN(span->closes_ms, last_week_until_ms) - span->opens_ms, 0);
    }
    return open_ms;
}

int64_t window_finish_ms(const struct window_week *week, int64_t work_ms)
{
    /* A window that lies wholly in the hour that clocks skip stays shut that week. */
    int64_t weekly_ms = MAX(window_open_time_ms(week, week->from_ms + WINDOW_WEEK_MS), 1);
    int64_t weeks = MIN(MAX(work_ms - 1, 0) / weekly_ms, 100000);
    work_ms -= weeks * weekly_ms;
    for (const struct window_span *span = week->spans; span < week->spans + week->count; span++) {
        if (work_ms <= span->closes_ms - span->opens_ms) {
            return span->opens_ms + work_ms + weeks * WINDOW_WEEK_MS;
        }
        work_ms -= span->closes_ms - span->opens_ms;
    }
    return week->from_ms + (weeks + 1) * WINDOW_WEEK_MS;
}

int64_t window_next_open_ms(const struct window_week *week, int64_t at_ms)
{
    return MAX(window_finish_ms(week, window_open_time_ms(week, at_ms) + 1) - 1, at_ms);
}
