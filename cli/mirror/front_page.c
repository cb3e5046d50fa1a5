#include "cli/mirror/front_page.h"

#include "cli/mirror/file_name.h"
#include "cli/mirror/page_copy.h"
#include "common/core/base/mem.h"

static int by_url(const void *left, const void *right)
{
    const struct catalog_entry *a = left;
    const struct catalog_entry *b = right;
    return strcmp(a->url, b->url);
}

static bool is_seed_page(const struct catalog_entry *entry)
{
    return entry->is_seed && (catalog_is_page(entry) || entry->state != CATALOG_GOOD);
}

/* The list borrows its strings. */
static size_t list_files(const struct catalog *catalog,
                         bool (*is_wanted)(const struct catalog_entry *entry),
                         struct catalog_entry *list)
{
    size_t count = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        if (catalog->entries[i].name && is_wanted(&catalog->entries[i])) {
            list[count++] = catalog->entries[i];
        }
    }
    qsort(list, count, sizeof *list, by_url);
    return count;
}

static bool is_any(const struct catalog_entry *entry)
{
    return entry->state == CATALOG_GOOD;
}

void front_page_write(const struct catalog *catalog, struct buf *out)
{
    struct catalog_entry *list = mem_resize(NULL, catalog->count + 1, sizeof *list);
    size_t count = list_files(catalog, is_seed_page, list);
    count = count ? count : list_files(catalog, catalog_is_page, list);
    count = count ? count : list_files(catalog, is_any, list);
    buf_add_text(out, "<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<title>Mirror</title>\n");
    if (count == 1 && is_seed_page(list)) {
        buf_add_text(out, "<meta http-equiv=\"refresh\" content=\"0; url=");
        file_name_add_link(out, STR(""), str_of(list->name));
        buf_add_text(out, "\">\n");
    }
    buf_add_text(out, "<ul>\n");
    for (size_t i = 0; i < count; i++) {
        buf_add_text(out, "<li><a href=\"");
        file_name_add_link(out, STR(""), str_of(list[i].name));
        buf_add_text(out, "\">");
        page_copy_add_escaped(out, str_of(list[i].url));
        buf_add_text(out, "</a>\n");
    }
    buf_add_text(out, "</ul>\n");
    free(list);
}
