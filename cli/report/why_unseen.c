#include <inttypes.h>

#include "cli/report/learned.h"
#include "cli/report/put_off.h"
#include "cli/report/why_answer.h"
#include "common/core/base/mem.h"
#include "common/core/http/media.h"
#include "common/core/policy/robots.h"
#include "common/core/policy/scope.h"
#include "common/store/frontier.h"

/* The rules that depend on the page that has the link. */
static const struct {
    const char *tally, *reason;
} SUSPECTS[] = {
    {"skipped:depth", "deeper than max-depth"},
    {"skipped:series", "in a series, such as a calendar's, longer than max-series"},
    {"skipped:trap", "of a kind that has yielded nothing new"},
    {"skipped:nofollow", "marked nofollow"},
    {"skipped:selector", "outside the parts of their page that are followed"},
    {"skipped:too_many_links", "on a page with too many"},
};

bool why_robots_forbid(struct why_answer *answer, const struct why_reply_url *found)
{
    const struct settings *own = settings_for_url(answer->settings, &answer->url);
    struct str text = found->robots_text;
    if (!text.ptr || own->robots != ROBOTS_OBEY) {
        return false;
    }
    struct robots *robots = robots_parse(text, str_of(own->agent));
    struct robots_verdict verdict = robots_check(robots, url_target(&answer->url));
    if (!verdict.allowed) {
        why_answer_say(answer, "It is forbidden by robots.txt line %d: %.*s", verdict.line,
                       STR_ARG(verdict.rule));
        why_answer_say_robots_cure(answer);
    }
    robots_free(robots);
    return !verdict.allowed;
}

static bool is_out_of_scope(struct why_answer *answer)
{
    static const char *const SCOPES[] = {
        [SCOPE_HOST] = "host", [SCOPE_DOMAIN] = "domain", [SCOPE_PREFIX] = "prefix"};
    size_t count = json_array_size(answer->roots);
    const char *example = NULL;
    struct url root = {0};
    bool is_out = !answer->settings->check_links; /* which asks for links out of scope too */
    for (size_t i = 0; is_out && i < count; i++) {
        const char *text = json_string_value(json_array_get(answer->roots, i));
        if (url_parse(&root, str_of(text), NULL)) {
            is_out = !scope_contains(answer->settings, &root, &answer->url);
            example =
                !example || str_equal(url_host(&root), url_host(&answer->url)) ? text : example;
        }
    }
    url_clear(&root);
    if (is_out && example) {
        why_answer_say(
            answer, "It is out of scope: scope is %s, and it lies outside that of %s, such as %s",
            SCOPES[answer->settings->scope],
            count < WHY_REPLY_MOST_ROOTS ? "every seed"
                                         : "the first seeds (no more are remembered)",
            example);
    }
    return is_out && example && count < WHY_REPLY_MOST_ROOTS;
}

static bool has_reached(int64_t count, int64_t limit)
{
    return limit != SETTING_NONE && count >= limit;
}

/* In the order in which a parser and then Redis apply them. */
static const char *find_rule(const struct why_answer *answer, const struct why_reply_url *found)
{
    const struct settings *settings = answer->settings;
    const struct url *url = &answer->url;
    const char *filter = scope_filter(settings, url);
    if (filter && !(settings->check_links && strcmp(filter, "include") == 0)) {
        return filter;
    }
    if (!settings->assets && !settings->check_links && media_is_obvious_download(url_path(url))) {
        return "download";
    }
    if (has_reached(found->pages, settings->max_pages)) {
        return "max_pages";
    }
    if (has_reached(found->site_pages, settings->max_host_pages)) {
        return "max_host_pages";
    }
    return url_query(url).ptr && has_reached(found->query_variants, settings->max_query_variants)
               ? "query_variants"
               : NULL;
}

static bool on_referrer(void *context, struct str page_url)
{
    *(char **)context = str_dup(page_url);
    return false;
}

/* The store knows who links to a URL only where `keep` has links. */
static bool ask_referrer(struct why_answer *answer, struct error *err)
{
    int64_t max_depth = answer->settings->max_depth;
    struct record row = {0};
    char *page = NULL;
    bool has_row = false;
    bool ok = store_referrers(answer->store, url_href(&answer->url), on_referrer, &page, err) &&
              (!page || store_find(answer->store, str_of(page), &row, &has_row, err));
    if (has_row) {
        int64_t depth = record_get_int(&row, RECORD_DEPTH);
        bool is_too_deep = max_depth != SETTING_NONE && depth >= max_depth;
        why_answer_say(answer, "%s links to it, at depth %" PRId64 "%s.", page, depth,
                       is_too_deep ? ", where max-depth ends the crawl" : "");
        answer->rule = !answer->rule && is_too_deep ? "depth" : answer->rule;
    }
    record_clear(&row);
    free(page);
    return ok;
}

static void say_suspects(struct why_answer *answer, const struct why_reply_url *found)
{
    why_answer_say(answer,
                   "Nothing in the URL itself would turn it away, so perhaps no page that was "
                   "fetched links to it; trawl push adds it.");
    if (!answer->settings->follow) {
        why_answer_say(answer, "follow is off, so only jobs that ask for it have links followed.");
    }
    for (size_t i = 0; i < COUNT_OF(SUSPECTS); i++) {
        int64_t count = why_reply_tally(found, SUSPECTS[i].tally);
        if (count) {
            why_answer_say(answer, "It may be among the links not taken for being %s: %" PRId64 ".",
                           SUSPECTS[i].reason, count);
        }
    }
}

static void say_lesson(struct why_answer *answer, struct str reason)
{
    struct buf text = {0};
    learned_add_lesson(&text, reason);
    buf_add_text(&text, ". The evidence: ");
    learned_add_evidence(&text, reason);
    why_answer_say(answer, "The crawl has learned this of %s", buf_text(&text));
    buf_clear(&text);
}

static void on_link(void *context, const struct found_link *link, int64_t cursor)
{
    struct why_answer *answer = context;
    const struct put_off_reason *reason =
        put_off_find(str_head(link->reason, str_find(link->reason, ' ')));
    (void)cursor;
    if (link->parent.ptr) {
        why_answer_say(answer, "It was found on %.*s, at depth %" PRId64 ".", STR_ARG(link->parent),
                       link->depth);
    }
    if (reason) {
        answer->rule = reason->word;
        why_answer_say(answer, "It is put off, because %s; to have it fetched, %s.",
                       reason->because, reason->cure);
    } else {
        why_answer_say(answer, "The store remembers it, for an updater to queue.");
    }
    if (str_starts(link->reason, FOUND_LINK_TRAP)) {
        say_lesson(answer, link->reason);
    }
    answer->verdict = reason ? "unseen" : "waiting";
}

bool why_unseen(struct why_answer *answer, const struct why_reply_url *found, struct error *err)
{
    if (answer->store &&
        !store_find_link(answer->store, url_href(&answer->url), on_link, answer, err)) {
        return false;
    }
    if (answer->verdict) {
        why_robots_forbid(answer, found);
        return true;
    }
    answer->verdict = "unseen";
    answer->is_unknown = true;
    why_answer_say(answer, "The crawl has never seen it%s.",
                   answer->settings->seen_for_ms == SETTING_NONE ? "" : ", or not within seen-for");
    bool is_out = is_out_of_scope(answer);
    answer->rule = is_out ? "scope" : find_rule(answer, found);
    if (answer->rule && !is_out) {
        const struct put_off_reason *reason = put_off_find(str_of(answer->rule));
        why_answer_say(answer, "A link to it is not taken, because %s; to have it fetched, %s.",
                       reason->because, reason->cure);
    }
    if (answer->store && !ask_referrer(answer, err)) {
        return false;
    }
    if (why_robots_forbid(answer, found) && !answer->rule) {
        answer->rule = "robots";
    }
    if (!answer->rule) {
        say_suspects(answer, found);
    }
    return true;
}
