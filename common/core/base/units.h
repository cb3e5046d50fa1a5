/* Numbers as people write them: counts, durations, sizes, rates and times. */
#pragma once

#include "common/core/base/error.h"
#include "common/core/base/str.h"

/* Short enough to return by value and hand to printf as `units_x(...).text`. */
struct units_text {
    char text[40];
};

bool units_parse_count(struct str text, int64_t *count, struct error *err);

/* "250ms", "1.5s", "10m", "2h", "7d", "1w"; a bare "0". */
bool units_parse_duration(struct str text, int64_t *ms, struct error *err);

/* "512B", "64KB", "10MB", "1GB", in powers of 1024; a bare "0". */
bool units_parse_size(struct str text, int64_t *bytes, struct error *err);

/* "10/s", "30/m", "1/2s", as the time from one event to the next. */
bool units_parse_rate(struct str text, int64_t *interval_us, struct error *err);

/* RFC 3339, such as "2027-01-02T03:00:00Z", as milliseconds since 1970. As databases print
 * times, a space may stand for the T, and the zone may be "+02" or "UTC". */
bool units_parse_time(struct str text, int64_t *epoch_ms, struct error *err);

/* Rounded for reading: "250ms", "1.5s", "3m12s", "2h05m"; "13.8KB". */
struct units_text units_duration(int64_t ms);
struct units_text units_size(int64_t bytes);

/* "2027-01-02T03:00:01.250Z" */
struct units_text units_time(int64_t epoch_ms);
