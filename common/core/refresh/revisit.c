#include "common/core/refresh/revisit.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/core/policy/scope.h"

enum {
    USUAL_MS = 24 * 3600 * 1000,
    SPREAD = 4
};

bool revisit_read(struct revisit *revisit, struct str json, int64_t began_ms, struct error *err)
{
    static const char *const ONLY[] = {"", "read", "cut", "stale", "failed", "missed"};
    json_t *asked = json_loadb(json.ptr, json.len, 0, NULL);
    *revisit = (struct revisit){
        .older_than_ms = json_integer_value(json_object_get(asked, "older_than")),
        .only_due = json_is_true(json_object_get(asked, "due")),
        .in_full = json_is_true(json_object_get(asked, "in_full")),
        .only = REVISIT_MISSED,
        .error = mem_strdup(json_string_value(json_object_get(asked, "error"))),
        .host = mem_strdup(json_string_value(json_object_get(asked, "host"))),
        .began_ms = began_ms,
    };
    struct str only = str_of(json_string_value(json_object_get(asked, "only")));
    while (revisit->only > REVISIT_ALL && !str_is(only, ONLY[revisit->only])) {
        revisit->only--;
    }
    bool ok = settings_patterns_compile(&revisit->include, json_object_get(asked, "include"), err);
    json_decref(asked);
    return ok;
}

void revisit_clear(struct revisit *revisit)
{
    settings_patterns_clear(&revisit->include);
    free(revisit->error);
    free(revisit->host);
}

static int64_t usual_ms(const struct settings *settings)
{
    return settings->every_ms != SETTING_NONE ? settings->every_ms : USUAL_MS;
}

static int64_t least_ms(const struct settings *settings)
{
    return settings->revisit_min_ms != SETTING_NONE ? settings->revisit_min_ms
                                                    : usual_ms(settings) / SPREAD;
}

int64_t revisit_round_interval_ms(const struct settings *settings)
{
    bool is_adaptive = settings->every_ms != SETTING_NONE && settings->revisit == REVISIT_ADAPTIVE;
    return is_adaptive ? MIN(settings->every_ms, least_ms(settings)) : settings->every_ms;
}

/* A page waits for as long as it has stayed the same, so the waits double until it changes. */
int64_t revisit_interval_ms(const struct settings *settings, const struct revisit_history *page)
{
    int64_t most_ms = settings->revisit_max_ms != SETTING_NONE ? settings->revisit_max_ms
                                                               : usual_ms(settings) * SPREAD;
    int64_t steady_ms = page->fetched_ms - page->changed_ms;
    if (page->lastmod_ms) {
        steady_ms = page->lastmod_ms > page->fetched_ms ? 0 : most_ms;
    } else if (page->changed_ms == page->first_seen_ms) {
        steady_ms += usual_ms(settings);
    }
    return MAX(MIN(steady_ms, most_ms), least_ms(settings));
}

static int64_t time_of(const struct record *record, enum record_key key)
{
    struct error ignored;
    int64_t at_ms = 0;
    return units_parse_time(record_get(record, key), &at_ms, &ignored) ? at_ms : 0;
}

static bool is_due(const struct revisit *revisit, const struct settings *settings,
                   const struct record *record, const struct job *job)
{
    struct revisit_history page = {
        time_of(record, RECORD_FIRST_SEEN_AT), time_of(record, RECORD_CHANGED_AT),
        time_of(record, RECORD_FETCHED_AT), record_get_int(record, RECORD_LASTMODS)};
    int64_t wait_ms = revisit_interval_ms(settings, &page);
    /* It was fetched some way into its round. Due before the next one starts, it goes in this. */
    int64_t next_round_ms = revisit->began_ms + least_ms(settings);
    /* A row does not show that the items which it lists have changed. */
    return job->flags & JOB_SITEMAP || record_get(record, RECORD_ERROR).ptr ||
           refresh_state_has_keys(record) || page.fetched_ms + wait_ms < next_round_ms;
}

/* Whether a parser looks into such a body. */
static bool is_document(const struct record *record, const struct job *job)
{
    struct str type = record_get(record, RECORD_CONTENT_TYPE);
    return record_get_int(record, RECORD_STATUS) / 100 == 2 &&
           (!type.ptr || job->flags & JOB_SITEMAP || str_contains_nocase(type, "html") ||
            str_contains_nocase(type, "xml") || str_contains_nocase(type, "json"));
}

static bool is_pdf_to_read(const struct settings *settings, const struct record *record,
                           const struct job *job)
{
    return settings->keep & (RECORD_BIT(RECORD_TEXT) | RECORD_BIT(RECORD_MARKDOWN)) &&
           record_get_int(record, RECORD_STATUS) == 200 &&
           (str_contains_nocase(record_get(record, RECORD_CONTENT_TYPE), "pdf") ||
            str_ends(url_path(&job->url), ".pdf"));
}

/* Whether the present settings would have saved its answer. */
static bool lacks_file(const struct settings *settings, const struct record *record,
                       const struct job *job)
{
    return record_get_int(record, RECORD_STATUS) == 200 && !record_get(record, RECORD_FILE).ptr &&
           (scope_downloads(settings, &job->url) ||
            (settings->assets && str_is(record_get(record, RECORD_TRUNCATED), "true")));
}

/* `trawl reparse` leaves a row without a digest of settings. */
static bool is_stale(const struct settings *settings, const struct record *record,
                     const struct refresh_state *state, const struct job *job)
{
    int64_t of_any_answer = RECORD_BIT(RECORD_HEADERS) | RECORD_BIT(RECORD_BODY) |
                            RECORD_BIT(RECORD_TIMELINE) | RECORD_BIT(RECORD_LINKS);
    bool was_reparsed = !state->settings_digest && record->kept & RECORD_BIT(RECORD_BODY);
    bool may_select_links = settings->rules && strstr(settings->rules, "\"follow\"");
    if (!record_get(record, RECORD_STATUS).ptr ||
        state->settings_digest == settings->settings_digest) {
        return false;
    }
    return settings->keep & ~record->kept & of_any_answer ||
           (is_document(record, job) && (!was_reparsed || may_select_links)) ||
           (is_pdf_to_read(settings, record, job) &&
            (!was_reparsed || str_is(record_get(record, RECORD_TRUNCATED), "true")));
}

static bool is_of_kind(const struct revisit *revisit, const struct settings *settings,
                       const struct record *record, const struct refresh_state *state,
                       const struct job *job)
{
    switch (revisit->only) {
    case REVISIT_READ:
        return is_document(record, job) || record_get(record, RECORD_LOCATION).ptr ||
               lacks_file(settings, record, job);
    case REVISIT_CUT:
        return str_is(record_get(record, RECORD_TRUNCATED), "true");
    case REVISIT_STALE:
        return is_stale(settings, record, state, job);
    case REVISIT_FAILED:
        return str_is(record_get(record, RECORD_OUTCOME), "failed") &&
               (!revisit->error || str_is(record_get(record, RECORD_ERROR), revisit->error)) &&
               (!revisit->host || str_is(url_host(&job->url), revisit->host));
    case REVISIT_MISSED:
        return state->flags & JOB_MISSED;
    default:
        return true;
    }
}

bool revisit_takes(const struct revisit *revisit, const struct settings *settings,
                   const struct record *record, const struct refresh_state *state,
                   const struct job *job)
{
    int64_t fetched_ms = time_of(record, RECORD_FETCHED_AT);
    int64_t good_ms = record_get(record, RECORD_ERROR).ptr ? state->good_ms : fetched_ms;
    if (!is_of_kind(revisit, settings, record, state, job) || fetched_ms > revisit->began_ms ||
        good_ms > revisit->began_ms - revisit->older_than_ms ||
        (revisit->include.count &&
         !settings_patterns_match(&revisit->include, url_href(&job->url))) ||
        (job->parent &&
         (scope_excludes(settings, &job->url) || scope_logs_out(settings, &job->url)))) {
        return false;
    }
    return !revisit->only_due || is_due(revisit, settings, record, job);
}
