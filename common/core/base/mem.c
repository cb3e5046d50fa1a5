#include "common/core/base/mem.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *mem_check(void *pointer)
{
    if (!pointer) {
        fputs("trawl: out of memory\n", stderr);
        abort();
    }
    return pointer;
}

void *mem_new(size_t size)
{
    return mem_check(calloc(1, size ? size : 1));
}

void *mem_resize(void *array, size_t count, size_t size)
{
    return mem_check(reallocarray(array, count ? count : 1, size));
}

void *mem_grow(void *array, size_t *capacity, size_t index, size_t size)
{
    if (array && index < *capacity) {
        return array;
    }
    *capacity = index < 4 ? 8 : index * 2;
    return mem_resize(array, *capacity, size);
}

char *mem_strdup(const char *text)
{
    return text ? mem_check(strdup(text)) : NULL;
}

char *mem_printf(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return mem_check(length < 0 ? NULL : text);
}
