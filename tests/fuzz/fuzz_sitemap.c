#include <stdlib.h>

#include "parser/sitemap/sitemap.h"

static void on_entry(void *ctx, const struct sitemap_entry *entry)
{
    if (entry->url.len == 0 || entry->url.len > SITEMAP_MAX_URL_BYTES ||
        !str_equal(entry->url, str_trim(entry->url))) {
        abort();
    }
    ++*(size_t *)ctx;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t count = 0;
    struct error err = {""};
    enum sitemap_result result =
        sitemap_read((struct str){(const char *)data, size}, on_entry, &count, &err);
    bool failed = result == SITEMAP_TRUNCATED || result == SITEMAP_DAMAGED;
    if ((result == SITEMAP_NOT_ONE && count > 0) || failed != (err.text[0] != '\0')) {
        abort();
    }
    return 0;
}
