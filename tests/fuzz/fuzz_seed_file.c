#include <stdlib.h>

#include "cli/input/seed_file.h"
#include "common/core/base/text.h"

static void on_entry(void *ctx, const struct seed_entry *entry)
{
    size_t *last_line = ctx;
    if (entry->line <= *last_line || !entry->job.len == !entry->problem ||
        !text_is_utf8(entry->job)) {
        abort();
    }
    *last_line = entry->line;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t last_line = 0;
    struct error err;
    if (!seed_file_read((struct str){(const char *)data, size}, NULL, on_entry, &last_line, &err) &&
        last_line > 0) {
        abort();
    }
    return 0;
}
