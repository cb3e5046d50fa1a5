#include "parser/sitemap/sitemap_sink.h"

#include <stdarg.h>
#include <stdio.h>

void sitemap_sink_stop(struct sitemap_sink *sink, enum sitemap_result result, const char *format,
                       ...)
{
    if (!sink->stopped && sink->result != SITEMAP_NOT_ONE) {
        va_list args;
        va_start(args, format);
        vsnprintf(sink->err->text, sizeof sink->err->text, format, args);
        va_end(args);
        sink->result = result;
    }
    sink->stopped = true;
}

void sitemap_sink_add(struct sitemap_sink *sink, struct sitemap_entry entry)
{
    if (sink->stopped || entry.url.len == 0 || entry.url.len > SITEMAP_MAX_URL_BYTES) {
        return;
    }
    if (sink->count++ == SITEMAP_MAX_URLS) {
        sitemap_sink_stop(sink, SITEMAP_TRUNCATED, "the sitemap lists more than %d URLs",
                          SITEMAP_MAX_URLS);
        return;
    }
    sink->on_entry(sink->ctx, &entry);
}

bool sitemap_sink_is_url(struct str text)
{
    if (!str_starts_nocase(text, "http://") && !str_starts_nocase(text, "https://")) {
        return false;
    }
    for (size_t i = 0; i < text.len; i++) {
        if ((uint8_t)text.ptr[i] <= ' ') {
            return false;
        }
    }
    return true;
}
