/* Reads a user's list of seeds from memory: a URL or a JSON job on each line, or a CSV or TSV
 * table with a column of URLs, whose other columns become `meta`. */
#pragma once

#include "common/core/base/error.h"
#include "common/core/base/str.h"

/* Borrowed for the length of the callback. */
struct seed_entry {
    size_t line;    /* from 1; the first line of a row that has several */
    struct str job; /* a canonical URL, or a JSON job for the caller to validate; absent if bad */
    const char *problem; /* why it is bad, safe to print; otherwise NULL */
};

/* Calls `on_entry` for each seed and each bad line, in file order. `encoding` is iconv's name for
 * the character set of `bytes`, or NULL for UTF-8. False, before any call, if the whole file is
 * refused: `err` has the cause and the cure. */
bool seed_file_read(struct str bytes, const char *encoding,
                    void (*on_entry)(void *ctx, const struct seed_entry *), void *ctx,
                    struct error *err);
