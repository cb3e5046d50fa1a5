#include "parser/duplicates/digests.h"

#include <xxhash.h>

#include "common/core/base/mem.h"
#include "common/core/http/media.h"
#include "common/core/job/identity.h"
#include "common/core/policy/scope.h"
#include "parser/duplicates/steady_text.h"

enum {
    LITTLE_TEXT_BYTES = 48, /* with less, a page's menus and links are its content */
    SHORT_MAIN_BYTES = 200, /* with less, the main content may have been missed */
};

static int64_t digest_of(struct str bytes, uint64_t seed)
{
    return (int64_t)(XXH3_64bits_withSeed(bytes.ptr, bytes.len, seed) >> 1 | 1);
}

/* A row must not name a page that only another identity may see. */
static bool is_compared(const struct page *page, const struct stage_job *stage_job)
{
    const struct record *record = &stage_job->record;
    const struct job *job = &stage_job->job;
    return record_get_int(record, RECORD_STATUS) == 200 && page->head.ptr && page->body.bytes.len &&
           !record_get(record, RECORD_ERROR).ptr &&
           !str_is(record_get(record, RECORD_TRUNCATED), "true") && job_is_get(job) &&
           !(job->flags & JOB_LOGIN) && !identity_is_private(job);
}

static bool is_html(const struct page *page, const struct stage_job *stage_job)
{
    return page->body.kind == MEDIA_HTML && !stage_job->is_sitemap;
}

static int64_t digest_values(const struct record *record)
{
    return digest_of(record_get(record, RECORD_ITEMS),
                     (uint64_t)digest_of(record_get(record, RECORD_FIELDS), 0));
}

/* Returns the offset of `part`, or text.len. For a short part whose first byte is rare, this is
 * many times quicker than memmem(). */
static size_t find(struct str text, const char *part)
{
    size_t at = str_find(text, part[0]);
    while (at < text.len && !str_starts(str_skip(text, at), part)) {
        at += 1 + str_find(str_skip(text, at + 1), part[0]);
    }
    return at;
}

static bool names_money(struct str text)
{
    static const char *const SIGNS[] = {"$",   "€",   "£",   "¥",      "₹",       "EUR",
                                        "USD", "GBP", "CHF", "&euro;", "&pound;", "Price"};
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
        if (find(text, SIGNS[i]) < text.len) {
            return true;
        }
    }
    return false;
}

bool digests_is_price(struct str line)
{
    for (size_t i = 0; i < line.len; i++) {
        if (ascii_is_digit(line.ptr[i])) {
            return names_money(line);
        }
    }
    return false;
}

/* Returns 0 if no line has a price. */
static int64_t digest_prices(struct str lines, int64_t digest)
{
    while (lines.len) {
        struct str line = str_cut(&lines, '\n');
        digest = digests_is_price(line) ? digest_of(line, (uint64_t)digest) : digest;
    }
    return digest;
}

static int64_t read_visible(struct page *page, const struct stage_job *stage_job)
{
    struct visible_text *visible = &page->visible;
    struct str path = url_path(&stage_job->job.url);
    visible_text_read(visible, page->scanner.html);
    int64_t rest =
        digest_of(buf_str(&visible->sources), (uint64_t)digest_values(&stage_job->record));
    steady_text_add(&page->text, buf_str(&visible->text), path);
    if (page->text.len >= LITTLE_TEXT_BYTES) {
        return digest_prices(buf_str(&visible->around), rest);
    }
    steady_text_add(&page->text, buf_str(&visible->around), path);
    return digest_of(buf_str(&visible->hrefs), (uint64_t)rest);
}

/* A copy's relative links lead elsewhere than the original's, so all targets are left out.
 * Returns a digest of those of the images. */
static int64_t add_without_targets(struct buf *out, struct str markdown)
{
    int64_t images = 0;
    for (size_t at; (at = find(markdown, "](")) < markdown.len;) {
        buf_add(out, str_head(markdown, at));
        markdown = str_skip(markdown, at);
        struct str target = str_head(markdown, str_find(markdown, ')'));
        markdown = str_skip(markdown, target.len);
        target = str_head(target, str_find(target, '?'));
        images = media_is_obvious_download(target) ? digest_of(target, (uint64_t)images) : images;
    }
    buf_add(out, markdown);
    return images;
}

/* A shop may show a product's price beside its main content, and its size only in its title. */
static int64_t digest_offer(struct page *page, const struct record *record)
{
    struct str html = page->scanner.html;
    if (!names_money(html)) {
        return 0;
    }
    visible_text_read(&page->visible, html);
    int64_t prices = digest_prices(buf_str(&page->visible.around),
                                   digest_prices(buf_str(&page->visible.text), 0));
    return prices ? digest_of(record_get(record, RECORD_TITLE), (uint64_t)prices) : 0;
}

/* Returns 0 if too little was extracted. */
static int64_t digest_main_content(struct page *page, const struct stage_job *stage_job)
{
    const struct record *record = &stage_job->record;
    struct str content = record_get(record, RECORD_TEXT);
    int64_t images = 0;
    if (record_get(record, RECORD_MARKDOWN).ptr) {
        buf_truncate(&page->scratch, 0);
        images = add_without_targets(&page->scratch, record_get(record, RECORD_MARKDOWN));
        content = buf_str(&page->scratch);
    }
    if (content.len < SHORT_MAIN_BYTES) {
        return 0;
    }
    buf_truncate(&page->text, 0);
    steady_text_add(&page->text, content, url_path(&stage_job->job.url));
    return digest_of(buf_str(&page->text),
                     (uint64_t)(images ^ digest_values(record) ^ digest_offer(page, record)));
}

int64_t digests_of_wording(struct page *page, const struct stage_job *stage_job)
{
    buf_truncate(&page->text, 0);
    read_visible(page, stage_job);
    return digest_of(buf_str(&page->text), 0);
}

int64_t digests_read_text(struct page *page, struct stage_job *stage_job)
{
    struct record *record = &stage_job->record;
    buf_truncate(&page->text, 0);
    if (!is_html(page, stage_job)) {
        bool is_text = page->body.kind == MEDIA_TEXT;
        steady_text_add(&page->text, is_text ? page->body.bytes : STR(""),
                        url_path(&stage_job->job.url));
        return is_text ? 0 : digest_of(page->body.bytes, 0);
    }
    int64_t rest = read_visible(page, stage_job);
    if (record_get(record, RECORD_BODY_DIGEST).ptr && !record_get(record, RECORD_TEXT_DIGEST).ptr &&
        page->text.len) {
        record_set_int(record, RECORD_TEXT_DIGEST, digest_of(buf_str(&page->text), (uint64_t)rest));
    }
    return rest;
}

static bool names_canonical(struct page *page, const struct url *url)
{
    struct url named = {0};
    bool does = page->scanner.canonical.ptr && url_parse(&named, page->scanner.canonical, url) &&
                scope_same_host(&named, url);
    url_clear(&named);
    return does;
}

void digests_note(struct page *page, struct stage_job *stage_job)
{
    struct record *record = &stage_job->record;
    if (!is_compared(page, stage_job)) {
        return;
    }
    record_set_int(record, RECORD_BODY_DIGEST, digest_of(page->body.bytes, 0));
    if (!is_html(page, stage_job)) {
        return;
    }
    int64_t main_content = digest_main_content(page, stage_job);
    if (main_content) {
        record_set_int(record, RECORD_TEXT_DIGEST, main_content);
    } else if (record_get(record, RECORD_TEXT).ptr || record_get(record, RECORD_MARKDOWN).ptr ||
               stage_job->job.flags & JOB_HAD_TEXT_DIGEST ||
               names_canonical(page, &stage_job->job.url)) {
        digests_read_text(page, stage_job);
    }
}
