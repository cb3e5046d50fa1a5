#include "common/core/base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "common/core/base/mem.h"

/* Redis's Lua holds numbers as doubles, and adds these to the time. */
#define LARGEST 1e15

struct unit {
    const char *name;
    double factor;
};

static const struct unit DURATIONS[] = {
    {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"min", 6e4}, {"h", 36e5}, {"d", 864e5}, {"w", 6048e5}, {0},
};

static const struct unit SIZES[] = {
    {"B", 1},        {"K", 0x1p10}, {"KB", 0x1p10}, {"KiB", 0x1p10}, {"M", 0x1p20}, {"MB", 0x1p20},
    {"MiB", 0x1p20}, {"G", 0x1p30}, {"GB", 0x1p30}, {"GiB", 0x1p30}, {0},
};

/* Takes a decimal number without sign or exponent from the front of `text`. */
static bool take_number(struct str *text, double *number)
{
    double digits = 0;
    double scale = 1;
    bool fraction = false;
    bool any = false;
    for (; text->len; *text = str_skip(*text, 1)) {
        if (ascii_is_digit(text->ptr[0])) {
            digits = digits * 10 + (text->ptr[0] - '0');
            scale *= fraction ? 10 : 1;
            any = true;
        } else if (text->ptr[0] == '.' && !fraction) {
            fraction = true;
        } else {
            break;
        }
    }
    *number = digits / scale;
    return any;
}

static double factor_of(struct str name, const struct unit *unit)
{
    while (unit->name && !str_is_nocase(str_trim(name), unit->name)) {
        unit++;
    }
    return unit->factor;
}

static bool parse_quantity(struct str text, const struct unit *units, int64_t *value)
{
    double number;
    text = str_trim(text);
    if (!take_number(&text, &number)) {
        return false;
    }
    double factor = number == 0 && !text.len ? 1 : factor_of(text, units);
    if (factor == 0 || !(number * factor <= LARGEST)) {
        return false;
    }
    *value = llround(number * factor);
    return true;
}

static bool refuse(struct error *err, struct str text, const char *wanted)
{
    return error_set(err, "\"%.*s\" is not %s", STR_ARG(str_head(text, 80)), wanted);
}

bool units_parse_count(struct str text, int64_t *count, struct error *err)
{
    return (str_to_int(str_trim(text), count) && *count >= 0 && (double)*count <= LARGEST) ||
           refuse(err, text, "a whole number, such as 100");
}

bool units_parse_duration(struct str text, int64_t *ms, struct error *err)
{
    return parse_quantity(text, DURATIONS, ms) ||
           refuse(err, text, "a duration with a unit, such as 250ms, 2s, 10m or 7d");
}

bool units_parse_size(struct str text, int64_t *bytes, struct error *err)
{
    return parse_quantity(text, SIZES, bytes) ||
           refuse(err, text, "a size with a unit, such as 512KB or 10MB");
}

bool units_parse_rate(struct str text, int64_t *interval_us, struct error *err)
{
    struct str period = str_trim(text);
    struct str events = str_trim(str_cut(&period, '/'));
    double count;
    double periods;
    if (!take_number(&period, &periods)) {
        periods = 1;
    }
    if (take_number(&events, &count) && !events.len && count > 0) {
        double interval = periods * factor_of(period, DURATIONS) * 1000 / count;
        if (interval >= 1 && interval <= LARGEST) {
            *interval_us = llround(interval);
            return true;
        }
    }
    return refuse(err, text, "a rate, such as 10/s or 30/m");
}

bool units_parse_time(struct str text, int64_t *epoch_ms, struct error *err)
{
    char copy[64];
    struct tm parts = {0};
    double fraction = 0;
    snprintf(copy, sizeof copy, "%.*s", STR_ARG(text));
    const char *after_date = strptime(copy, "%Y-%m-%d", &parts);
    bool has_time = after_date && *after_date && strchr("Tt ", *after_date);
    struct str rest = has_time ? str_of(strptime(after_date + 1, "%H:%M:%S", &parts)) : STR_NONE;
    if (str_starts(rest, ".")) {
        take_number(&rest, &fraction);
    }
    bool is_utc = str_is_nocase(str_trim(rest), "Z") || str_is_nocase(str_trim(rest), "UTC");
    const char *end = is_utc ? "" : rest.len ? strptime(rest.ptr, "%z", &parts) : NULL;
    long offset_s = parts.tm_gmtoff;
    int day = parts.tm_mday;
    time_t seconds = timegm(&parts);
    if (!end || *end || parts.tm_mday != day) {
        return refuse(err, text, "a time with its zone, such as 2027-01-02T03:00:00Z");
    }
    *epoch_ms = (seconds - offset_s) * 1000 + llround(fraction * 1000);
    return true;
}

struct units_text units_duration(int64_t ms)
{
    struct units_text out;
    int64_t s = ms / 1000;
    if (ms < 1000) {
        snprintf(out.text, sizeof out.text, "%" PRId64 "ms", ms);
    } else if (s < 60) {
        snprintf(out.text, sizeof out.text, "%gs", round((double)ms / 100) / 10);
    } else if (s < 3600) {
        snprintf(out.text, sizeof out.text, "%dm%02ds", (int)(s / 60), (int)(s % 60));
    } else if (s < 86400) {
        snprintf(out.text, sizeof out.text, "%dh%02dm", (int)(s / 3600), (int)(s / 60 % 60));
    } else {
        snprintf(out.text, sizeof out.text, "%" PRId64 "d%02dh", s / 86400, (int)(s / 3600 % 24));
    }
    return out;
}

struct units_text units_size(int64_t bytes)
{
    static const char *const NAMES[] = {"B", "KB", "MB", "GB", "TB"};
    struct units_text out;
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(NAMES); unit++) {
        size /= 1024;
    }
    snprintf(out.text, sizeof out.text, "%g%s", round(size * 10) / 10, NAMES[unit]);
    return out;
}

struct units_text units_time(int64_t epoch_ms)
{
    struct units_text out;
    struct tm parts;
    time_t seconds = epoch_ms / 1000;
    size_t len = strftime(out.text, sizeof out.text, "%FT%T", gmtime_r(&seconds, &parts));
    snprintf(out.text + len, sizeof out.text - len, ".%03dZ", (int)(epoch_ms % 1000));
    return out;
}
