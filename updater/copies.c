#include "updater/copies.h"

#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/refresh/refresh_state.h"

enum {
    MOST_BYTES = 32 << 20
};

static struct str value_of(struct str tags, const char *key)
{
    struct str value = json_text_get(tags, key);
    return str_is(value, "null") ? STR_NONE : value;
}

/* A copy without an id is known by its place, so that a later table with other cells replaces it.
 * The places of a redirected job are counted apart from those of its target's own. */
static uint64_t first_place(const struct job *job)
{
    struct url first = {0};
    job_first_url(job, &first);
    uint64_t place = job->chain ? url_fingerprint(&first) : 1;
    url_clear(&first);
    return place;
}

static int64_t row_of(struct str tags, uint64_t place)
{
    struct str id = value_of(tags, "id");
    return (int64_t)(XXH3_64bits_withSeed(id.ptr, id.len, id.ptr ? 0 : place) >> 1 | 1);
}

static struct record *add_record(struct copies *copies)
{
    copies->records =
        mem_grow(copies->records, &copies->capacity, copies->count, sizeof *copies->records);
    copies->records[copies->count] = (struct record){0};
    return &copies->records[copies->count++];
}

static void make_copy(struct record *copy, const struct record *record, struct str tags,
                      uint64_t place)
{
    record_copy(copy, record);
    copy->row = row_of(tags, place);
    record_set(copy, RECORD_ID, value_of(tags, "id"));
    record_set(copy, RECORD_META, value_of(tags, "meta"));
    /* A round repeats only the job's own row, which brings the copies along. */
    record_set(copy, RECORD_REFRESH_STATE, STR_NONE);
    record_set(copy, RECORD_LASTMODS, STR_NONE);
}

bool copies_add(struct copies *copies, const struct job *job, const struct record *record,
                struct store *store, struct error *err)
{
    bool ok = true;
    uint64_t place = job->spec.also.ptr ? first_place(job) : 0;
    for (struct str rest = job->spec.also, tags; ok && json_text_element(&rest, &tags);) {
        struct record *copy = add_record(copies);
        make_copy(copy, record, tags, place++);
        copies->bytes += copy->values.len;
        ok = copies->bytes < MOST_BYTES || copies_flush(copies, store, err);
    }
    return ok;
}

bool copies_flush(struct copies *copies, struct store *store, struct error *err)
{
    bool ok = store_write(store, copies->records, copies->count, err);
    copies_clear(copies);
    return ok;
}

static size_t count_copies(const struct record *record)
{
    struct refresh_state state;
    size_t count = 0;
    refresh_state_read(&state, record);
    for (struct str rest = str_of(state.also), tags; json_text_element(&rest, &tags);) {
        count++;
    }
    refresh_state_clear(&state);
    return count;
}

/* Only copies without an id are dropped. One with an id is a job's own row, and stays as those do.
 */
void copies_note_dropped(struct copies *copies, const struct job *job, const struct record *stored,
                         const struct record *record)
{
    struct str state = record_get(stored, RECORD_REFRESH_STATE);
    if (!state.ptr || !strstr(state.ptr, "\"also\"")) {
        return;
    }
    uint64_t first = first_place(job);
    for (size_t i = count_copies(record), had = count_copies(stored); i < had; i++) {
        struct record *copy = add_record(copies);
        record_set(copy, RECORD_URL, record_get(stored, RECORD_URL));
        copy->row = row_of(STR("{}"), first + i);
    }
}

bool copies_remove(const struct copies *copies, struct store *store, struct error *err)
{
    return copies->count == 0 || store_remove(store, copies->records, copies->count, err);
}

void copies_clear(struct copies *copies)
{
    for (size_t i = 0; i < copies->count; i++) {
        record_clear(&copies->records[i]);
    }
    free(copies->records);
    *copies = (struct copies){0};
}

void copies_write_lines(const struct job *job, const struct record *record, struct buf *out)
{
    struct record copy = {0};
    for (struct str rest = job->spec.also, tags; json_text_element(&rest, &tags);) {
        make_copy(&copy, record, tags, 0);
        copy.present &= out->len < MOST_BYTES ? ~INT64_C(0) : RECORD_BIT(RECORD_FIRST_EXTRA) - 1;
        buf_add_char(out, '\n');
        record_write(&copy, out);
    }
    record_clear(&copy);
}
