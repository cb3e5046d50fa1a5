#include "cli/local/reparsing.h"

#include "common/core/base/mem.h"
#include "parser/page/reparse.h"
#include "updater/items/listings.h"

enum {
    BATCH_SIZE = 200,
    BATCH_BYTES = 32 << 20
};

struct reparsing {
    struct pipeline pipeline;
    struct store *store;
    struct record batch[BATCH_SIZE];
    size_t count, bytes;
    struct listings listings;
    struct reparsing_counts counts;
    bool ok;
    struct error *err;
};

static bool flush(struct reparsing *work)
{
    work->ok = listings_write(&work->listings, work->store, work->err) &&
               store_write(work->store, work->batch, work->count, work->err) &&
               listings_settle(&work->listings, work->store, work->err);
    listings_clear(&work->listings);
    work->count = work->bytes = 0;
    return work->ok;
}

static bool on_record(void *context, const struct record *stored, int64_t cursor)
{
    struct reparsing *work = context;
    (void)cursor;
    if (!reparse_has_body(stored)) {
        return true;
    }
    struct record *record = &work->batch[work->count++];
    reparse_row(&work->pipeline, stored, record);
    listings_add(&work->listings, record, stored, LISTINGS_REPARSED);
    bool has_failed = record_get(record, RECORD_ERROR).ptr;
    work->counts.pages++;
    work->counts.failed += has_failed;
    work->counts.mended += !has_failed && record_get(stored, RECORD_ERROR).ptr;
    work->bytes += record->values.len;
    return (work->count < BATCH_SIZE && work->bytes < BATCH_BYTES) || flush(work);
}

bool reparsing_run(struct store *store, struct settings *settings, struct reparsing_counts *counts,
                   struct error *err)
{
    struct reparsing *work = mem_new(sizeof *work);
    work->store = store;
    work->err = err;
    work->ok = true;
    bool ok = pipeline_configure(&work->pipeline, settings, err) &&
              store_read(store, &(struct store_filter){.status = "2xx"}, on_record, work, err) &&
              work->ok && flush(work);
    *counts = work->counts;
    for (size_t i = 0; i < BATCH_SIZE; i++) {
        record_clear(&work->batch[i]);
    }
    listings_clear(&work->listings);
    pipeline_clear(&work->pipeline);
    free(work);
    return ok;
}
