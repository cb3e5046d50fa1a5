/* Running a program on untrusted input: under syscall_filter.h, with none of this process's
 * environment or open files, and with limits on time, memory and output. */
#pragma once

#include "common/core/base/buf.h"

struct confined_limits {
    int64_t time_ms;
    size_t memory_bytes, output_bytes;
};

enum confined_end {
    CONFINED_EXITED, /* `code` is its exit code */
    CONFINED_KILLED, /* `code` is the signal; most programs die so for lack of memory */
    CONFINED_TIMED_OUT,
    CONFINED_OVERFLOWED,  /* `output` has the beginning of what it wrote */
    CONFINED_NOT_FOUND,   /* on PATH */
    CONFINED_NOT_STARTED, /* `code` is an errno */
};

struct confined_result {
    enum confined_end end;
    int code;
    struct buf output;
    struct buf complaints; /* the beginning of its standard error */
};

/* Runs `args`, which ends in NULL, with `input` as its standard input, and blocks until it has
 * ended. The program dies with the calling thread. Release the result with confined_clear(). */
struct confined_result confined_run(const char *const *args, struct str input,
                                    const struct confined_limits *limits);
void confined_clear(struct confined_result *result);
