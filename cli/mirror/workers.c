#include "cli/mirror/workers.h"

#include <sys/param.h>
#include <uv.h>

#include "cli/mirror/copier.h"
#include "common/core/base/mem.h"

enum {
    MOST_WORKERS = 8,
    FILE_BYTES = 16 * 1024, /* making a file costs about as much as copying this many */
    LEAST_BYTES = 1 << 20,  /* that are worth a thread and a connection to the store */
};

/* It takes the rows after the cursor `after`, up to and with `last`. */
struct worker {
    struct copier copier;
    int64_t after, last;
    struct url url;
    uv_thread_t thread;
    bool has_thread, is_ok;
    struct error err;
};

static bool on_row(void *context, const struct record *row, int64_t cursor)
{
    struct worker *worker = context;
    const struct catalog_entry *entry =
        cursor <= worker->last && url_parse_stored(&worker->url, record_get(row, RECORD_URL))
            ? catalog_find(worker->copier.catalog, url_fingerprint(&worker->url))
            : NULL;
    if (entry && entry->state == CATALOG_GOOD && entry->cursor == cursor) {
        worker->is_ok = copier_write(&worker->copier, entry, row, &worker->err);
    }
    return worker->is_ok && cursor < worker->last;
}

static void work(void *context)
{
    struct worker *worker = context;
    struct copier *copier = &worker->copier;
    struct store *store = NULL;
    if (disk_open(&copier->disk, copier->request->path, &worker->err)) {
        store = store_open(copier->request->store, STORE_READ, &worker->err);
    }
    worker->is_ok = store != NULL;
    if (store && !store_read(store, &(struct store_filter){.after = worker->after}, on_row, worker,
                             &worker->err)) {
        worker->is_ok = false;
    }
    store_close(store);
    disk_close(&copier->disk);
    copier_clear(copier);
    url_clear(&worker->url);
}

struct load {
    int64_t cursor, bytes;
};

static int by_cursor(const void *left, const void *right)
{
    const struct load *a = left;
    const struct load *b = right;
    return (a->cursor > b->cursor) - (a->cursor < b->cursor);
}

/* Gives the workers runs of rows that are about equally long to write. Returns how many got one. */
static size_t share_out(const struct catalog *catalog, struct worker *workers)
{
    struct load *loads = mem_resize(NULL, catalog->count + 1, sizeof *loads);
    size_t count = 0;
    int64_t total = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        const struct catalog_entry *entry = &catalog->entries[i];
        if (entry->state == CATALOG_GOOD) {
            loads[count] = (struct load){entry->cursor, entry->body_bytes + FILE_BYTES};
            total += loads[count++].bytes;
        }
    }
    qsort(loads, count, sizeof *loads, by_cursor);
    int64_t cores = uv_available_parallelism();
    int64_t share = MAX(total / MIN(cores, MOST_WORKERS) + 1, LEAST_BYTES);
    size_t used = 0;
    for (int64_t i = 0, bytes = 0; i < (int64_t)count; bytes += loads[i++].bytes) {
        if (bytes >= (int64_t)used * share) {
            workers[used++].after = loads[i].cursor - 1;
        }
        workers[used - 1].last = loads[i].cursor;
    }
    free(loads);
    return used;
}

bool workers_write(const struct catalog *catalog, const struct mirror_request *request,
                   struct error *err)
{
    struct worker workers[MOST_WORKERS] = {0};
    size_t count = share_out(catalog, workers);
    bool ok = true;
    for (struct worker *worker = workers; worker < workers + count; worker++) {
        worker->copier = (struct copier){.catalog = catalog, .request = request};
        worker->has_thread =
            worker > workers && uv_thread_create(&worker->thread, work, worker) == 0;
    }
    for (struct worker *worker = workers; worker < workers + count; worker++) {
        if (worker->has_thread) {
            uv_thread_join(&worker->thread);
        } else {
            work(worker);
        }
        if (ok && !worker->is_ok) {
            *err = worker->err;
            ok = false;
        }
    }
    return ok;
}
