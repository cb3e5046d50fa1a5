#include "parser/page/indexing.h"

#include "common/core/http/header.h"
#include "parser/html/relation.h"
#include "parser/links/link_header.h"

struct str indexing_canonical_in_head(struct str head)
{
    struct link_header_entry entry;
    for (struct str name, value; header_next(&head, &name, &value);) {
        while (str_is_nocase(name, "Link") && link_header_next(&value, &entry)) {
            if (relation_read(entry.rel) & RELATION_CANONICAL && !entry.anchor.len) {
                return entry.target;
            }
        }
    }
    return STR_NONE;
}

static bool names_another(struct str href, const struct url *base, const char *encoding,
                          const struct url *own)
{
    if (!href.len || str_equal(href, url_href(own))) {
        return false;
    }
    struct url named = {0};
    bool does = url_parse_in(&named, href, base, encoding) &&
                url_fingerprint(&named) != url_fingerprint(own);
    url_clear(&named);
    return does;
}

void indexing_note(const struct page *page, struct stage_job *stage_job)
{
    const struct url *url = &stage_job->job.url;
    const struct url *base = page->scanner.base.ptr && page->base.text.len ? &page->base : url;
    if (page->is_noindex) {
        record_set_text(&stage_job->record, RECORD_UNINDEXED, "noindex");
    } else if (names_another(page->scanner.canonical, base, page->body.encoding, url) ||
               names_another(indexing_canonical_in_head(page->head), url, NULL, url)) {
        record_set_text(&stage_job->record, RECORD_UNINDEXED, "canonical");
    }
}
