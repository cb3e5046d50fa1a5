/* Allocation that never fails: out of memory aborts, and the ledger recovers the work. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Returns `pointer`, the result of a library's allocation, or aborts if it is NULL. */
void *mem_check(void *pointer) __attribute__((returns_nonnull));

/* Zeroed memory. This and the rest are released with free(). */
void *mem_new(size_t size) __attribute__((returns_nonnull));

/* Like reallocarray(). */
void *mem_resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns `array`, moved if need be so that it has room for element number `index`. */
void *mem_grow(void *array, size_t *capacity, size_t index, size_t size)
    __attribute__((returns_nonnull));

/* A copy of `text`; NULL for NULL. */
char *mem_strdup(const char *text);

char *mem_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
