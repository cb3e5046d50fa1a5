#include <inttypes.h>

#include "cli/report/why_answer.h"
#include "common/core/base/units.h"
#include "common/queue/fleet/event_log.h"
#include "common/store/results.h"

static const char *source_of(const struct settings *settings, struct str site, const char *name)
{
    const json_t *document = settings->document;
    if (json_object_get(json_object_getn(document, site.ptr, site.len), name)) {
        return "this host's own setting";
    }
    return json_object_get(json_object_get(document, "*"), name) ||
                   json_object_get(json_object_get(document, ""), name)
               ? "the crawl's setting"
               : "the default";
}

static void say_pace(struct why_answer *answer, const struct site_status *site)
{
    const struct settings *settings = answer->settings;
    why_answer_say(
        answer, "It has %" PRId64 " of its %" PRId64 " slots in use; host-connections is %s.",
        site->fetching, site->connections, source_of(settings, site->name, "host-connections"));
    if (site->crawl_delay_ms > site->delay_ms) {
        why_answer_say(answer, "The delay in force is %s, from the Crawl-delay of its robots.txt.",
                       units_duration(site->crawl_delay_ms).text);
    } else if (site->delay_ms || !site->interval_us) {
        why_answer_say(answer, "The delay in force is %s, which is %s.",
                       units_duration(site->delay_ms).text,
                       source_of(settings, site->name, "delay"));
    }
    if (site->interval_us) {
        why_answer_say(answer, "Its rate is %.3g a second, which is %s.",
                       1e6 / (double)site->interval_us, source_of(settings, site->name, "rate"));
    }
    if (site->response_us) {
        why_answer_say(answer, "It answers in about %s.",
                       units_duration((site->response_us + 999) / 1000).text);
    }
}

static void say_address(struct why_answer *answer, const struct site_status *site)
{
    if (!site->address_pace.connections && site->address_pace.interval_ms <= 0) {
        return;
    }
    if (site->is_behind_proxy && !site->address.ptr) {
        why_answer_say(answer, "A proxy resolves its name, so its address is unknown, and "
                               "ip-connections and ip-rate do not apply to it.");
    } else if (site->line > 1) {
        why_answer_say(answer,
                       "It is one of %" PRId64 " hosts that take turns at the address %.*s.",
                       site->line, STR_ARG(site->address));
    }
}

static void say_queue(struct why_answer *answer, const struct site_status *site)
{
    if (site->waiting == 0) {
        why_answer_say(answer, "Its queue is empty.");
    } else if (site->ready_ms > site->now_ms) {
        why_answer_say(answer, "Its queue holds %" PRId64 ", and it is next due in %s, at %s.",
                       site->waiting, units_duration(site->ready_ms - site->now_ms).text,
                       units_time(site->ready_ms).text);
    } else {
        why_answer_say(answer, "Its queue holds %" PRId64 ", and it is %s.", site->waiting,
                       site->ready_ms && !site->is_crawl_paused ? "due now"
                                                                : "next due when its hold ends");
    }
}

static void say_gaps(struct why_answer *answer, const struct why_reply_site *found)
{
    const struct site_status *site = &found->site;
    if (site->overflow > 0) {
        why_answer_say(answer, "The store holds %" PRId64 " of those jobs.", site->overflow);
    }
    if (site->outage.ptr) {
        why_answer_say(answer, "It has been %s since %s, and is next tried at %s.",
                       site->is_walled ? "behind a wall" : "down",
                       units_time(site->down_since_ms).text, units_time(site->next_probe_ms).text);
    }
    if (found->missing_pages) {
        why_answer_say(answer,
                       "This round lacks %" PRId64 " of its pages (%.*s); trawl retry --host %.*s "
                       "asks for them again.",
                       found->missing_pages, STR_ARG(found->missing_detail),
                       STR_ARG(url_host(&answer->url)));
    }
}

static void say_origin(struct why_answer *answer, struct str site,
                       const struct why_reply_origin *origin)
{
    struct buf name = {0};
    event_log_describe_origin(site, origin->name, &name);
    if (origin->failure.ptr) {
        why_answer_say(answer, "The robots.txt of %s could not be fetched (%.*s); %s.", name.ptr,
                       STR_ARG(origin->failure),
                       origin->is_asking ? "it is being tried again" : "the origin counts as down");
    } else if (origin->is_asking) {
        why_answer_say(answer, "The robots.txt of %s is being asked for.", name.ptr);
    } else if (origin->expires_ms) {
        why_answer_say(answer, "%s has %s robots.txt, and is asked again after %s.", name.ptr,
                       origin->has_robots_txt ? "a" : "no", units_time(origin->expires_ms).text);
    }
    buf_clear(&name);
}

static bool has_seed(const struct why_answer *answer)
{
    struct url root = {0};
    bool found = false;
    for (size_t i = 0; !found && i < json_array_size(answer->roots); i++) {
        found =
            url_parse(&root, str_of(json_string_value(json_array_get(answer->roots, i))), NULL) &&
            str_equal(url_host(&root), url_host(&answer->url));
    }
    url_clear(&root);
    return found;
}

/* Redis forgets an idle host after a day, and the store does not. */
static bool find_trace(const struct why_answer *answer, const struct why_reply_site *found,
                       bool *is_known, struct error *err)
{
    *is_known = site_status_is_known(&found->site) || found->origin_count || found->missing_pages ||
                has_seed(answer);
    return *is_known || !answer->store ||
           results_has_host(answer->store, url_host(&answer->url), is_known, err);
}

static void say_unseen(struct why_answer *answer, const struct site_status *site)
{
    answer->verdict = "unseen";
    why_answer_say(answer, "The crawl has never seen it%s; trawl push adds a URL of it.",
                   answer->store ? "" : ", or not in the last day");
    say_pace(answer, site);
    say_address(answer, site);
}

static void describe(struct why_answer *answer, struct why_reply_site *found)
{
    struct site_status *site = &found->site;
    bool obeys = settings_for_key(answer->settings, site->name)->robots == ROBOTS_OBEY;
    if (!str_equal(site->name, url_host(&answer->url))) {
        why_answer_say(answer, "It shares its slots and delay with all of %.*s.",
                       STR_ARG(site->name));
    }
    answer->verdict = why_answer_say_limit(answer, site) ? "held"
                      : site->waiting || site->fetching  ? "active"
                                                         : "idle";
    /* Redis forgets an idle site, and with it the Crawl-delay that its origins still have. */
    for (size_t i = 0; obeys && !site->crawl_delay_ms && i < found->origin_count; i++) {
        site->crawl_delay_ms = found->origins[i].crawl_delay_ms;
    }
    say_queue(answer, site);
    say_gaps(answer, found);
    say_pace(answer, site);
    say_address(answer, site);
    if (!obeys) {
        why_answer_say(answer, "Its robots.txt is ignored, as the robots setting says.");
    } else if (found->origin_count == 0) {
        why_answer_say(answer, "Its robots.txt has not been asked for in the last day.");
    }
    for (size_t i = 0; obeys && i < found->origin_count; i++) {
        say_origin(answer, site->name, &found->origins[i]);
    }
}

bool why_host(struct why_answer *answer, struct error *err)
{
    struct why_reply_site found;
    if (!why_reply_read_site(&found, answer->control, answer->settings, &answer->url, answer->roots,
                             err)) {
        return false;
    }
    if (!found.has_crawl) {
        answer->verdict = "unseen";
        why_answer_say(answer, "This crawl has not begun.");
        return true;
    }
    bool is_known;
    if (!find_trace(answer, &found, &is_known, err)) {
        return false;
    }
    if (is_known) {
        describe(answer, &found);
    } else {
        say_unseen(answer, &found.site);
    }
    return true;
}
