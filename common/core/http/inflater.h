/* Inflates gzip, zlib or raw deflate data in pieces, and keeps what precedes any damage. */
#pragma once

#include "common/core/base/str.h"

enum inflater_format {
    INFLATER_GZIP, /* any number of members; other bytes after the last are ignored */
    INFLATER_ZLIB,
    INFLATER_RAW,
};

struct inflater;

struct inflater *inflater_new(enum inflater_format format);
void inflater_free(struct inflater *inflater);

/* Consumes the start of `input` and returns how many bytes it wrote to `out`. Fewer than `room`
 * means that the input is used up or that the inflater has stopped. */
size_t inflater_run(struct inflater *inflater, struct str *input, char *out, size_t room);

/* Whether more input would be ignored, because the data has ended or is damaged. */
bool inflater_stopped(const struct inflater *inflater);

/* What is wrong with the data if it ends here; NULL if nothing is. */
const char *inflater_problem(const struct inflater *inflater);

/* Whether more data is still to come. A checksum that is missing does not count. */
bool inflater_is_unfinished(const struct inflater *inflater);

static inline bool inflater_is_gzip(struct str bytes)
{
    return str_starts(bytes, "\x1F\x8B");
}
