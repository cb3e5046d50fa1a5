/* Tests sixteen bytes at once. The compiler makes this SSE2 or NEON, which every 64-bit processor
 * has. A comparison gives all ones in each place where it holds. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

typedef unsigned char sixteen_bytes __attribute__((vector_size(16)));

static inline sixteen_bytes sixteen_bytes_at(const char *at)
{
    sixteen_bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* The place of the first byte that is not 0, or 16. */
static inline size_t sixteen_bytes_first(sixteen_bytes bytes)
{
    uint64_t halves[2];
    memcpy(halves, &bytes, sizeof halves);
    if (!(halves[0] | halves[1])) {
        return sizeof bytes;
    }
    return halves[0] ? (size_t)__builtin_ctzll(le64toh(halves[0])) / 8
                     : (size_t)__builtin_ctzll(le64toh(halves[1])) / 8 + 8;
}
