#include "updater/updater.h"

#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/core/http/body.h"
#include "common/core/job/identity.h"
#include "common/core/refresh/change.h"
#include "common/queue/control/control.h"
#include "common/queue/stage/stage.h"
#include "common/store/frontier.h"
#include "updater/copies.h"
#include "updater/duplicates.h"
#include "updater/files.h"
#include "updater/hops.h"
#include "updater/items/listings.h"
#include "updater/round_feeder.h"
#include "updater/tallies.h"
#include "updater/warc/warc.h"

enum {
    BATCH_SIZE = 500,
    COMMIT_BYTES = 32 << 20,
    DEFAULT_WARC_BYTES = 1 << 30
};

const struct flag UPDATER_WARC_FLAGS[] = {
    {"warc", 0, "DIR", "also archive every request and response there", true},
    {"warc-size", 0, "SIZE", "size at which a WARC file is closed (1GB)", true},
    {0},
};

struct updater {
    const char *crawl_name;
    struct store *store;
    bool has_other_store; /* than the one that holds the overflow, and has said so */
    struct warc *warc;
    struct body body;
    struct stage_list_entries list_entries;
    struct record wanted[BATCH_SIZE];  /* borrowed from the batch */
    struct record records[BATCH_SIZE]; /* as they are to be stored */
    struct warc_exchange exchanges[BATCH_SIZE];
};

bool updater_options_from_flags(struct updater_options *options, const struct flags *flags,
                                struct error *err)
{
    options->warc_dir = str_of(flags_get(flags, "warc")).len ? flags_get(flags, "warc") : NULL;
    options->warc_bytes = DEFAULT_WARC_BYTES;
    return flags_number(flags, "warc-size", units_parse_size, &options->warc_bytes, err);
}

static bool replies(const struct stage_job *stage_job)
{
    return stage_job->job.spec.reply_to && !stage_job->continued;
}

static bool is_resource(const struct claimed_job *job)
{
    return job->stage_job.job.flags & JOB_RESOURCE;
}

static bool wants_capture(void *context, const struct stage_job *stage_job)
{
    const struct updater *updater = context;
    return !str_is(record_get(&stage_job->record, RECORD_ERROR), "crashed") &&
           (updater->warc || replies(stage_job) ||
            stage_job->record.kept & (RECORD_BIT(RECORD_HEADERS) | RECORD_BIT(RECORD_BODY)));
}

/* A request's body is left out, since it may well be a login. */
static struct warc_exchange exchange_of(const struct claimed_job *job)
{
    const struct record *record = &job->stage_job.record;
    const struct job *asked = &job->stage_job.job;
    struct capture capture = stage_job_capture(&job->stage_job, job->capture);
    return (struct warc_exchange){
        .url = record_get(record, RECORD_URL),
        .fetched_at = record_get(record, RECORD_FETCHED_AT),
        .address = str_of(job->stage_job.address),
        .request_head = capture.request,
        .response_head = capture.head,
        .body = capture.sent_body,
        .dom = capture.dom,
        .truncated = job->stage_job.is_cut,
        .had_request_body = asked->spec.body.len && !(asked->flags & JOB_BECAME_GET),
    };
}

static void finish(struct updater *updater, struct stage_batch *batch, struct claimed_job *job,
                   const struct record *stored)
{
    struct stage_list_entries *list_entries = &updater->list_entries;
    struct record *record = &job->stage_job.record;
    buf_truncate(&list_entries->tallies, 0);
    tallies_write(record, stored, &list_entries->tallies);
    if (str_is(record_get(record, RECORD_OUTCOME), "failed")) {
        stage_job_write_dead(&job->stage_job.job, STR_NONE, record, &list_entries->dead);
    }
    if (batch->settings->results_list) {
        record_write(stored, &list_entries->result);
        copies_write_lines(&job->stage_job.job, stored, &list_entries->result);
    }
    if (replies(&job->stage_job)) {
        for (enum record_key key = RECORD_CHANGE; key <= RECORD_DUPLICATE_OF; key++) {
            record_set(record, key, record_get(stored, key));
        }
        body_keep(&updater->body, &job->stage_job, job->capture, STAGE_JOB_REPLY_KEYS, false);
        record_write(record, &list_entries->reply);
    }
    stage_finish_update(batch, list_entries);
    buf_clear(&list_entries->dead);
    buf_clear(&list_entries->result);
    buf_clear(&list_entries->reply);
    record_clear(record);
}

static void fail_unstored(struct updater *updater, struct stage_batch *batch)
{
    struct stage_job *stage_job = &batch->jobs[0].stage_job;
    char *fetched_at = str_dup(record_get(&stage_job->record, RECORD_FETCHED_AT));
    stage_job_begin_record(&stage_job->job, record_get_int(&stage_job->record, RECORD_ROUND),
                           &stage_job->record);
    record_set_text(&stage_job->record, RECORD_FETCHED_AT, fetched_at);
    stage_job_fail(stage_job, "failed", "crashed", "every updater that took it died");
    finish(updater, batch, &batch->jobs[0], &stage_job->record);
    free(fetched_at);
}

/* The first jobs of a batch, as many as one commit takes. */
struct commit {
    struct updater *updater;
    const struct settings *settings;
    struct claimed_job *jobs;
    size_t count, judged, bytes;
    struct listings listings;
    struct duplicates duplicates;
    struct hops left;
    struct copies dropped; /* those that the stored rows have and the new ones do not */
};

/* Judges a copy of the record. A reply must give the answer as it came, while the stored record may
 * also have content that was carried over from an earlier one. */
static void judge_next(struct commit *commit, const struct record *stored)
{
    struct stage_job judged = commit->jobs[commit->judged].stage_job;
    struct record *record = &commit->updater->records[commit->judged++];
    record_copy(record, &judged.record);
    judged.record = *record;
    change_judge(&judged, stored, str_of(commit->settings->strip_params));
    *record = judged.record;
    duplicates_add(&commit->duplicates, record, stored);
    listings_add(&commit->listings, record, stored,
                 job_bypasses_seen(&judged.job) ? LISTINGS_OUTSIDE_ROUND : LISTINGS_IN_ROUND);
    commit->bytes += record->values.len;
}

static bool on_stored(void *context, size_t index, const struct record *stored)
{
    struct commit *commit = context;
    while (commit->judged < index) {
        judge_next(commit, NULL);
    }
    judge_next(commit, stored);
    copies_note_dropped(&commit->dropped, &commit->jobs[index].stage_job.job, stored,
                        &commit->updater->records[index]);
    hops_note_left(&commit->left, &commit->jobs[index].stage_job.job, stored,
                   &commit->updater->records[index]);
    commit->count = commit->bytes < 2 * COMMIT_BYTES ? commit->count : commit->judged;
    return commit->judged < commit->count;
}

static bool prepare(struct commit *commit, const struct stage_batch *batch, struct error *err)
{
    struct updater *updater = commit->updater;
    for (size_t bytes = 0; commit->count < batch->count && bytes < COMMIT_BYTES &&
                           !is_resource(&batch->jobs[commit->count]);
         commit->count++) {
        struct claimed_job *job = &batch->jobs[commit->count];
        struct record *record = &job->stage_job.record;
        bool is_file = job->stage_job.files != NULL;
        if (is_file &&
            !files_settle(&job->stage_job, exchange_of(job), updater->warc, batch->settings, err)) {
            return false;
        }
        body_keep(&updater->body, &job->stage_job, job->capture, record->kept,
                  identity_may_be_logged_in(&job->stage_job.job, batch->settings));
        updater->wanted[commit->count] = *record;
        updater->exchanges[commit->count] = is_file ? (struct warc_exchange){0} : exchange_of(job);
        bytes += record->values.len + job->stage_job.links.len +
                 (replies(&job->stage_job) ? (size_t)record_get_int(record, RECORD_BYTES) : 0);
    }
    if (!store_find_each(updater->store, STORE_BY_KEY, updater->wanted, commit->count, on_stored,
                         commit, err)) {
        return false;
    }
    while (commit->judged < commit->count) {
        judge_next(commit, NULL);
    }
    return duplicates_name(&commit->duplicates, updater->store, err);
}

static bool write_rows(const struct commit *commit, struct error *err)
{
    struct updater *updater = commit->updater;
    struct buf list = {0};
    size_t bytes = 0;
    for (size_t i = 0; i < commit->count; i++) {
        bytes += commit->jobs[i].stage_job.links.len + 1;
    }
    buf_reserve(&list, bytes);
    for (size_t i = 0; i < commit->count; i++) {
        struct str found = buf_str(&commit->jobs[i].stage_job.links);
        buf_add_text(&list, list.len && found.len ? "," : "");
        buf_add(&list, found);
    }
    struct store_links links = {.crawl = settings_store_key(commit->settings, updater->crawl_name),
                                .list = buf_str(&list)};
    bool ok = store_write_with_links(updater->store, updater->records, commit->count, &links, err);
    buf_clear(&list);
    return ok;
}

static bool write_copies(const struct commit *commit, struct error *err)
{
    struct updater *updater = commit->updater;
    struct copies copies = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < commit->count; i++) {
        ok = copies_add(&copies, &commit->jobs[i].stage_job.job, &updater->records[i],
                        updater->store, err);
    }
    return ok && copies_flush(&copies, updater->store, err);
}

/* What follows from the rows that are replaced is written first, since a replay finds them gone. */
static bool write_all(struct commit *commit, struct error *err)
{
    struct store *store = commit->updater->store;
    return copies_remove(&commit->dropped, store, err) && hops_retire(&commit->left, store, err) &&
           listings_write(&commit->listings, store, err) && write_rows(commit, err) &&
           write_copies(commit, err) && listings_settle(&commit->listings, store, err) &&
           duplicates_settle(&commit->duplicates, store, err);
}

/* A renderer's request gets no row, but an archive has it. */
static bool answer_renderers(struct updater *updater, struct stage_batch *batch, struct error *err)
{
    size_t count = 0;
    for (size_t bytes = 0;
         count < batch->count && is_resource(&batch->jobs[count]) && bytes < COMMIT_BYTES;
         count++) {
        updater->exchanges[count] = exchange_of(&batch->jobs[count]);
        bytes += (size_t)record_get_int(&batch->jobs[count].stage_job.record, RECORD_BYTES);
    }
    if (updater->warc && !warc_write(updater->warc, updater->exchanges, count, err)) {
        return false;
    }
    for (struct claimed_job *job = batch->jobs; job < batch->jobs + count; job++) {
        body_keep_resource(&updater->body, &job->stage_job, job->capture);
        stage_finish_resource(batch);
        record_clear(&job->stage_job.record);
    }
    return true;
}

static bool work(void *context, struct stage_batch *batch, struct error *err)
{
    struct updater *updater = context;
    struct commit commit = {.updater = updater, .settings = batch->settings, .jobs = batch->jobs};
    if (is_resource(batch->jobs)) {
        return answer_renderers(updater, batch, err);
    }
    if (batch->is_fatal) {
        fail_unstored(updater, batch);
        return true;
    }
    /* The store goes first because writing to it twice is harmless. */
    bool ok = prepare(&commit, batch, err) && write_all(&commit, err) &&
              (!updater->warc || warc_write(updater->warc, updater->exchanges, commit.count, err));
    for (size_t i = 0; i < commit.judged; i++) {
        if (ok) {
            finish(updater, batch, &batch->jobs[i], &updater->records[i]);
        }
        record_clear(&updater->records[i]);
    }
    copies_clear(&commit.dropped);
    listings_clear(&commit.listings);
    hops_clear(&commit.left);
    duplicates_clear(&commit.duplicates);
    return ok;
}

static bool make_exchange(void *context, const struct settings *settings, struct exchange *exchange,
                          struct error *err)
{
    struct updater *updater = context;
    bool ok = store_exchange(updater->store, settings_store_key(settings, updater->crawl_name),
                             exchange, err);
    if (ok && exchange->is_other_store && !updater->has_other_store) {
        updater->has_other_store = true;
        log_warn("some of the crawl's jobs wait in another store than %s; only an updater with "
                 "that store can bring them back",
                 store_name(updater->store));
    }
    return ok;
}

/* Redis refuses a new daemon while old ones run. It is asked before the store is opened, because
 * opening migrates the store, and the old updaters could then no longer write to it. */
static bool is_refused(const struct endpoint *endpoint, struct error *err)
{
    struct control control;
    bool refuses = !control_open(&control, endpoint, false, err) && control.loss == CLIENT_REFUSED;
    control_close(&control);
    return refuses;
}

int updater_run(const struct endpoint *endpoint, const struct updater_options *options)
{
    struct error err;
    if (is_refused(endpoint, &err)) {
        return exit_failed(&err);
    }
    struct updater *updater = mem_new(sizeof *updater);
    struct round_feeder feeder = {.location = options->store, .crawl_name = endpoint->name};
    updater->crawl_name = endpoint->name;
    updater->store = store_open(options->store, STORE_WRITE, &err);
    if (updater->store && options->warc_dir) {
        updater->warc = warc_open(options->warc_dir, options->warc_bytes, &err);
    }
    int code = updater->store && (updater->warc || !options->warc_dir)
                   ? stage_run(STAGE_UPDATE, endpoint,
                               (struct stage_hooks){wants_capture, work, updater, BATCH_SIZE,
                                                    make_exchange, round_feeder_work, &feeder})
                   : exit_failed(&err);
    round_feeder_clear(&feeder);
    warc_close(updater->warc);
    store_close(updater->store);
    body_clear(&updater->body);
    buf_clear(&updater->list_entries.tallies);
    free(updater);
    return code;
}
