/* How long to wait after a failure. Pure: the caller supplies the time and the random bits. */
#pragma once

#include "common/core/base/str.h"

/* The wait after a job's attempt number `attempts`: `first_ms`, doubling, and up to a quarter more
 * as `random_bits` (any number) decide. Doubling stops at an hour. */
int64_t backoff_wait_ms(int64_t first_ms, int64_t attempts, uint64_t random_bits);

/* What a Retry-After of seconds or a date asks for, at most `cap_ms`; -1 if absent or malformed. */
int64_t backoff_retry_after_ms(struct str value, int64_t now_ms, int64_t cap_ms);
