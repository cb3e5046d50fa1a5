#include "updater/walks.h"

#include <sys/param.h>

#include "common/core/job/frontier_entry.h"
#include "common/core/policy/scope.h"
#include "common/core/refresh/refresh_state.h"
#include "updater/tallies.h"

enum {
    ROWS_AT_ONCE = 5000
};

struct walk {
    struct round_work *work;
    int64_t count;
    struct buf text;
    struct url url;
};

/* Another identity's row does not show that the crawl has had the page itself. */
static bool on_row(void *context, const struct record *row, int64_t cursor)
{
    struct walk *walk = context;
    struct refresh_state state;
    refresh_state_read(&state, row);
    if ((!row->row || state.repeatable) &&
        url_parse_stored(&walk->url, record_get(row, RECORD_URL))) {
        bool is_missed = state.flags & JOB_MISSED;
        tallies_recall(row, is_missed, &walk->text);
        round_work_recall(walk->work, &walk->url, row, buf_str(&walk->text), is_missed);
    }
    refresh_state_clear(&state);
    walk->work->cursor = cursor;
    return ++walk->count < ROWS_AT_ONCE;
}

bool walks_recall_rows(struct store *store, struct round_work *work, struct error *err)
{
    struct walk walk = {.work = work};
    bool ok = store_read(store, &(struct store_filter){.after = work->cursor, .lean = true}, on_row,
                         &walk, err);
    work->is_complete = walk.count < ROWS_AT_ONCE;
    buf_clear(&walk.text);
    url_clear(&walk.url);
    return ok;
}

/* Gathers in `text` the links whose reason is no longer the right one. Every walk takes the links
 * that are marked as offered, since an earlier walk may have been cut off before Redis had them. */
static void on_link(void *context, const struct found_link *link, int64_t cursor)
{
    struct walk *walk = context;
    struct round_work *work = walk->work;
    struct job job;
    job_init(&job);
    bool is_wanted = !str_starts(work->filter, FOUND_LINK_TRAP) ||
                     str_is(link->reason, FOUND_LINK_OFFERED) ||
                     str_equal(str_head(link->reason, work->filter.len), work->filter);
    if (is_wanted && found_link_read(&job, link)) {
        const char *bar = scope_judge_again(work->settings, &job, str_is(link->reason, "nofollow"));
        const char *reason = bar || !link->reason.len ? bar : FOUND_LINK_OFFERED;
        bool is_junk = scope_is_cap(str_of(bar)) && str_starts(link->reason, FOUND_LINK_TRAP);
        if (reason && !str_is(link->reason, reason) && !is_junk) {
            found_link_add(&walk->text, &job, str_of(reason));
        }
        if (!bar || (scope_is_cap(str_of(bar)) && !is_junk)) {
            round_work_admit(work, &job, ADMIT_STORED,
                             &(struct admission_past){.cap = str_of(bar)});
        }
    }
    job_clear(&job);
    work->cursor = cursor;
    walk->count++;
}

/* The new reasons are written before the links are offered, since Redis may give yet another. */
bool walks_offer_links(struct store *store, const char *key, struct round_work *work,
                       struct error *err)
{
    struct walk walk = {.work = work};
    struct store_link_filter filter = {
        key, str_is(work->filter, "all") ? STORE_ALL_LINKS : STORE_ONCE_PUT_OFF, work->cursor,
        work->most};
    bool ok = store_read_links(store, &filter, on_link, &walk, err) &&
              store_write_with_links(store, NULL, 0,
                                     &(struct store_links){key, buf_str(&walk.text), true}, err);
    work->is_complete = walk.count < work->most;
    buf_clear(&walk.text);
    return ok;
}

static bool on_chunk(void *context, struct str site, struct str lines, int64_t cursor)
{
    struct walk *walk = context;
    struct job job;
    job_init(&job);
    for (; lines.len; walk->count++) {
        if (frontier_entry_read(&job, site, exchange_entry(str_cut(&lines, '\n')))) {
            round_work_admit(walk->work, &job, ADMIT_STORED, &(struct admission_past){0});
        }
        job_clear(&job);
    }
    walk->work->cursor = cursor;
    return walk->count < walk->work->most;
}

bool walks_offer_overflow(struct store *store, const char *key, struct round_work *work,
                          struct error *err)
{
    struct walk walk = {.work = work};
    bool ok =
        store_read_chunks(store, &(struct store_chunk_filter){key, work->began_ms, work->cursor},
                          on_chunk, &walk, err);
    work->is_complete = walk.count == 0;
    return ok;
}
