#include "common/export/export.h"

#include <stdio.h>

#include "common/core/base/mem.h"
#include "common/export/lines.h"
#include "common/export/markdown_folder.h"
#include "common/export/sitemap_files.h"
#include "common/export/workbook.h"

/* The first is the format of stdout. */
static const struct export_format FORMATS[] = {
    {.name = "jsonl",
     .endings = {".jsonl", ".ndjson", ".json"},
     .unit = "record",
     .write = lines_write_jsonl},
    {.name = "csv", .endings = {".csv"}, .unit = "record", .write = lines_write_csv},
    {.name = "xlsx", .endings = {".xlsx"}, .unit = "record", .write = workbook_write},
    {.name = "xml",
     .endings = {".xml"},
     .unit = "URL",
     .needs_a_page = true,
     .write = sitemap_files_write},
    {.endings = {"/"},
     .keep = "markdown",
     .unit = "file",
     .is_folder = true,
     .write = markdown_folder_write},
};

/* Returns "jsonl or csv", with `before` in front of each name, for free(). */
static char *list_names(const char *before)
{
    struct buf names = {0};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (FORMATS[i].name) {
            buf_printf(&names, "%s%s%s", names.len ? " or " : "", before, FORMATS[i].name);
        }
    }
    return buf_take(&names);
}

bool export_format_of_name(const char *name, const struct export_format **format, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (str_is(str_of(FORMATS[i].name), name)) {
            *format = &FORMATS[i];
            return true;
        }
    }
    char *names = list_names("");
    error_set(err, "--format must be %s", names);
    free(names);
    return false;
}

static bool has_ending(struct str path, const struct export_format *format)
{
    for (const char *const *ending = format->endings; *ending; ending++) {
        size_t len = strlen(*ending);
        if (path.len >= len && str_is_nocase(str_skip(path, path.len - len), *ending)) {
            return true;
        }
    }
    return false;
}

bool export_format_of_path(const char *path, const struct export_format **format, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (strcmp(path, "-") == 0 || has_ending(str_of(path), &FORMATS[i])) {
            *format = &FORMATS[i];
            return true;
        }
    }
    char *endings = list_names(".");
    error_set(err,
              "cannot tell the format of \"%s\"; end it in %s, or in / for a folder of Markdown",
              path, endings);
    free(endings);
    return false;
}

struct search {
    enum record_key key;
    bool has_pages, is_kept;
};

static bool on_page(void *ctx, const struct record *record, int64_t cursor __attribute__((unused)))
{
    struct search *search = ctx;
    search->has_pages = true;
    search->is_kept = (record->kept | record->present) & RECORD_BIT(search->key);
    return !search->is_kept;
}

static bool check_kept(struct store *store, const char *keep, struct error *err)
{
    struct search search = {0};
    record_key_find(str_of(keep), &search.key);
    return store_read(store, &(struct store_filter){.status = "2xx"}, on_page, &search, err) &&
           (search.is_kept || !search.has_pages ||
            error_set(err,
                      "the crawl has kept no %s. To get it, add --keep %s to the crawl's own "
                      "command and run that again; on a fleet, to trawl recrawl",
                      keep, keep));
}

bool export_write(struct store *store, const struct export_request *request, int64_t *written,
                  struct error *err)
{
    *written = 0;
    return store_filter_check(&request->filter, err) &&
           (!request->format->keep || check_kept(store, request->format->keep, err)) &&
           request->format->write(store, request, written, err);
}

void export_print_record(const struct record *record)
{
    struct buf line = {0};
    record_write(record, &line);
    puts(buf_text(&line));
    buf_clear(&line);
}
