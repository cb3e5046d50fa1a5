#include "common/core/policy/backoff.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "common/core/base/mem.h"

enum {
    HOUR_MS = 3600 * 1000
};

int64_t backoff_wait_ms(int64_t first_ms, int64_t attempts, uint64_t random_bits)
{
    int64_t wait_ms = first_ms;
    for (int64_t i = 1; i < attempts && wait_ms > 0 && wait_ms < HOUR_MS; i++) {
        wait_ms = MIN(wait_ms * 2, HOUR_MS);
    }
    return wait_ms + (int64_t)(random_bits % (uint64_t)(wait_ms / 4 + 1));
}

int64_t backoff_retry_after_ms(struct str value, int64_t now_ms, int64_t cap_ms)
{
    /* RFC 9110, section 5.6.7. */
    static const char *const DATES[] = {"%a, %d %b %Y %T", "%a, %d-%b-%y %T", "%a %b %d %T %Y"};
    char text[64];
    snprintf(text, sizeof text, "%.*s", STR_ARG(str_trim(value)));
    if (ascii_is_digit(text[0]) && !text[strspn(text, "0123456789.")]) {
        return (int64_t)MIN(strtod(text, NULL) * 1000, (double)cap_ms);
    }
    for (size_t i = 0; i < COUNT_OF(DATES); i++) {
        struct tm parts = {0};
        if (strptime(text, DATES[i], &parts)) {
            return MAX(0, MIN(timegm(&parts) * 1000 - now_ms, cap_ms));
        }
    }
    return -1;
}
