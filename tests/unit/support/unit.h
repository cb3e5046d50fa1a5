/* What every unit test includes: cmocka, and helpers for slices, test sets and seeded input. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/core/base/buf.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_str(actual, expected)                                                               \
    do {                                                                                           \
        char *copy_ = str_dup(actual);                                                             \
        assert_string_equal(copy_, expected);                                                      \
        free(copy_);                                                                               \
    } while (0)

#define assert_ok(call, err)                                                                       \
    do {                                                                                           \
        if (!(call)) {                                                                             \
            fail_msg("%s", (err).text);                                                            \
        }                                                                                          \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part)) {                                                                 \
            fail_msg("\"%s\" does not contain \"%s\"", text, part);                                \
        }                                                                                          \
    } while (0)

/* Appends a file of a public test set to `out`. `name` is "SET/FILE", in the folder that
 * TRAWL_CONFORMANCE_DIR names. The test is skipped if the set is absent, and fails if the set is
 * there without the file. */
static inline void conformance_read(const char *name, struct buf *out)
{
    const char *folder = getenv("TRAWL_CONFORMANCE_DIR");
    int set_len = (int)strcspn(name, "/");
    char path[4096];
    snprintf(path, sizeof path, "%s/%.*s", folder ? folder : "", set_len, name);
    if (!folder || !*folder || access(path, F_OK) != 0) {
        print_message("skipped: TRAWL_CONFORMANCE_DIR lacks the public test set %.*s\n", set_len,
                      name);
        skip();
    }
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    if (!file) {
        fail_msg("cannot open %s", path);
    }
    for (size_t n; (n = fread(buf_reserve(out, 65536), 1, 65536, file)) > 0;) {
        buf_commit(out, n);
    }
    fclose(file);
}

/* A number below `bound` from a SplitMix64 sequence, the same on every machine. */
static inline size_t seeded_below(uint64_t *seed, size_t bound)
{
    uint64_t z = *seed += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return (z ^ (z >> 31)) % bound;
}
