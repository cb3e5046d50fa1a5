#include "cli/mirror/catalog.h"

#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/core/http/media.h"
#include "common/core/refresh/refresh_state.h"

void catalog_clear(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++) {
        free(catalog->entries[i].url);
        free(catalog->entries[i].name);
        free(catalog->entries[i].type);
    }
    free(catalog->entries);
    *catalog = (struct catalog){0};
}

static struct catalog_entry *add_entry(struct catalog *catalog, const struct url *url)
{
    catalog->entries =
        mem_grow(catalog->entries, &catalog->capacity, catalog->count, sizeof *catalog->entries);
    struct catalog_entry *entry = &catalog->entries[catalog->count++];
    *entry = (struct catalog_entry){.fingerprint = url_fingerprint(url),
                                    .url = str_dup(url_href(url)),
                                    .state = CATALOG_ONLY_FILE};
    return entry;
}

void catalog_add_file(struct catalog *catalog, const struct url *url, struct str name,
                      uint64_t owner)
{
    struct catalog_entry *entry = add_entry(catalog, url);
    entry->name = str_dup(name);
    entry->owner = owner;
}

bool catalog_is_page(const struct catalog_entry *entry)
{
    return str_is(str_of(entry->type), "text/html") ||
           str_is(str_of(entry->type), "application/xhtml+xml");
}

/* A row does not say what its body was taken for. But only a page has a title among the answers
 * without a proper type, and an image that is sent as HTML has none. */
static char *type_of(const struct record *row, const struct url *url)
{
    struct str type = record_get(row, RECORD_CONTENT_TYPE);
    enum media_kind as_page = media_classify(type, STR("<html>"));
    bool has_title = record_get(row, RECORD_TITLE).ptr && !str_ends(url_path(url), ".pdf");
    if (as_page == MEDIA_HTML && has_title && !str_is(type, "application/xhtml+xml")) {
        return mem_strdup("text/html");
    }
    if (str_is(type, "text/html") && media_is_obvious_download(url_path(url))) {
        return NULL;
    }
    return media_is_style_sheet(type, url_path(url)) ? mem_strdup("text/css") : str_dup(type);
}

/* Only the extraction has failed, and the body is as the site meant it. */
static bool has_failed_after_fetch(const struct record *row)
{
    struct str error = record_get(row, RECORD_ERROR);
    return str_is(error, "pdf") || str_is(error, "missing_field");
}

/* What a leaf needs has not been fetched, so the web shows it better. Of a cut body only a page's
 * is of any use. */
static bool has_content(const struct catalog_entry *entry, const struct record *row,
                        const struct refresh_state *state)
{
    bool is_cut = str_is(record_get(row, RECORD_TRUNCATED), "true") && !state->is_whole;
    bool is_usable = catalog_is_page(entry) ? !(state->flags & JOB_LEAF) : !is_cut;
    bool is_kept = row->kept & RECORD_BIT(RECORD_BODY) || record_get(row, RECORD_FILE).ptr;
    bool is_good =
        (state->content_digest || has_failed_after_fetch(row)) && !(state->flags & JOB_LOGIN);
    return is_usable && is_kept && is_good;
}

static void judge(struct catalog_entry *entry, const struct record *row, struct url *scratch)
{
    int64_t status = record_get_int(row, RECORD_STATUS);
    struct str location = record_get(row, RECORD_LOCATION);
    struct refresh_state state;
    refresh_state_read(&state, row);
    if (status / 100 == 2 && has_content(entry, row, &state)) {
        entry->state = CATALOG_GOOD;
        entry->body_digest = state.body_digest ? state.body_digest : state.content_digest;
    } else if (job_status_redirects(status) && location.ptr &&
               url_parse_stored(scratch, location)) {
        entry->state = CATALOG_MOVED;
        entry->target = url_fingerprint(scratch);
    } else {
        entry->state = status == 404 || status == 410 ? CATALOG_GONE : CATALOG_UNSURE;
    }
    refresh_state_clear(&state);
}

struct reading {
    struct catalog *catalog;
    const char *files;
    struct url url;
};

/* The operator may have moved a saved file away. */
static bool has_lost_file(const struct record *row, const char *files)
{
    struct str name = record_get(row, RECORD_FILE);
    char *path = name.ptr ? mem_printf("%s/%s", files, name.ptr) : NULL;
    bool is_lost = path && access(path, F_OK) != 0;
    free(path);
    return is_lost;
}

static bool on_row(void *context, const struct record *row, int64_t cursor)
{
    struct reading *reading = context;
    struct catalog *catalog = reading->catalog;
    if (!str_is(record_get(row, RECORD_METHOD), "GET") ||
        !url_parse_stored(&reading->url, record_get(row, RECORD_URL))) {
        return true;
    }
    struct catalog_entry *entry = add_entry(catalog, &reading->url);
    entry->cursor = cursor;
    entry->body_bytes = record_get(row, RECORD_FILE).ptr ? 0 : record_get_int(row, RECORD_BYTES);
    entry->type = type_of(row, &reading->url);
    bool has_parent = record_get(row, RECORD_PARENT).ptr;
    entry->is_seed = !has_parent && !record_get(row, RECORD_LOCATION).ptr;
    entry->is_own_row = row->row != 0;
    judge(entry, row, &reading->url);
    if (entry->state == CATALOG_GOOD && has_lost_file(row, reading->files)) {
        entry->state = CATALOG_UNSURE;
        catalog->lost_files++;
    }
    if (!has_parent && (!catalog->id || entry->fingerprint < catalog->id)) {
        catalog->id = entry->fingerprint;
    }
    return true;
}

bool catalog_add_rows(struct catalog *catalog, struct store *store, const char *files,
                      struct error *err)
{
    struct reading reading = {.catalog = catalog, .files = files};
    bool ok = store_read(store, &(struct store_filter){.lean = true}, on_row, &reading, err);
    url_clear(&reading.url);
    return ok;
}

static int by_fingerprint(const void *left, const void *right)
{
    const struct catalog_entry *a = left;
    const struct catalog_entry *b = right;
    return (a->fingerprint > b->fingerprint) - (a->fingerprint < b->fingerprint);
}

/* Of a URL's rows the shared one counts, which rounds keep up to date, and else the newest. */
static int by_rank(const void *left, const void *right)
{
    const struct catalog_entry *a = left;
    const struct catalog_entry *b = right;
    int order = by_fingerprint(a, b);
    order = order ? order : (a->state == CATALOG_ONLY_FILE) - (b->state == CATALOG_ONLY_FILE);
    order = order ? order : a->is_own_row - b->is_own_row;
    return order ? order : (a->cursor < b->cursor) - (a->cursor > b->cursor);
}

static void absorb(struct catalog_entry *first, struct catalog_entry *other)
{
    first->is_seed |= other->is_seed;
    if (first->name) {
        free(other->name);
    } else {
        first->name = other->name;
        first->owner = other->owner;
    }
    free(other->url);
    free(other->type);
}

/* Most sites link to a folder's page by both of its URLs, and one file will do for the two. */
static void join_folder_pages(struct catalog *catalog)
{
    struct url url = {0};
    for (size_t i = 0; i < catalog->count; i++) {
        struct catalog_entry *folder = &catalog->entries[i];
        if (folder->state != CATALOG_GOOD || !str_ends(str_of(folder->url), "/") ||
            !url_parse(&url, str_of(folder->url), NULL) ||
            !url_parse(&url, STR("index.html"), &url)) {
            continue;
        }
        const struct catalog_entry *index = catalog_find(catalog, url_fingerprint(&url));
        if (index && index->state == CATALOG_GOOD && index->body_digest &&
            index->body_digest == folder->body_digest) {
            catalog->entries[index - catalog->entries].is_seed |= folder->is_seed;
            folder->state = CATALOG_MOVED;
            folder->target = index->fingerprint;
        }
    }
    url_clear(&url);
}

void catalog_settle(struct catalog *catalog)
{
    struct catalog_entry *entries = catalog->entries;
    size_t kept = 0;
    if (catalog->count) {
        qsort(entries, catalog->count, sizeof *entries, by_rank);
    }
    for (size_t i = 0; i < catalog->count; i++) {
        if (kept && entries[kept - 1].fingerprint == entries[i].fingerprint) {
            absorb(&entries[kept - 1], &entries[i]);
        } else {
            entries[kept++] = entries[i];
        }
    }
    catalog->count = kept;
    join_folder_pages(catalog);
}

const struct catalog_entry *catalog_find(const struct catalog *catalog, uint64_t fingerprint)
{
    struct catalog_entry wanted = {.fingerprint = fingerprint};
    return catalog->count
               ? bsearch(&wanted, catalog->entries, catalog->count, sizeof wanted, by_fingerprint)
               : NULL;
}

const struct catalog_entry *catalog_find_file(const struct catalog *catalog, uint64_t fingerprint)
{
    const struct catalog_entry *entry = catalog_find(catalog, fingerprint);
    for (int hops = 0; entry && entry->state == CATALOG_MOVED && hops < JOB_MAX_HOPS; hops++) {
        entry = catalog_find(catalog, entry->target);
    }
    return entry && entry->name ? entry : NULL;
}
