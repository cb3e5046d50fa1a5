#include <inttypes.h>

#include "cli/report/why_answer.h"
#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"

enum {
    MOST_PARENTS = 50
};

static const struct {
    const char *place, *verdict, *sentence;
} PLACES[] = {
    {"inbox", "waiting", "It has been pushed, and waits in the inbox for a fetcher to admit it."},
    {"waiting", "waiting", "It is waiting in its host's queue."},
    {"later", "waiting", "It is waiting for a retry, or for its not_before."},
    {"parked", "waiting",
     "It is set aside, with all its attempts, until its origin answers well again."},
    {"held", "waiting",
     "Its last attempt failed. That is held back until it is clear whether the page or its origin "
     "is at fault."},
    {"suspected", "waiting",
     "Its answer may be a wall's, and is held back until other pages show whether it is."},
    {"fetching", "fetching", "It is in flight."},
    {"parsing", "parsing", "It has been fetched, and is with the parsers."},
    {"rendering", "rendering", "It has been fetched, and is with the renderers."},
    {"updating", "updating", "It has been fetched and parsed, and is on its way to the store."},
};

static void say_wait(struct why_answer *answer, const struct why_reply_url *found)
{
    if (found->position) {
        why_answer_say(answer, "It is number %" PRId64 " in line.", found->position);
    } else if (found->due_ms) {
        why_answer_say(answer, "It is due at %s.", units_time(found->due_ms).text);
    }
    why_answer_say_limit(answer, &found->site);
    why_robots_forbid(answer, found);
}

static void say_place(struct why_answer *answer, const struct why_reply_url *found)
{
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        if (str_is(found->place, PLACES[i].place)) {
            answer->verdict = PLACES[i].verdict;
            why_answer_say(answer, "%s", PLACES[i].sentence);
        }
    }
    if (found->process.ptr) {
        why_answer_say(answer, "The fetcher %.*s has it.", STR_ARG(found->process));
    }
    if (str_is(found->place, "rendering") && !found->has_renderer) {
        why_answer_say(answer, "No renderer is running: start trawl-renderer.");
    }
    if (str_is(str_of(answer->verdict), "waiting")) {
        say_wait(answer, found);
    }
}

static void say_cure(struct why_answer *answer, struct str error)
{
    if (str_is(error, "robots")) {
        why_answer_say_robots_cure(answer);
    } else if (str_is(error, "blocked")) {
        why_answer_say(answer,
                       "Its site has put up a wall. If that answer is the site's real state, run "
                       "trawl accept %.*s",
                       STR_ARG(settings_site(answer->settings, url_host(&answer->url))));
    }
}

static void say_result(struct why_answer *answer, const struct record *row)
{
    struct str at = record_get(row, RECORD_FETCHED_AT);
    struct str title = record_get(row, RECORD_TITLE);
    struct str location = record_get(row, RECORD_LOCATION);
    if (record_get(row, RECORD_ERROR).ptr) {
        why_answer_say(answer, "It %s at %.*s (%s): %.*s",
                       str_is(record_get(row, RECORD_OUTCOME), "refused") ? "was refused"
                                                                          : "failed",
                       STR_ARG(at), record_get(row, RECORD_ERROR).ptr,
                       STR_ARG(record_get(row, RECORD_ERROR_DETAIL)));
        say_cure(answer, record_get(row, RECORD_ERROR));
        return;
    }
    why_answer_say(
        answer, "It was fetched at %.*s in round %" PRId64 ", and stored: status %.*s, %s.",
        STR_ARG(at), record_get_int(row, RECORD_ROUND), STR_ARG(record_get(row, RECORD_STATUS)),
        units_size(record_get_int(row, RECORD_BYTES)).text);
    if (title.len) {
        why_answer_say(answer, "Its title is \"%.*s\".", STR_ARG(str_head(title, 300)));
    }
    if (record_get(row, RECORD_RENDERED).ptr) {
        why_answer_say(answer, "A browser has run its scripts.");
    }
    if (record_get(row, RECORD_FILE).ptr) {
        why_answer_say(answer, "It is saved in the folder of --files, as %s",
                       record_get(row, RECORD_FILE).ptr);
    }
    if (record_get(row, RECORD_DUPLICATE_OF).ptr) {
        why_answer_say(answer, "It is a duplicate of %s", record_get(row, RECORD_DUPLICATE_OF).ptr);
    }
    if (location.len) {
        why_answer_say(answer, "It redirects to %.*s", STR_ARG(location));
    }
}

/* Leaves `row` at the last parent that it read. */
static bool say_parents(struct why_answer *answer, struct record *row, struct error *err)
{
    bool ok = true;
    bool has_row = true;
    int count = 0;
    for (; ok && has_row && record_get(row, RECORD_PARENT).ptr && count < MOST_PARENTS; count++) {
        char *parent = str_dup(record_get(row, RECORD_PARENT));
        ok = store_find(answer->store, str_of(parent), row, &has_row, err);
        why_answer_say(answer, "%s was found on %s%s", count ? "That" : "It", parent,
                       !has_row                             ? " (which has no record)"
                       : record_get(row, RECORD_PARENT).ptr ? ""
                                                            : " (a seed)");
        free(parent);
    }
    if (count == 0) {
        why_answer_say(answer, "It is a seed, or a seed redirects to it.");
    } else if (has_row && record_get(row, RECORD_PARENT).ptr) {
        why_answer_say(answer, "The chain goes on; ask about that page for more.");
    }
    return ok;
}

static void say_dead(struct why_answer *answer, struct str dead, bool has_row)
{
    char *cause = json_text_dup(json_text_get(dead, "error"));
    char *detail = json_text_dup(json_text_get(dead, "error_detail"));
    why_answer_say(answer, "It is in the dead list (%.*s: %.*s); trawl retry tries it again.",
                   STR_ARG(str_of(cause)), STR_ARG(str_of(detail)));
    if (!has_row) {
        say_cure(answer, str_of(cause));
    }
    free(cause);
    free(detail);
}

/* The seen set has it, but no search has met it. */
static void say_seen(struct why_answer *answer, const struct why_reply_url *found)
{
    bool may_wait = found->may_be_waiting;
    if (may_wait) {
        answer->verdict = answer->store ? "waiting" : "seen";
        why_answer_say(answer,
                       "It has been admitted, and %s further back in a queue than is searched.",
                       answer->store ? "has no record yet, so it waits" : "is done or waits");
        say_wait(answer, found);
    } else if (!answer->store && why_robots_forbid(answer, found)) {
        answer->verdict = "refused";
    } else {
        answer->verdict = "done";
        why_answer_say(answer, "It has been admitted, and is done.");
    }
    if (!answer->store) {
        why_answer_say(answer, "Its result and its parents are in the store, which --store names.");
    } else if (!may_wait) {
        why_answer_say(answer,
                       "%s has no record under this spelling of it without an id; trawl "
                       "export --host shows all of its host's.",
                       store_name(answer->store));
    }
}

static const char *verdict_of(const struct record *row)
{
    struct str outcome = record_get(row, RECORD_OUTCOME);
    return str_is(outcome, "refused") ? "refused" : str_is(outcome, "failed") ? "dead" : "stored";
}

/* `row` is NULL if the store has none. */
static bool explain(struct why_answer *answer, const struct why_reply_url *found,
                    struct record *row, struct error *err)
{
    struct str dead = found->dead;
    say_place(answer, found);
    if (row) {
        say_result(answer, row);
        answer->verdict = answer->verdict ? answer->verdict : verdict_of(row);
    }
    if (dead.ptr && (!answer->verdict || strcmp(answer->verdict, "dead") == 0)) {
        answer->verdict = "dead";
        say_dead(answer, dead, row != NULL);
    }
    if (!answer->verdict && found->is_seen) {
        say_seen(answer, found);
    }
    return row ? say_parents(answer, row, err) : true;
}

static bool trace(struct why_answer *answer, struct why_reply_url *found, struct error *err)
{
    struct record row = {0};
    bool has_row = false;
    bool ok = why_reply_read_url(found, answer->control, answer->settings, &answer->url, err) &&
              (!answer->store ||
               store_find(answer->store, url_href(&answer->url), &row, &has_row, err)) &&
              explain(answer, found, has_row ? &row : NULL, err);
    record_clear(&row);
    return ok;
}

/* Makes the URL what a link to it would become, and says whether that is another. */
static bool strip(struct why_answer *answer)
{
    const struct settings *settings = answer->settings;
    size_t len = url_href(&answer->url).len;
    if (settings->strip_params && !settings->check_links) {
        url_strip_params(&answer->url, str_of(settings->strip_params));
    }
    return url_href(&answer->url).len != len;
}

bool why_url(struct why_answer *answer, struct error *err)
{
    struct why_reply_url found;
    bool ok = trace(answer, &found, err);
    if (ok && !answer->verdict && strip(answer)) {
        why_answer_say(answer, "strip-params makes a link to it %s", answer->url.text.ptr);
        ok = trace(answer, &found, err);
    }
    return ok && (answer->verdict || why_unseen(answer, &found, err));
}
