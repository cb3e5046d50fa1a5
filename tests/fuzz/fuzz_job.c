#include <stdlib.h>

#include "tests/unit/support/job_round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct job job;
    struct error err = {0};
    job_init(&job);
    bool is_valid = job_from_push(&job, (struct str){(const char *)data, size}, "trawl", 1, &err);
    if (is_valid ? !job_survives(&job) : !err.text[0]) {
        abort();
    }
    job_clear(&job);
    return 0;
}
