#include "parser/page/lastmods.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "parser/sitemap/sitemap.h"

struct noting {
    const struct url *base;
    const char *strip_params;
    struct url url;
    struct buf json;
};

/* A bare date stands for its end, since the change may have come at any time that day. */
static bool read_date(struct str text, int64_t *at_ms)
{
    static const size_t DATE = sizeof "2027-01-02" - 1;
    static const size_t MINUTE = sizeof "2027-01-02T03:00" - 1;
    struct error ignored;
    struct buf full = {0};
    buf_add(&full, str_head(text, MINUTE));
    if (text.len <= DATE) {
        buf_add(&full, STR("T23:59:59Z"));
    } else if (!str_starts(str_skip(text, MINUTE), ":")) {
        buf_add(&full, STR(":59"));
    }
    buf_add(&full, str_skip(text, MINUTE));
    bool ok = units_parse_time(buf_str(&full), at_ms, &ignored);
    buf_clear(&full);
    return ok;
}

static void on_entry(void *context, const struct sitemap_entry *entry)
{
    struct noting *noting = context;
    int64_t at_ms;
    if (entry->lastmod.len && read_date(entry->lastmod, &at_ms) &&
        url_parse(&noting->url, entry->url, noting->base)) {
        url_strip_params(&noting->url, str_of(noting->strip_params));
        json_text_put_int(&noting->json, noting->url.text.ptr, at_ms);
    }
}

void lastmods_note(const struct page *page, struct stage_job *stage_job)
{
    struct noting noting = {.base = &stage_job->job.url,
                            .strip_params = page->settings->strip_params};
    struct error ignored;
    buf_add_char(&noting.json, '{');
    sitemap_read(page->body.bytes, on_entry, &noting, &ignored);
    buf_add_char(&noting.json, '}');
    record_set(&stage_job->record, RECORD_LASTMODS, buf_str(&noting.json));
    url_clear(&noting.url);
    buf_clear(&noting.json);
}
