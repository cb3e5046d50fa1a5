/* The pages are sorted in a disk_map, whose keys are a letter and a URL: 'p' for a page, with its
 * element as the value; and 'o' for an origin. */
#include "common/export/sitemap_files.h"

#include <inttypes.h>

#include "common/core/base/mem.h"
#include "common/export/atomic_file.h"
#include "common/export/sitemap_entry.h"
#include "common/io/log.h"
#include "common/store/disk_map.h"

#define OPENING(element)                                                                           \
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"                                                 \
    "<" element " xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n"
#define PAGES_OPENING OPENING("urlset")
#define PAGES_CLOSING "</urlset>\n"

enum {
    MOST_REPORTED_ORIGINS = 10
};

struct sitemaps {
    const char *path;
    struct sitemap_files_limits limits;
    struct disk_map *map;
    struct disk_map *by_content; /* keys are "<first URL with the content> <length> <URL>" */
    struct buf last_content;
    int64_t kinds[SITEMAP_ENTRY_KINDS];
    int64_t unread; /* listed pages of which it is not known whether they may be indexed */
    int64_t origins, most_pages, reported;
    struct buf main_origin;
    struct url url;
    struct buf key, element;
    bool ok;
    struct error *err;
};

/* The pages of one origin, as they are divided into parts. */
struct division {
    struct sitemaps *sitemaps;
    struct str origin;
    int64_t pages, parts;
    int64_t part_pages, part_bytes;
    bool is_split;
    struct atomic_file file;
};

static struct str key_of(struct buf *key, char letter, struct str url, const char *ending)
{
    buf_truncate(key, 0);
    buf_printf(key, "%c%.*s%s", letter, STR_ARG(url), ending);
    return buf_str(key);
}

static bool on_record(void *ctx, const struct record *record, int64_t cursor)
{
    struct sitemaps *sitemaps = ctx;
    struct str original = record_get(record, RECORD_DUPLICATE_OF);
    struct str url = record_get(record, RECORD_URL);
    enum sitemap_entry_kind kind = sitemap_entry_make(record, &sitemaps->url, &sitemaps->element);
    (void)cursor;
    if (kind != SITEMAP_ENTRY_LISTED) {
        sitemaps->kinds[kind]++;
        return true;
    }
    buf_truncate(&sitemaps->key, 0);
    buf_printf(&sitemaps->key, "%.*s %05zu %.*s", STR_ARG(original.ptr ? original : url), url.len,
               STR_ARG(url));
    sitemaps->kinds[SITEMAP_ENTRY_DUPLICATE]++; /* until it is chosen */
    /* The parser that gives a whole page its digest also reads its rules for indexing. */
    sitemaps->unread +=
        disk_map_add(sitemaps->by_content, buf_str(&sitemaps->key), buf_str(&sitemaps->element)) &&
        !record_get(record, RECORD_BODY_DIGEST).ptr &&
        !str_is(record_get(record, RECORD_TRUNCATED), "true");
    return true;
}

/* Of the pages with one content, the shortest URL is listed, such as /a/ and not /a/index.html. */
static bool on_candidate(void *ctx, struct str key, struct str element)
{
    struct sitemaps *sitemaps = ctx;
    struct url *url = &sitemaps->url;
    struct str content = str_cut(&key, ' ');
    str_cut(&key, ' ');
    if (str_equal(content, buf_str(&sitemaps->last_content)) || !url_parse_stored(url, key)) {
        return true;
    }
    buf_truncate(&sitemaps->last_content, 0);
    buf_add(&sitemaps->last_content, content);
    if (disk_map_add(sitemaps->map, key_of(&sitemaps->key, 'p', url_href(url), ""), element)) {
        sitemaps->kinds[SITEMAP_ENTRY_DUPLICATE]--;
        sitemaps->kinds[SITEMAP_ENTRY_LISTED]++;
    }
    sitemaps->origins +=
        disk_map_add(sitemaps->map, key_of(&sitemaps->key, 'o', url_origin(url), ""), STR_NONE);
    return true;
}

static bool choose_pages(struct sitemaps *sitemaps, struct store *store,
                         const struct store_filter *filter)
{
    sitemaps->by_content = disk_map_open();
    bool ok = store_read(store, filter, on_record, sitemaps, sitemaps->err);
    disk_map_each(sitemaps->by_content, STR(""), on_candidate, sitemaps);
    ok = ok && disk_map_check(sitemaps->by_content, sitemaps->err);
    disk_map_close(sitemaps->by_content);
    buf_clear(&sitemaps->last_content);
    return ok && disk_map_check(sitemaps->map, sitemaps->err);
}

/* Counts a page, and returns whether it begins a part. */
static bool place_page(struct division *division, struct str element)
{
    const struct sitemap_files_limits *limits = &division->sitemaps->limits;
    bool begins = !division->parts || division->part_pages == limits->urls ||
                  division->part_bytes + (int64_t)element.len > limits->bytes;
    if (begins) {
        division->parts++;
        division->part_pages = 0;
        division->part_bytes = (int64_t)strlen(PAGES_OPENING PAGES_CLOSING);
    }
    division->pages++;
    division->part_pages++;
    division->part_bytes += (int64_t)element.len;
    return begins;
}

static void each_page(struct division *division,
                      bool (*on_page)(void *ctx, struct str key, struct str element))
{
    struct buf prefix = {0};
    disk_map_each(division->sitemaps->map, key_of(&prefix, 'p', division->origin, "/"), on_page,
                  division);
    buf_clear(&prefix);
}

static bool on_page_to_count(void *division, struct str key, struct str element)
{
    (void)key;
    place_page(division, element);
    return true;
}

static struct division measure(struct sitemaps *sitemaps, struct str origin)
{
    struct division division = {.sitemaps = sitemaps, .origin = origin};
    each_page(&division, on_page_to_count);
    return division;
}

/* Returns the likes of sitemap.xml, sitemap-2.xml and sitemap-2.https_blog.example.org.xml, for
 * free(). `part` is 0 for the origin's only file or its index. */
static char *path_of(const struct division *division, int64_t part)
{
    const struct sitemaps *sitemaps = division->sitemaps;
    const char *dot = strrchr(sitemaps->path, '.');
    const char *ending = dot && !strchr(dot, '/') ? dot : strchr(sitemaps->path, '\0');
    struct buf path = {0};
    buf_add(&path, (struct str){sitemaps->path, (size_t)(ending - sitemaps->path)});
    if (part) {
        buf_printf(&path, "-%" PRId64, part);
    }
    if (!str_equal(division->origin, buf_str(&sitemaps->main_origin))) {
        buf_add_char(&path, '.');
        for (struct str rest = division->origin; rest.len; rest = str_skip(rest, 1)) {
            if (!strchr("/[]", rest.ptr[0])) {
                buf_add(&path, rest.ptr[0] == ':' ? STR("_") : str_head(rest, 1));
            }
        }
    }
    buf_add_text(&path, ending);
    return buf_take(&path);
}

static bool open_file(struct division *division, int64_t part, const char *opening)
{
    struct sitemaps *sitemaps = division->sitemaps;
    char *path = path_of(division, part);
    sitemaps->ok = sitemaps->ok && atomic_file_open(&division->file, path, sitemaps->err);
    free(path);
    return sitemaps->ok && atomic_file_add(&division->file, str_of(opening));
}

static void close_file(struct division *division, const char *closing)
{
    struct sitemaps *sitemaps = division->sitemaps;
    if (!division->file.stream) {
        return;
    }
    atomic_file_add(&division->file, str_of(closing));
    sitemaps->ok = disk_map_check(sitemaps->map, sitemaps->err) &&
                   atomic_file_close(&division->file, sitemaps->err);
    atomic_file_abandon(&division->file);
}

static bool on_page_to_write(void *ctx, struct str key, struct str element)
{
    struct division *division = ctx;
    (void)key;
    if (place_page(division, element)) {
        close_file(division, PAGES_CLOSING);
        open_file(division, division->is_split ? division->parts : 0, PAGES_OPENING);
    }
    return division->sitemaps->ok && atomic_file_add(&division->file, element);
}

/* The parts are named as lying in the origin's top folder, since only a sitemap there may list the
 * pages of every folder. */
static void add_index_entry(struct buf *xml, const struct division *division, int64_t part)
{
    char *path = path_of(division, part);
    struct buf target = {0};
    buf_add_char(&target, '/');
    for (const char *c = strrchr(path, '/') ? strrchr(path, '/') + 1 : path; *c; c++) {
        buf_printf(&target, strchr("%?", *c) ? "%%%02X" : "%c", *c);
    }
    buf_add_text(xml, "<sitemap>");
    sitemap_entry_add_loc(xml, division->origin, buf_str(&target));
    buf_add_text(xml, "</sitemap>\n");
    buf_clear(&target);
    free(path);
}

static void write_index(struct division *division)
{
    struct buf entry = {0};
    open_file(division, 0, OPENING("sitemapindex"));
    for (int64_t part = 1; division->sitemaps->ok && part <= division->parts; part++) {
        buf_truncate(&entry, 0);
        add_index_entry(&entry, division, part);
        atomic_file_add(&division->file, buf_str(&entry));
    }
    close_file(division, "</sitemapindex>\n");
    buf_clear(&entry);
}

static void report_origin(const struct division *division)
{
    struct sitemaps *sitemaps = division->sitemaps;
    char *path = path_of(division, 0);
    if (sitemaps->origins > 1 && sitemaps->reported++ < MOST_REPORTED_ORIGINS) {
        log_report("%s has the %" PRId64 " page%s of %.*s", path, division->pages,
                   division->pages == 1 ? "" : "s", STR_ARG(division->origin));
    }
    if (division->is_split) {
        log_report("%s is an index of %" PRId64 " files beside it, which belong in %.*s/", path,
                   division->parts, STR_ARG(division->origin));
    }
    free(path);
}

/* The index comes last, so that it never names a part that is not there. */
static bool on_origin_to_write(void *ctx, struct str key, struct str value)
{
    struct sitemaps *sitemaps = ctx;
    struct division division = {.sitemaps = sitemaps, .origin = str_skip(key, 1)};
    (void)value;
    division.is_split = measure(sitemaps, division.origin).parts > 1;
    if (strcmp(sitemaps->path, "-") == 0 && (division.is_split || sitemaps->origins > 1)) {
        sitemaps->ok =
            error_set(sitemaps->err, "these pages take several sitemaps; add -o FILE.xml");
        return false;
    }
    each_page(&division, on_page_to_write);
    close_file(&division, PAGES_CLOSING);
    if (division.is_split) {
        write_index(&division);
    }
    if (sitemaps->ok) {
        report_origin(&division);
    }
    return sitemaps->ok;
}

static bool on_origin_to_rank(void *ctx, struct str key, struct str value)
{
    struct sitemaps *sitemaps = ctx;
    int64_t pages = measure(sitemaps, str_skip(key, 1)).pages;
    (void)value;
    if (pages > sitemaps->most_pages) {
        sitemaps->most_pages = pages;
        buf_truncate(&sitemaps->main_origin, 0);
        buf_add(&sitemaps->main_origin, str_skip(key, 1));
    }
    return true;
}

static void report_doubts(const struct sitemaps *sitemaps)
{
    static const char *const WHY[SITEMAP_ENTRY_KINDS] = {
        [SITEMAP_ENTRY_NOINDEX] = "with noindex",
        [SITEMAP_ENTRY_NOT_CANONICAL] = "with another canonical URL",
        [SITEMAP_ENTRY_TOO_LONG] = "with too long a URL",
        [SITEMAP_ENTRY_DUPLICATE] = "with the content of another",
    };
    struct buf list = {0};
    for (size_t kind = 0; kind < SITEMAP_ENTRY_KINDS; kind++) {
        if (WHY[kind] && sitemaps->kinds[kind]) {
            buf_printf(&list, "%s%" PRId64 " %s", list.len ? ", " : "", sitemaps->kinds[kind],
                       WHY[kind]);
        }
    }
    if (list.len) {
        log_report("Pages left out of the sitemap: %s.", buf_text(&list));
    }
    if (sitemaps->unread) {
        log_warn("%" PRId64 " of the pages were stored by an earlier release, which did not note "
                 "noindex or canonical URLs; crawl them with --fresh to have those left out",
                 sitemaps->unread);
    }
    buf_clear(&list);
}

static bool write_sorted(struct sitemaps *sitemaps)
{
    report_doubts(sitemaps);
    if (!sitemaps->origins) {
        return error_set(sitemaps->err, "no page is good, canonical and indexable, and a sitemap "
                                        "must list at least one");
    }
    disk_map_each(sitemaps->map, STR("o"), on_origin_to_rank, sitemaps);
    disk_map_each(sitemaps->map, STR("o"), on_origin_to_write, sitemaps);
    if (sitemaps->ok && sitemaps->origins > MOST_REPORTED_ORIGINS) {
        log_report("%" PRId64 " more origins have a sitemap each.",
                   sitemaps->origins - MOST_REPORTED_ORIGINS);
    }
    return sitemaps->ok && disk_map_check(sitemaps->map, sitemaps->err);
}

bool sitemap_files_write_within(struct store *store, const struct export_request *request,
                                struct sitemap_files_limits limits, int64_t *written,
                                struct error *err)
{
    if (request->columns) {
        return error_set(err, "a sitemap has no columns; leave out --columns");
    }
    struct store_filter filter = request->filter;
    struct sitemaps sitemaps = {
        .path = request->path, .limits = limits, .map = disk_map_open(), .ok = true, .err = err};
    filter.lean = true;
    bool ok = choose_pages(&sitemaps, store, &filter) && write_sorted(&sitemaps);
    *written = sitemaps.kinds[SITEMAP_ENTRY_LISTED];
    disk_map_close(sitemaps.map);
    url_clear(&sitemaps.url);
    buf_clear(&sitemaps.main_origin);
    buf_clear(&sitemaps.key);
    buf_clear(&sitemaps.element);
    return ok;
}

bool sitemap_files_write(struct store *store, const struct export_request *request,
                         int64_t *written, struct error *err)
{
    const struct sitemap_files_limits protocol = {.urls = 50000, .bytes = 50 << 20};
    return sitemap_files_write_within(store, request, protocol, written, err);
}
