#include "parser/traps/study.h"

#include <xxhash.h>

#include "common/core/job/frontier_entry.h"
#include "common/queue/calls.h"
#include "parser/duplicates/digests.h"

enum {
    MOST_STRONG = 256,
    MOST_WEAK = 128,
    SHORTEST_CORE = 40,
    TITLE_BITS = 18, /* the first three characters of a mark, for lua/lib/traps/parameters.lua */
    MOST_OWN_PRICES = 8,
    LONGEST_PRICE_LINE = 80,
    FEW_WEAK = 5 /* lua/lib/traps/kinds.lua has it too */
};

void study_clear(struct study *study)
{
    link_kinds_clear(&study->sorter);
    marks_clear(&study->marks);
    buf_clear(&study->kinds);
    buf_clear(&study->things);
    *study = (struct study){0};
}

char *study_kind_of(const struct study *study, const struct link *link)
{
    return link->kind_at ? study->kinds.ptr + link->kind_at - 1 : NULL;
}

bool study_doubts(const struct study *study, const char *kind)
{
    return kind && (study->is_stale || kind[0] == LINK_KIND_ACTION || kind[0] == LINK_KIND_VIEW ||
                    (kind[0] == LINK_KIND_VARIANT && strchr(kind, '=')));
}

bool study_may_be_side_page(const char *kind, const struct page *page, const struct job *job)
{
    static const char KINDS[] = {LINK_KIND_VARIANT, LINK_KIND_FIRST_VARIANT, LINK_KIND_NESTED,
                                 LINK_KIND_ACTION,  LINK_KIND_QUERY,         LINK_KIND_VIEW};
    return kind && memchr(KINDS, kind[0], sizeof KINDS) &&
           (!page->is_noindex || job->flags & JOB_SIDE_PAGE);
}

/* A link checker must try every link. */
static bool may_learn(const struct page *page, const struct stage_job *stage_job)
{
    return settings_for_url(page->settings, &stage_job->job.url)->learn_traps &&
           !page->settings->check_links && !stage_job->is_sitemap &&
           record_get(&stage_job->record, RECORD_BODY_DIGEST).ptr;
}

static bool is_sorted(const struct link *link, const struct url *page)
{
    return !(link->traits & (LINK_IS_SITEMAP | LINK_IS_NEXT | LINK_IS_NEEDED)) &&
           str_equal(url_host(&link->url), url_host(page));
}

/* Returns how many links have a kind that their page's verdict bears on, which a thing's plain path
 * has not. Counts in `nested` those that lead deeper. */
static size_t sort_links(struct study *study, const struct url *url, struct link *links,
                         size_t count, size_t *nested)
{
    size_t sorted = 0;
    for (struct link *link = links; link < links + count; link++) {
        size_t at = study->kinds.len;
        if (!is_sorted(link, url)) {
            continue;
        }
        enum link_kind_letter letter = link_kinds_sort(&study->sorter, link, &study->kinds);
        if (letter) {
            buf_add_char(&study->kinds, '\0');
            link->kind_at = at + 1;
            sorted += letter != LINK_KIND_THING || url_query(&link->url).len;
        }
        *nested += letter == LINK_KIND_NESTED;
        bool is_thing = !letter || letter == LINK_KIND_THING || letter == LINK_KIND_QUERY ||
                        letter == LINK_KIND_ROW_VIEW;
        if (is_thing && !link->bar && !shape_is_beside(&study->sorter.link, &study->sorter.page)) {
            buf_add(&study->things, link_kinds_subject(&study->sorter));
            buf_add_char(&study->things, '\n');
        }
    }
    return sorted;
}

/* A page with many prices is a listing, which every filter in the path would make look new. */
static void mark_prices(struct marks *marks, struct str path, struct str text)
{
    struct str prices[MOST_OWN_PRICES];
    size_t count = 0;
    while (text.len) {
        struct str line = str_cut(&text, '\n');
        if (line.len < LONGEST_PRICE_LINE && digests_is_price(line)) {
            if (count == MOST_OWN_PRICES) {
                return;
            }
            prices[count++] = line;
        }
    }
    for (size_t i = 0; i < count; i++) {
        marks_add_at(marks, path, prices[i]);
    }
}

/* A product's variant may have a price that other products have too. A listing's filter shows only
 * prices that its other pages have. */
static void mark_values(struct study *study, const struct page *page,
                        const struct stage_job *stage_job)
{
    struct str path = study->sorter.page.path;
    char letter = (char)(stage_job->job.kind ? stage_job->job.kind[0] : 0);
    if (letter == LINK_KIND_NESTED || letter == LINK_KIND_ACTION || study->marks.is_dated) {
        return;
    }
    if (study->sorter.page.parameters <= 1) {
        mark_prices(&study->marks, path, buf_str(&page->text));
    }
    if (letter == LINK_KIND_STEP) {
        marks_add(&study->marks, record_get(&stage_job->record, RECORD_ITEMS));
    }
    if (record_get(&stage_job->record, RECORD_FIELDS).ptr &&
        (letter == LINK_KIND_STEP || study->sorter.page.parameters <= 1)) {
        marks_add_at(&study->marks, letter == LINK_KIND_STEP ? STR_NONE : path,
                     record_get(&stage_job->record, RECORD_FIELDS));
    }
}

/* A digest of the title and the longest line, which a counter or a rotating teaser leaves alone. A
 * page with no line of any length is like no other. The lowest bits are of the title alone. */
static uint64_t digest_core(const struct page *page, const struct record *record,
                            const struct url *url)
{
    struct str title = record_get(record, RECORD_TITLE);
    struct str longest = STR_NONE;
    for (struct str rest = buf_str(&page->text); rest.len;) {
        struct str line = str_cut(&rest, '\n');
        longest = line.len > longest.len ? line : longest;
    }
    uint64_t rest =
        longest.len < SHORTEST_CORE ? url_fingerprint(url) : XXH3_64bits(longest.ptr, longest.len);
    return rest << TITLE_BITS | XXH3_64bits(title.ptr, title.len) >> (64 - TITLE_BITS);
}

/* Returns how many of the marks are those of links. */
static size_t make_marks(struct study *study, struct str site, const struct page *page,
                         const struct stage_job *stage_job)
{
    struct marks *marks = &study->marks;
    marks_begin(marks, site, &stage_job->job.url, &study->sorter.page);
    for (struct str rest = buf_str(&study->things); rest.len;) {
        marks_add(marks, str_cut(&rest, '\n'));
    }
    size_t links = marks->strong.count;
    marks->skips_tokens = stage_job->job.kind && stage_job->job.kind[0] == LINK_KIND_ACTION;
    marks_add_text(marks, buf_str(&page->text));
    if (!page->text.len && page->body.kind != MEDIA_HTML) {
        marks_add(marks, page->body.bytes);
    } else if (page->body.kind == MEDIA_HTML) {
        for (struct str rest = buf_str(&page->visible.sources); rest.len;) {
            marks_add(marks, str_cut(&rest, '\n'));
        }
    }
    mark_values(study, page, stage_job);
    return links;
}

static void mark_parent(const struct job *job, struct buf *out)
{
    struct url parent = {0};
    if (job->kind && job->kind[0] == LINK_KIND_NESTED &&
        url_parse(&parent, str_of(job->parent), NULL)) {
        marks_write_one(url_fingerprint(&parent), out);
    }
    url_clear(&parent);
}

static void add_step(struct study *study, struct stage_batch *batch, struct stage_job *stage_job,
                     struct page *page, bool nests)
{
    const struct job *job = &stage_job->job;
    struct marks *marks = &study->marks;
    struct str site = settings_site(page->settings, url_host(&job->url));
    struct buf digests = {0};
    struct buf parent = {0};
    struct buf strong = {0};
    struct buf weak = {0};
    struct buf place = {0};
    uint64_t rest = (uint64_t)digests_read_text(page, stage_job);
    size_t links = make_marks(study, site, page, stage_job);
    marks_write_one(XXH3_64bits_withSeed(page->text.ptr, page->text.len, rest ^ marks->site),
                    &digests);
    marks_write_one(marks->gist, &digests);
    marks_write_one(digest_core(page, &stage_job->record, &job->url), &digests);
    marks_write_one(url_fingerprint(&job->url), &digests);
    mark_parent(job, &parent);
    marks_write(&marks->strong, MOST_STRONG, &strong);
    marks_write(&marks->weak, MOST_WEAK, &weak);
    frontier_entry_write_origin(&job->url, site, &place);
    ARGS_ADD(&batch->steps, study, .site = site, .origin = buf_str(&place),
             .target = url_target(&job->url), .kind = str_of(job->kind),
             .tokens = buf_str(&study->sorter.page.tokens), .digests = buf_str(&digests),
             .parent = buf_str(&parent), .strong = buf_str(&strong), .weak = buf_str(&weak),
             .has_new_links = links > 0, .nests = nests, .names_month = marks->names_month,
             .is_side_page = job->flags & JOB_SIDE_PAGE, .ids = buf_str(&study->sorter.ids));
    study->is_sent = true;
    study->is_stale = !marks->strong.count && marks->weak.count < FEW_WEAK;
    buf_clear(&digests);
    buf_clear(&parent);
    buf_clear(&strong);
    buf_clear(&weak);
    buf_clear(&place);
}

/* The page at the end of a barren series is studied in every round, in case it has filled. */
void study_page(struct study *study, struct stage_batch *batch, struct stage_job *stage_job,
                struct page *page, size_t count, bool is_capped)
{
    const struct job *job = &stage_job->job;
    size_t nested = 0;
    study->is_sent = study->is_stale = false;
    buf_truncate(&study->kinds, 0);
    buf_truncate(&study->things, 0);
    if ((!count && !job->kind) || !may_learn(page, stage_job)) {
        return;
    }
    link_kinds_begin(&study->sorter, &job->url, job->kind, page->links.items,
                     count ? page->links.count : 0);
    size_t sorted = sort_links(study, &job->url, page->links.items, count, &nested);
    if (job->kind || is_capped || (sorted && (!job->look || job->series))) {
        add_step(study, batch, stage_job, page, nested > 0);
    }
}
