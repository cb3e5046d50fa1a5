#include "parser/page/reader.h"

#include <sys/param.h>
#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/http/header.h"
#include "common/core/policy/render_mode.h"
#include "common/core/policy/scope.h"
#include "parser/page/assets.h"
#include "parser/page/extract.h"
#include "parser/page/forward.h"
#include "parser/page/head_links.h"
#include "parser/sitemap/sitemap.h"

/* Fails a job that may not have another hop. */
static bool allow_hop(struct stage_job *stage_job)
{
    if (job_hops(&stage_job->job) < JOB_MAX_HOPS) {
        return true;
    }
    stage_job_fail(stage_job, "failed", "too_many_redirects", "it still redirects after 10 hops");
    return false;
}

static void read_location(struct page *page, struct stage_job *stage_job, struct str head)
{
    struct record *record = &stage_job->record;
    int64_t status = record_get_int(record, RECORD_STATUS);
    struct str location = status == 200 ? STR_NONE : header_find(head, "Location");
    if (location.ptr && url_parse(&page->location, location, &stage_job->job.url)) {
        url_drop_userinfo(&page->location);
        location = url_href(&page->location);
        page->redirects = job_status_redirects(status);
    }
    record_set(record, RECORD_LOCATION, location);
    page->redirects = page->redirects && allow_hop(stage_job);
}

static void read_forward(struct page *page, struct stage_job *stage_job, struct str head,
                         bool is_html)
{
    const struct job *job = &stage_job->job;
    if (forward_find(page, &job->url, head, is_html ? &page->scanner : NULL) ||
        (page->body.is_dom && forward_by_script(page, &job->url, stage_job->rendering.location))) {
        record_set(&stage_job->record, RECORD_LOCATION, url_href(&page->location));
        /* Any other forward can go on as a link when its chain is full. */
        bool needs_hop = !job->parent && !scope_same_host(&job->url, &page->location);
        page->forwards = !needs_hop || allow_hop(stage_job);
    }
}

static void read_content_type(struct page *page, struct record *record)
{
    struct str essence = str_head(media_essence(page->body.content_type), 255);
    buf_truncate(&page->scratch, 0);
    for (size_t i = 0; i < essence.len; i++) {
        buf_add_char(&page->scratch, ascii_lower(essence.ptr[i]));
    }
    record_set(record, RECORD_CONTENT_TYPE, essence.len ? buf_str(&page->scratch) : STR_NONE);
}

static struct str agent_token_of(const struct page *page, const struct stage_job *stage_job)
{
    return settings_agent_token(settings_for_url(page->settings, &stage_job->job.url));
}

static void add_scanned_links(struct page *page, unsigned traits)
{
    for (size_t i = 0; i < page->scanner.count; i++) {
        const struct scanner_link *link = &page->scanner.links[i];
        unsigned needs = link->is_embedded || link->is_framed ? assets_traits_of(page, link) : 0;
        if (link->kind != LINK_PAGE && !needs) {
            continue;
        }
        struct link *added =
            links_add(&page->links, link->href,
                      traits | needs | (link->kind == LINK_ASSET ? LINK_IS_ASSET : 0U) |
                          (link->nofollow ? LINK_IS_NOFOLLOW : 0U));
        if (added) {
            added->after = link->after;
        }
    }
    page->links.dropped += page->scanner.dropped;
}

static void add_selected_links(struct page *page)
{
    page->links.encoding = NULL;
    for (struct str rest = buf_str(&page->extracted.links); rest.len;) {
        links_select(&page->links, str_cut(&rest, '\n'), 0);
    }
}

/* Counting ends at a page that lacks what its rules look for, or that repeats the one before it. */
static void add_next_page(struct page *page, const struct stage_job *stage_job)
{
    const struct fields_result *found = &page->extracted;
    if (!page->is_extracted || !found->next.len) {
        return;
    }
    bool has_items_rule = found->keys.len > 0;
    struct str values = has_items_rule      ? buf_str(&found->items)
                        : found->fields.len ? buf_str(&found->fields)
                                            : page->body.bytes;
    page->is_barren = has_items_rule ? !found->items.len
                                     : found->tried.len && found->tried.len == found->empty.len;
    page->values_digest =
        found->is_counted ? (int64_t)(XXH3_64bits(values.ptr, values.len) >> 33 | 1) : 0;
    if (!found->is_counted || (!page->is_barren && page->values_digest != stage_job->job.after)) {
        page->links.encoding = NULL;
        links_select(&page->links, buf_str(&found->next), LINK_IS_NEXT);
    }
}

/* Returns whether the page has `follow` selectors. */
static bool read_html(struct page *page, struct stage_job *stage_job, unsigned traits)
{
    links_reset(&page->links, page->scanner.count);
    page->links.encoding = page->body.encoding;
    if (page->scanner.base.ptr &&
        url_parse_in(&page->base, page->scanner.base, &stage_job->job.url, page->body.encoding)) {
        page->links.base = &page->base;
    }
    bool selects = extract_from_html(page, stage_job, page->scanner.html);
    add_scanned_links(page, traits | (selects ? LINK_IS_UNSELECTED : 0U));
    return selects;
}

/* Reads the fields and links of a good answer. If `is_html`, its body has been scanned. */
static void read_good_answer(struct page *page, struct stage_job *stage_job, struct str head,
                             bool is_html)
{
    struct head_links head_links = head_links_find(head, agent_token_of(page, stage_job));
    page->is_noindex = head_links.is_noindex || (is_html && page->scanner.noindex);
    unsigned traits = is_html && page->scanner.nofollow ? LINK_IS_NOFOLLOW : head_links.traits;
    bool selects =
        is_html ? read_html(page, stage_job, traits) : extract_from_other(page, stage_job);
    if (selects) {
        add_selected_links(page);
    }
    if (assets_are_wanted(page->settings)) {
        assets_add_of_style_sheet(page, &stage_job->job.url);
    }
    add_next_page(page, stage_job);
    read_forward(page, stage_job, head_links.rest, is_html);

    /* The body's base and character set do not apply to headers. */
    page->links.base = &stage_job->job.url;
    page->links.encoding = NULL;
    head_links_add(&head_links, &page->links, traits | (selects ? LINK_IS_UNSELECTED : 0U));
}

static void on_sitemap_entry(void *context, const struct sitemap_entry *entry)
{
    links_add(context, entry->url, entry->is_sitemap ? LINK_IS_SITEMAP : 0);
}

static bool read_sitemap(struct page *page, struct stage_job *stage_job)
{
    struct error fault;
    bool is_likely = stage_job->job.flags & JOB_SITEMAP ||
                     (job_may_be_sitemap(&stage_job->job) && body_resembles_sitemap(&page->body));
    enum sitemap_result result =
        is_likely ? sitemap_read(page->body.bytes, on_sitemap_entry, &page->links, &fault)
                  : SITEMAP_NOT_ONE;
    if (result == SITEMAP_TRUNCATED) {
        record_set_bool(&stage_job->record, RECORD_TRUNCATED, true);
    } else if (result == SITEMAP_DAMAGED) {
        stage_job_fail(stage_job, "failed", "sitemap", fault.text);
    }
    return result != SITEMAP_NOT_ONE;
}

/* A possible sitemap has a higher limit than max-body, until it proves to be none. */
static bool open_body(struct page *page, struct stage_job *stage_job, const struct capture *capture,
                      bool is_good)
{
    int64_t limit = capture->is_file
                        ? (int64_t)capture->body.len
                        : settings_for_url(page->settings, &stage_job->job.url)->max_body;
    body_open(&page->body, capture, limit);
    if (page->body.result == CODING_TRUNCATED && job_may_be_sitemap(&stage_job->job)) {
        body_open(&page->body, capture, MEDIA_SNIFF_BYTES);
        body_open(&page->body, capture,
                  body_resembles_sitemap(&page->body) ? MAX(limit, BODY_MAX_SITEMAP_BYTES) : limit);
    }
    bool is_sitemap = is_good && read_sitemap(page, stage_job);
    if (!is_sitemap && (int64_t)page->body.bytes.len > limit) {
        page->body.bytes.len = (size_t)limit;
        page->body.result = CODING_TRUNCATED;
    }
    return is_sitemap;
}

static void read_capture(struct page *page, struct stage_job *stage_job,
                         const struct capture *capture)
{
    struct record *record = &stage_job->record;
    bool is_good = record_get_int(record, RECORD_STATUS) / 100 == 2 &&
                   !str_is(record_get(record, RECORD_ERROR), "render");
    bool is_sitemap = open_body(page, stage_job, capture, is_good);
    stage_job->is_sitemap = is_sitemap;
    read_location(page, stage_job, capture->head);
    read_content_type(page, record);
    if (!capture->is_file) {
        record_set_int(record, RECORD_BYTES, (int64_t)page->body.bytes.len);
    }
    if (page->body.result == CODING_TRUNCATED ||
        (capture->is_dom && stage_job->rendering.is_partial)) {
        record_set_bool(record, RECORD_TRUNCATED, true);
    } else if (page->body.result == CODING_DAMAGED && is_good && !stage_job->is_cut) {
        stage_job_fail(stage_job, "failed", "encoding", page->body.fault.text);
        return;
    }
    if (stage_job->job.flags & JOB_RESOURCE) {
        return;
    }
    bool is_html = page->body.kind == MEDIA_HTML && !is_sitemap;
    if (is_html) {
        page->scanner.keeps_routes = page->links.routed != NULL;
        scanner_read(&page->scanner, body_text(&page->body), assets_are_wanted(page->settings),
                     agent_token_of(page, stage_job));
        record_set(record, RECORD_TITLE, page->scanner.title);
    }
    if (is_good) {
        read_good_answer(page, stage_job, capture->head, is_html);
    }
    if (page->settings->check_links) {
        /* The report finds a link's pages by the URL that was requested. */
        links_drop_userinfo(&page->links);
    }
    if (record->kept & RECORD_BIT(RECORD_LINKS)) {
        buf_truncate(&page->scratch, 0);
        links_write(&page->links, &page->scratch);
        record_set(record, RECORD_LINKS, buf_str(&page->scratch));
    }
}

static void add_named_sitemaps(struct page *page, const struct stage_job *stage_job)
{
    page->links.base = &stage_job->job.url;
    page->links.encoding = NULL;
    for (struct str rest = str_of(stage_job->sitemaps), each; json_text_element(&rest, &each);) {
        buf_truncate(&page->scratch, 0);
        json_text_unquote(&page->scratch, each);
        links_add(&page->links, buf_str(&page->scratch), LINK_IS_SITEMAP | LINK_IS_VOUCHED);
    }
}

void reader_read(struct page *page, struct stage_job *stage_job, struct str capture)
{
    struct capture parts = stage_job_capture(stage_job, capture);
    stage_job->record.kept = page->settings->keep | (page->fields ? RECORD_BIT(RECORD_FIELDS) : 0);
    page->redirects = page->forwards = page->is_extracted = page->is_noindex = false;
    page->lacks_content = false;
    page->head = parts.head;
    page->links.base = &stage_job->job.url;
    page->links.encoding = NULL;
    page->links.routed =
        render_mode_of(&stage_job->job, page->settings) == RENDER_OFF ? NULL : &stage_job->job.url;
    links_reset(&page->links, 0);
    buf_truncate(&page->tallies, 0);
    if (capture.ptr) {
        read_capture(page, stage_job, &parts);
    } else if (stage_job->capture) {
        stage_job_fail(stage_job, "failed", "evicted",
                       "Redis dropped the page before it was parsed");
    }
    add_named_sitemaps(page, stage_job);
}
