#include "updater/round_feeder.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/core/policy/render_mode.h"
#include "common/core/refresh/revisit.h"
#include "updater/hops.h"
#include "updater/items/gone.h"
#include "updater/saved_crawl.h"
#include "updater/tallies.h"
#include "updater/walks.h"

enum {
    MOST_ROWS = 50000,
    MOST_SITES = 5000,
    MOST_BYTES = 8 << 20
};

struct pass {
    struct round_work *work;
    struct store *store;
    struct error *err;
    bool has_failed;
    struct revisit revisit;
    struct survey survey;
    struct buf tallies;
    int64_t rows, taken;
    bool is_full;
};

static struct admission_past past_of(struct pass *pass, const struct record *stored,
                                     const struct refresh_state *refresh_state)
{
    const struct round_work *work = pass->work;
    int64_t round = record_get_int(stored, RECORD_ROUND);
    bool is_counted = work->phase == WALK_PAGES && round == work->number;
    bool is_missed = is_counted && refresh_state->flags & JOB_MISSED;
    if (is_counted) {
        tallies_recall(stored, is_missed, &pass->tallies);
    }
    return (struct admission_past){
        .tallies = is_counted ? buf_str(&pass->tallies) : STR_NONE,
        .was_missed = is_missed,
        .was_good = record_get_int(stored, RECORD_STATUS) / 100 == 2 &&
                    !(refresh_state->flags & JOB_SITEMAP),
        .last_round = work->phase == ROUND_FEEDING && !work->is_listed ? round : 0,
    };
}

/* `stored` and `refresh_state` are NULL for a listed job that has no row yet. */
static void take(struct pass *pass, struct job *job, const struct record *stored,
                 const struct refresh_state *refresh_state)
{
    const struct settings *settings = pass->work->settings;
    pass->taken++;
    if (pass->work->phase == ROUND_SURVEYING) {
        survey_add(&pass->survey, settings, job, stored, refresh_state);
        return;
    }
    if (stored) {
        refresh_state_inform_job(job, stored, refresh_state, settings);
        pass->has_failed =
            pass->has_failed || (!pass->revisit.in_full &&
                                 !hops_inform_job(job, stored, settings, pass->store, pass->err));
    }
    if (pass->revisit.in_full) {
        free(job->etag);
        free(job->modified);
        job->etag = job->modified = NULL;
    }
    if (pass->work->is_listed || pass->revisit.include.count || pass->revisit.older_than_ms) {
        job->flags |= JOB_PARTIAL_ROUND;
    }
    struct admission_past past = {0};
    if (stored) {
        past = past_of(pass, stored, refresh_state);
    }
    round_work_admit(pass->work, job, pass->work->phase == WALK_PAGES ? ADMIT_RETRY : ADMIT_ROUND,
                     &past);
}

static bool on_row(void *context, const struct record *stored, int64_t cursor)
{
    struct pass *pass = context;
    struct round_work *work = pass->work;
    struct refresh_state refresh_state;
    struct job job;
    refresh_state_read(&refresh_state, stored);
    job_init(&job);
    if (refresh_state_make_job(&job, stored, &refresh_state) &&
        revisit_takes(&pass->revisit, work->settings, stored, &refresh_state, &job)) {
        take(pass, &job, stored, &refresh_state);
    }
    job_clear(&job);
    refresh_state_clear(&refresh_state);
    work->cursor = cursor;
    pass->is_full = pass->taken >= work->most || ++pass->rows >= MOST_ROWS ||
                    pass->survey.count >= MOST_SITES || work->steps.bytes.len >= MOST_BYTES;
    return !pass->is_full;
}

static bool walk_store(struct store *store, struct pass *pass, struct error *err)
{
    struct round_work *work = pass->work;
    bool ok = revisit_read(&pass->revisit, work->filter, work->began_ms, err);
    struct store_filter filter = {.after = work->cursor,
                                  .outcome = pass->revisit.only >= REVISIT_FAILED ? "failed" : NULL,
                                  .lean = true};
    ok = ok && store_read(store, &filter, on_row, pass, err);
    work->is_complete = !pass->is_full;
    return ok;
}

struct listing {
    struct job *jobs;
    struct record *rows; /* each holds a job's URL and id, and then its row if it has one */
    bool *found;
};

static bool on_found(void *context, size_t index, const struct record *stored)
{
    struct listing *listing = context;
    if (!listing->found[index]) {
        record_copy(&listing->rows[index], stored);
        listing->found[index] = true;
    }
    return true;
}

/* A round of a list is exactly that list, so links are followed only from a job that asks for it.
 */
static void read_listed(struct job *job, struct str text, const char *crawl_name, int64_t position,
                        const struct settings *settings)
{
    struct buf json = {0};
    struct error ignored;
    job_init(job);
    job_from_push(job, text, crawl_name, position, &ignored);
    render_mode_keep_route(job, text, settings);
    if (job->spec.follow != SPEC_UNSET) {
        return;
    }
    json_t *changes = job->given ? json_pack("{sb}", "follow", false)
                                 : json_pack("{ss sb}", "url", job->url.text.ptr, "follow", false);
    spec_write_changed(str_of(job->given), changes, &json);
    job_clear(job);
    job_from_push(job, buf_str(&json), crawl_name, position, &ignored);
    render_mode_keep_route(job, text, settings);
    job->flags |= JOB_LIST_ROUND;
    buf_clear(&json);
}

static bool walk_list(const struct round_feeder *feeder, struct pass *pass, struct error *err)
{
    struct round_work *work = pass->work;
    size_t count = work->listed_count;
    struct listing listing = {mem_new(count * sizeof(struct job)),
                              mem_new(count * sizeof(struct record)), mem_new(count)};
    for (size_t i = 0; i < count; i++) {
        read_listed(&listing.jobs[i], work->listed[i], feeder->crawl_name,
                    work->began_ms * 1000 + work->cursor++, work->settings);
        stage_job_begin_record(&listing.jobs[i], work->number, &listing.rows[i]);
    }
    bool ok =
        store_find_each(feeder->store, STORE_BY_ID, listing.rows, count, on_found, &listing, err);
    for (size_t i = 0; i < count; i++) {
        struct refresh_state refresh_state;
        refresh_state_read(&refresh_state, &listing.rows[i]);
        if (ok && listing.jobs[i].url.text.len) {
            take(pass, &listing.jobs[i], listing.found[i] ? &listing.rows[i] : NULL,
                 &refresh_state);
        }
        refresh_state_clear(&refresh_state);
        job_clear(&listing.jobs[i]);
        record_clear(&listing.rows[i]);
    }
    work->is_complete = count == 0;
    free(listing.jobs);
    free(listing.rows);
    free(listing.found);
    return ok;
}

static bool walk(const struct round_feeder *feeder, struct round_work *work, struct error *err)
{
    struct pass pass = {.work = work, .store = feeder->store, .err = err};
    bool ok =
        work->is_listed ? walk_list(feeder, &pass, err) : walk_store(feeder->store, &pass, err);
    for (size_t i = 0; i < pass.survey.count; i++) {
        struct forecast_site site = survey_site(&pass.survey, i);
        round_work_count(work, &site);
    }
    survey_clear(&pass.survey);
    buf_clear(&pass.tallies);
    revisit_clear(&pass.revisit);
    return ok && !pass.has_failed;
}

static bool begin(struct store *store, struct round_work *work, struct error *err)
{
    struct store_round last;
    if (!store_last_round(store, &last, err)) {
        return false;
    }
    /* Another updater may have begun this very round. */
    int64_t number =
        last.began_ms == work->began_ms ? last.number : MAX(work->number, last.number + 1);
    round_work_renumber(work, number);
    work->is_complete = true;
    return store_begin_round(store, number, work->began_ms, work->settings->history, err);
}

bool round_feeder_work(void *context, struct round_work *work, struct error *err)
{
    struct round_feeder *feeder = context;
    feeder->store = feeder->store ? feeder->store : store_open(feeder->location, STORE_WRITE, err);
    if (!feeder->store) {
        return false;
    }
    const char *key = settings_store_key(work->settings, feeder->crawl_name);
    switch (work->phase) {
    case ROUND_BEGINNING:
        return begin(feeder->store, work, err);
    case ROUND_CLOSING:
        work->is_complete = true;
        return gone_mark(feeder->store, work->settings, work->number, err) &&
               store_end_round(feeder->store, work->number, err);
    case ROUND_SAVING:
        return saved_crawl_keep(feeder->store, key, work, err);
    case WALK_SEEN:
        return walks_recall_rows(feeder->store, work, err);
    case WALK_LINKS:
        return walks_offer_links(feeder->store, key, work, err);
    case WALK_OVERFLOW:
        return walks_offer_overflow(feeder->store, key, work, err);
    default:
        return walk(feeder, work, err);
    }
}

void round_feeder_clear(struct round_feeder *feeder)
{
    store_close(feeder->store);
}
