#include "cli/mirror/mirror.h"

#include <errno.h>

#include "cli/mirror/file_name.h"
#include "cli/mirror/front_page.h"
#include "cli/mirror/manifest.h"
#include "cli/mirror/naming.h"
#include "cli/mirror/workers.h"
#include "common/core/base/mem.h"

struct mirror {
    const struct mirror_request *request;
    struct mirror_result *result;
    struct disk disk;
    struct catalog catalog;
    struct error *err;
};

static bool is_stale(const struct mirror *mirror, const struct catalog_entry *entry)
{
    switch (entry->state) {
    case CATALOG_GOOD:
        return !file_name_suits(str_of(entry->name), str_of(entry->type));
    case CATALOG_UNSURE:
        return false;
    case CATALOG_ONLY_FILE:
        return mirror->request->is_complete && entry->owner == mirror->catalog.id;
    default:
        return true;
    }
}

/* Whatever has taken the place of a file is not the mirror's own. */
static bool review_file(struct mirror *mirror, struct catalog_entry *entry)
{
    enum disk_thing thing = disk_look(&mirror->disk, entry->name);
    bool is_there = thing == DISK_FILE || (thing == DISK_NOTHING && entry->state == CATALOG_GOOD);
    if (is_there && !is_stale(mirror, entry)) {
        return true;
    }
    if (thing == DISK_FILE && !disk_remove(&mirror->disk, entry->name)) {
        return error_set(mirror->err, "remove %s: %s", entry->name, strerror(errno));
    }
    mirror->result->removed += thing == DISK_FILE;
    free(entry->name);
    entry->name = NULL;
    return true;
}

static bool read_catalog(struct mirror *mirror, struct store *store)
{
    if (!manifest_read(&mirror->disk, &mirror->catalog, &mirror->result->front_page)) {
        return error_set(mirror->err, "read " MANIFEST_NAME ": %s", strerror(errno));
    }
    bool ok = catalog_add_rows(&mirror->catalog, store, mirror->request->files, mirror->err);
    catalog_settle(&mirror->catalog);
    mirror->result->lost_files = mirror->catalog.lost_files;
    return ok;
}

/* The list is written before the files, so that a run which is cut short leaves none unlisted. */
static bool plan_files(struct mirror *mirror)
{
    struct catalog *catalog = &mirror->catalog;
    for (struct catalog_entry *entry = catalog->entries; entry < catalog->entries + catalog->count;
         entry++) {
        if (entry->name && !review_file(mirror, entry)) {
            return false;
        }
        entry->owner = entry->state == CATALOG_GOOD ? catalog->id : entry->owner;
    }
    naming_run(catalog, &mirror->disk, &mirror->result->front_page);
    return manifest_write(&mirror->disk, catalog, mirror->result->front_page) ||
           error_set(mirror->err, "write " MANIFEST_NAME ": %s", strerror(errno));
}

static bool write_front_page(struct mirror *mirror)
{
    const char *name = mirror->result->front_page;
    struct buf html = {0};
    front_page_write(&mirror->catalog, &html);
    bool ok = disk_write(&mirror->disk, name, buf_str(&html)) ||
              error_set(mirror->err, "write %s: %s", name, strerror(errno));
    buf_clear(&html);
    return ok;
}

/* Returns whether there are any. */
static bool count_files(const struct catalog *catalog, struct mirror_result *result)
{
    for (size_t i = 0; i < catalog->count; i++) {
        if (catalog->entries[i].state == CATALOG_GOOD) {
            ++*(catalog_is_page(&catalog->entries[i]) ? &result->pages : &result->others);
        }
    }
    return result->pages || result->others;
}

/* A crawl that has got nothing at all is no reason to touch what an earlier one has left. */
static bool update(struct mirror *mirror, struct store *store)
{
    if (!read_catalog(mirror, store)) {
        return false;
    }
    return !count_files(&mirror->catalog, mirror->result) ||
           (plan_files(mirror) && workers_write(&mirror->catalog, mirror->request, mirror->err) &&
            write_front_page(mirror));
}

bool mirror_write(struct store *store, const struct mirror_request *request,
                  struct mirror_result *result, struct error *err)
{
    struct mirror mirror = {.request = request, .result = result, .err = err};
    *result = (struct mirror_result){0};
    bool ok = disk_open(&mirror.disk, request->path, err) &&
              (update(&mirror, store) || error_wrap(err, "the mirror in %s", request->path));
    catalog_clear(&mirror.catalog);
    disk_close(&mirror.disk);
    return ok;
}
