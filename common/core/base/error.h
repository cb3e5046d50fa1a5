/* An error message that gains context on its way up. The top logs it once. */
#pragma once

#include <stdbool.h>

struct error {
    char text[512];
};

/* Both return false, so that a caller can `return error_set(...)`. */
bool error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts "context: " before the message. */
bool error_wrap(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
