#include "parser/links/follow.h"

#include <xxhash.h>

#include "common/core/base/mem.h"
#include "common/core/job/found_link.h"
#include "common/core/job/identity.h"
#include "common/core/policy/scope.h"
#include "common/core/policy/seed_scope.h"
#include "parser/links/scope_notice.h"

enum {
    SEE_OTHER = 303 /* a refresh, like this status, leads to a GET */
};

void follower_clear(struct follower *follower)
{
    seen_cache_clear(&follower->seen);
    study_clear(&follower->study);
    url_clear(&follower->judge.root);
    url_clear(&follower->judge.hop_root);
}

/* Reasons are string constants, and there are fewer than the table holds. */
static void skip(struct follower *follower, const char *reason, size_t count)
{
    size_t i = 0;
    while (follower->skipped[i].reason && strcmp(follower->skipped[i].reason, reason) != 0) {
        i++;
    }
    follower->skipped[i].reason = reason;
    follower->skipped[i].count += (int64_t)count;
}

void follow_tally(struct follower *follower, struct stage_batch *batch)
{
    for (size_t i = 0; follower->skipped[i].reason; i++) {
        char name[48];
        if (follower->skipped[i].count) {
            snprintf(name, sizeof name, "skipped:%s", follower->skipped[i].reason);
            stage_tally(batch, name, follower->skipped[i].count);
            follower->skipped[i].count = 0;
        }
    }
}

/* Pages from a list have their needs fetched too. But a job that declines links is one request, and
 * so is each URL that a link checker is given with `follow off`. */
static bool wants_needs(const struct job *job, const struct settings *settings)
{
    return job_follows_links(job, settings->follow) ||
           !(job->flags & JOB_ONLY_PAGES || job->spec.follow == false || settings->check_links);
}

static void tidy(struct link *link, const struct settings *settings)
{
    url_drop_userinfo(&link->url);
    /* A link checker asks for links as they are written. */
    if (settings->strip_params && !settings->check_links && !(link->traits & LINK_IS_NEXT)) {
        url_strip_params(&link->url, str_of(settings->strip_params));
    }
}

/* Makes follower->link the job for `link`, and returns what the seen set would know it by. */
static uint64_t make_job(struct follower *follower, const struct job *job, const struct link *link,
                         const struct settings *settings)
{
    struct job *next = &follower->link;
    const struct job *source =
        link_judge_is_in_hop_scope(&follower->judge, link, settings) ? follower->judge.hop : job;
    bool is_sitemap = link->traits & LINK_IS_SITEMAP;
    next->url = link->url;
    next->root = source->root;
    bool is_next = link->traits & LINK_IS_NEXT;
    next->depth = job->depth + !(is_sitemap || is_next);
    next->flags = (job->flags & (JOB_FOLLOW | JOB_RENDER)) | (is_sitemap ? JOB_SITEMAP : 0) |
                  (link->traits & LINK_IS_BARRED ? JOB_LEAF : 0) |
                  (follower->judge.is_sitemap && !is_sitemap ? JOB_IN_SITEMAP : 0);
    if (is_next && (job->spec.follow == false || job->flags & JOB_ONLY_PAGES)) {
        next->flags |= JOB_ONLY_PAGES;
    }
    identity_pass_on(source, next);
    return identity_fingerprint(next);
}

/* The cache of seen URLs also has the sites that are full, since it is emptied at the same times.
 */
void follower_note_full(struct follower *follower, struct str site)
{
    seen_cache_add(&follower->seen, XXH3_64bits(site.ptr, site.len));
}

static bool is_site_full(struct follower *follower, const struct settings *settings,
                         const struct url *url)
{
    if (settings->max_host_pages == SETTING_NONE) {
        return false;
    }
    struct str site = settings_site(settings, url_host(url));
    return seen_cache_has(&follower->seen, XXH3_64bits(site.ptr, site.len));
}

/* A link that Redis turns away costs far more than one that is put off here, since the store must
 * then be told a second time. So a page offers its own host no more plain links than can fit. Only
 * max-host-pages can turn those away. */
static bool is_past_room(struct follower *follower, struct stage_batch *batch,
                         const struct job *job)
{
    const struct settings *settings = batch->settings;
    const struct job *next = &follower->link;
    if (settings->max_host_pages == SETTING_NONE || settings->max_pages != SETTING_NONE ||
        next->kind || url_query(&next->url).ptr ||
        !str_equal(url_host(&next->url), url_host(&job->url))) {
        return false;
    }
    if (follower->own_links == settings->max_host_pages) {
        stage_report_full(batch, url_host(&job->url));
    }
    return ++follower->own_links > settings->max_host_pages;
}

/* A link that is put off is remembered again if it is found with another reason or depth. */
static uint64_t put_off_key(const struct follower *follower, uint64_t fingerprint,
                            const char *reason)
{
    return XXH3_64bits_withSeed(reason, strlen(reason),
                                fingerprint + (uint64_t)follower->link.depth);
}

static void put_off(struct follower *follower, uint64_t fingerprint, const char *reason)
{
    if (seen_cache_add(&follower->seen, put_off_key(follower, fingerprint, reason))) {
        found_link_add(follower->found, &follower->link, str_of(reason));
    }
}

/* Sets the series of follower->link, and returns whether max-series ends it there. */
static bool advance_series(struct follower *follower, const struct job *job,
                           const struct link *link, const struct page *page, bool is_fruitful)
{
    struct job *next = &follower->link;
    next->after = 0;
    if (link->traits & LINK_IS_NEXT) {
        next->series = page->is_barren ? job->series + 1 : 0;
        next->after = page->values_digest;
        return next->series >= page->settings->max_series;
    }
    next->series = next->kind && follower->study.is_sent
                       ? job->series + 1
                       : scope_advance_series(job, &link->url,
                                              is_fruitful && !(link->traits & LINK_IS_SITEMAP));
    return !(next->flags & JOB_IN_SITEMAP) && scope_ends_series(page->settings, &job->url, next);
}

/* A link that may be put off because of the page that has it may fare better when another page has
 * it, or gives it another kind. So it is cached apart, by its kind. */
static bool note_offer(struct follower *follower, uint64_t fingerprint, bool is_capped)
{
    const char *kind = follower->link.kind;
    if (is_capped || study_doubts(&follower->study, kind)) {
        fingerprint += kind && kind[0] == LINK_KIND_THING ? 2 : 1;
    }
    return seen_cache_add(&follower->seen, fingerprint) || follower->judge.is_sitemap;
}

/* Redis decides on a link that a cap stops, since it knows whether the page was junk. */
static void offer(struct follower *follower, struct stage_batch *batch, const struct job *job,
                  const struct link *link, const struct page *page, bool is_fruitful)
{
    struct job *next = &follower->link;
    uint64_t fingerprint = make_job(follower, job, link, batch->settings);
    next->kind = study_kind_of(&follower->study, link);
    next->flags |= study_may_be_side_page(next->kind, page, job) ? JOB_SIDE_PAGE : 0;
    bool ends_series = advance_series(follower, job, link, page, is_fruitful);
    const char *cap = link->bar ? link->bar : ends_series ? "series" : NULL;
    if (cap && !scope_is_cap(str_of(cap))) {
        put_off(follower, fingerprint, cap);
    } else if (!note_offer(follower, fingerprint, cap != NULL)) {
        skip(follower, "duplicate", 1);
    } else if (!cap && (is_site_full(follower, batch->settings, &link->url) ||
                        is_past_room(follower, batch, job))) {
        skip(follower, "max_host_pages", 1);
        found_link_add(follower->found, next, STR("max_host_pages"));
    } else {
        bool is_studied = follower->study.is_sent && !(link->traits & LINK_IS_NEXT);
        stage_admit_link(batch, next, &(struct admission_link){str_of(cap), is_studied});
        found_link_add(follower->found, next, str_of(cap));
    }
}

/* Links are admitted before the hop, so one to the hop's URL would take its place, or else fetch
 * that page a second time. */
static bool is_known(struct follower *follower, const struct link *link, uint64_t fingerprint)
{
    return (seen_cache_has(&follower->seen, fingerprint) && !follower->judge.is_sitemap) ||
           (link->bar &&
            seen_cache_has(&follower->seen, put_off_key(follower, fingerprint, link->bar))) ||
           (follower->judge.hop &&
            url_fingerprint(&follower->judge.hop->url) == url_fingerprint(&link->url));
}

/* Leaves the links that are to be offered or put off at the front, in order, and returns how many.
 */
static size_t sift(struct follower *follower, const struct job *job, struct links *links,
                   const struct settings *settings, bool *is_fruitful)
{
    size_t kept = 0;
    for (size_t i = 0; i < links->count; i++) {
        struct link link = links->items[i];
        tidy(&link, settings);
        const char *reason = link_judge_refusal(&follower->judge, job, &link, settings);
        link.bar =
            reason ? link_judge_put_off_as(&follower->judge, job, &link, settings, reason) : NULL;
        link.kind_at = 0;
        bool is_new = (!reason || link.bar) &&
                      !is_known(follower, &link, make_job(follower, job, &link, settings));
        if (!is_new || (reason && !scope_is_cap(str_of(link.bar)))) {
            skip(follower, reason ? reason : "duplicate", 1);
        }
        links->items[i] = is_new ? links->items[kept] : link;
        if (is_new) {
            *is_fruitful |= (!reason || strcmp(link.bar, "depth") == 0) &&
                            !scope_same_series(&job->url, &link.url);
            links->items[kept++] = link;
        }
    }
    return kept;
}

/* Leaves only the links that have one of `traits`. */
static void keep_only(struct links *links, unsigned traits)
{
    size_t kept = 0;
    for (size_t i = 0; i < links->count; i++) {
        if (links->items[i].traits & traits) {
            struct link first = links->items[kept];
            links->items[kept++] = links->items[i];
            links->items[i] = first;
        }
    }
    links->count = kept;
    links->dropped = 0;
}

static bool is_too_deep(const struct job *job, const struct settings *settings)
{
    return settings->max_depth != SETTING_NONE && job->depth > settings->max_depth;
}

/* Whether the page, which is no leaf, can have been fetched only because a frame shows it. */
static bool is_only_framed(const struct follower *follower, const struct job *job,
                           const struct settings *settings)
{
    return settings->assets && job->parent && !follower->judge.is_sitemap &&
           !scope_contains(settings, &follower->judge.root, &job->url);
}

/* Drops the links that this job may not lead to. A style sheet's needs are those of its page, so
 * they are fetched even where it is a leaf. A rule's next page is, whatever `follow` says. */
static void keep_allowed(const struct follower *follower, const struct job *job, struct page *page)
{
    if (job->flags & JOB_LEAF) {
        bool is_page = page->body.kind == MEDIA_HTML || !wants_needs(job, page->settings);
        keep_only(&page->links, is_page ? 0 : LINK_IS_EMBEDDED);
    } else if (!job_follows_links(job, page->settings->follow)) {
        unsigned needs = job->parent ? LINK_IS_EMBEDDED : LINK_IS_NEEDED;
        keep_only(&page->links, LINK_IS_NEXT | (wants_needs(job, page->settings) ? needs : 0));
    } else if (is_only_framed(follower, job, page->settings)) {
        keep_only(&page->links, LINK_IS_EMBEDDED);
    } else if (is_too_deep(job, page->settings)) {
        /* Its links are put off like any others, and so are the frames within a frame. */
        for (size_t i = 0; i < page->links.count; i++) {
            page->links.items[i].traits &= ~(unsigned)LINK_IS_FRAMED;
        }
    }
}

static bool may_be_capped(const struct job *job, const struct page *page, size_t count)
{
    bool may =
        job->depth >= page->settings->max_series || job->series + 1 >= page->settings->max_series;
    for (size_t i = 0; i < count && !may; i++) {
        may = scope_is_cap(str_of(page->links.items[i].bar));
    }
    return may;
}

static void follow_links(struct follower *follower, struct stage_batch *batch,
                         struct stage_job *stage_job, struct page *page)
{
    const struct job *job = &stage_job->job;
    if ((!page->links.count && !job->kind) || job->flags & JOB_LOGIN ||
        (job->spec.reply_to && !job_follows_links(job, batch->settings->follow))) {
        return;
    }
    url_parse(&follower->judge.root, str_of(job->root), NULL);
    follower->judge.is_sitemap = stage_job->is_sitemap;
    keep_allowed(follower, job, page);
    if (!page->links.count && (!job->kind || job->flags & JOB_LEAF)) {
        return;
    }
    bool is_fruitful = false;
    if (follower->judge.hop) {
        url_parse(&follower->judge.hop_root, str_of(follower->judge.hop->root), NULL);
    }
    skip(follower, "too_many_links", page->links.dropped);
    job_init(&follower->link);
    follower->link.parent = job->url.text.ptr;
    follower->own_links = 0;
    size_t count = sift(follower, job, &page->links, batch->settings, &is_fruitful);
    study_page(&follower->study, batch, stage_job, page, count, may_be_capped(job, page, count));
    for (size_t i = 0; i < count; i++) {
        offer(follower, batch, job, &page->links.items[i], page, is_fruitful);
    }
    identity_take_back(&follower->link);
}

static struct link *find_link(struct links *links, const struct url *url)
{
    for (size_t i = 0; i < links->count; i++) {
        if (str_equal(url_href(&links->items[i].url), url_href(url))) {
            return &links->items[i];
        }
    }
    return NULL;
}

/* Within its host, a seed's forward has to pass as a link would, but for the scope. It is a hop
 * all the same, because the next page may be the one that leads to another host. */
static const struct url *forward_within_host(struct follower *follower, const struct job *job,
                                             struct page *page)
{
    struct link *link = find_link(&page->links, &page->location);
    if (!link || !job_follows_links(job, page->settings->follow) || job_hops(job) >= JOB_MAX_HOPS) {
        return NULL;
    }
    tidy(link, page->settings);
    url_parse(&follower->judge.root, str_of(job->root), NULL);
    const char *reason = link_judge_refusal(&follower->judge, job, link, page->settings);
    bool is_loop =
        url_fingerprint(&link->url) == url_fingerprint(&job->url) || job_chain_has(job, &link->url);
    return !is_loop && (!reason || strcmp(reason, "scope") == 0) ? &link->url : NULL;
}

static void put_off_hop(struct follower *follower, const struct job *job,
                        const struct stage_job *stage_job, const struct page *page)
{
    struct job hop;
    job_redirect(&hop, job, &page->location, record_get_int(&stage_job->record, RECORD_STATUS));
    if (!job->parent) {
        seed_scope_follow(page->settings, job, &hop);
    } else if (!url_parse(&follower->judge.root, str_of(job->root), NULL) ||
               !scope_contains(page->settings, &follower->judge.root, &hop.url)) {
        hop.flags |= JOB_LEAF;
    }
    found_link_add(follower->found, &hop, STR("exclude"));
    job_clear(&hop);
}

/* Where the page's hop is to go, or NULL if it has none. */
static const struct url *find_target(struct follower *follower, const struct job *job,
                                     struct page *page)
{
    /* Whoever waits for a reply, or for the login, is to get the page that was asked for. */
    bool seed_forwards =
        page->forwards && !job->parent && !job->spec.reply_to && !(job->flags & JOB_LOGIN);
    if (!page->redirects && !seed_forwards) {
        return NULL;
    }
    if (scope_excludes(page->settings, &page->location)) {
        skip(follower, "exclude", page->redirects); /* A forward is counted among the links. */
        return NULL;
    }
    return seed_forwards && scope_same_host(&job->url, &page->location)
               ? forward_within_host(follower, job, page)
               : &page->location;
}

static void place_hop(struct follower *follower, struct stage_batch *batch, const struct job *job,
                      struct job *hop)
{
    const struct settings *settings = batch->settings;
    if (!job->parent) {
        if (seed_scope_follow(settings, job, hop) == SEED_SCOPE_MOVED &&
            job_follows_links(job, settings->follow)) {
            scope_notice_moved(batch, hop);
        }
    } else if (!(job->flags & JOB_SITEMAP)) {
        /* A chain may leave the scope and come back, as through a login service. */
        url_parse(&follower->judge.root, str_of(job->root), NULL);
        bool in_scope = scope_contains(settings, &follower->judge.root, &hop->url);
        hop->flags = in_scope ? hop->flags & ~JOB_LEAF : hop->flags | JOB_LEAF;
    }
}

/* Only the end of a seed's chain shows that it does not come back into the prefix. A chain also
 * ends where `exclude` bars its next hop. */
static void note_end_of_seed(struct follower *follower, struct stage_batch *batch,
                             const struct job *job, const struct page *page)
{
    if (job->chain && job->flags & JOB_LEAF) {
        scope_notice_left(batch, job, &job->url);
    } else if (page->redirects && batch->settings->scope == SCOPE_PREFIX &&
               url_parse(&follower->judge.root, str_of(job->root), NULL) &&
               !scope_contains(batch->settings, &follower->judge.root, &page->location)) {
        scope_notice_left(batch, job, &page->location);
    }
}

bool follow_page(struct follower *follower, struct stage_batch *batch, struct stage_job *stage_job,
                 struct page *page, struct job *hop)
{
    const struct job *job = &stage_job->job;
    const struct url *target = find_target(follower, job, page);
    follower->found = &stage_job->links;
    if (!target && page->redirects) {
        put_off_hop(follower, job, stage_job, page);
    }
    if (target) {
        job_redirect(hop, job, target,
                     page->redirects ? record_get_int(&stage_job->record, RECORD_STATUS)
                                     : SEE_OTHER);
        place_hop(follower, batch, job, hop);
        found_link_add(follower->found, hop, STR_NONE);
    } else if (!job->parent && job_follows_links(job, batch->settings->follow)) {
        note_end_of_seed(follower, batch, job, page);
    }
    follower->judge.hop = target && page->forwards ? hop : NULL;
    follow_links(follower, batch, stage_job, page);
    follower->judge.hop = NULL;
    follower->judge.is_sitemap = false;
    return target != NULL;
}
