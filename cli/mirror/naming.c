#include "cli/mirror/naming.h"

#include <jansson.h>

#include "cli/mirror/file_name.h"
#include "common/core/base/mem.h"

enum {
    MOST_TRIES = 16 /* for a disk that refuses every name; writing the file then says why */
};

struct naming {
    struct disk *disk;
    json_t *taken;   /* each name in lower case: true for a file, false for a folder */
    json_t *folders; /* those that try_folder() has taken, in their own letter case */
    struct buf key;
};

struct wish {
    struct catalog_entry *entry;
    char *name;
    bool is_exact;
};

static const char *key_of(struct naming *naming, struct str name)
{
    buf_truncate(&naming->key, 0);
    for (size_t i = 0; i < name.len; i++) {
        buf_add_char(&naming->key, ascii_lower(name.ptr[i]));
    }
    return buf_text(&naming->key);
}

static void take(struct naming *naming, struct str name)
{
    for (size_t len = 1; len <= name.len; len++) {
        if (len == name.len || name.ptr[len] == '/') {
            json_object_set_new_nocheck(naming->taken, key_of(naming, str_head(name, len)),
                                        json_boolean(len == name.len));
        }
    }
}

/* Takes the name if a folder is there, or could be made. */
static bool try_folder(struct naming *naming, const struct buf *name)
{
    if (json_object_get(naming->folders, buf_text(name))) {
        return true;
    }
    const char *key = key_of(naming, buf_str(name));
    enum disk_thing thing = disk_look(naming->disk, buf_text(name));
    if (json_is_true(json_object_get(naming->taken, key)) || thing == DISK_FILE ||
        thing == DISK_OTHER) {
        return false;
    }
    json_object_set_new_nocheck(naming->taken, key, json_false());
    json_object_set_new_nocheck(naming->folders, buf_text(name), json_true());
    return true;
}

static bool is_free(struct naming *naming, const struct buf *name)
{
    return !json_object_get(naming->taken, key_of(naming, buf_str(name))) &&
           disk_look(naming->disk, buf_text(name)) == DISK_NOTHING;
}

/* Appends the folders that are nearest to those of `wanted`, and returns the last part of that. */
static struct str take_folders(struct naming *naming, struct str wanted, struct buf *name)
{
    while (str_find(wanted, '/') < wanted.len) {
        buf_add(name, str_cut(&wanted, '/'));
        for (int tries = 0; tries < MOST_TRIES && !try_folder(naming, name); tries++) {
            buf_add_char(name, '~');
        }
        buf_add_char(name, '/');
    }
    return wanted;
}

/* The free name that is nearest to `wanted`, for free(). */
static char *take_nearest(struct naming *naming, struct str wanted, uint64_t fingerprint)
{
    struct buf name = {0};
    wanted = take_folders(naming, wanted, &name);
    size_t folder_len = name.len;
    buf_add(&name, wanted);
    for (uint32_t tries = 0; tries < MOST_TRIES && !is_free(naming, &name); tries++) {
        buf_truncate(&name, folder_len);
        file_name_add_digest(&name, wanted, (uint32_t)fingerprint + tries);
    }
    take(naming, buf_str(&name));
    return buf_take(&name);
}

/* Scripts may ask for files by the names that the site gave them, so those come first. Among the
 * rest the order is backwards, which puts small letters before capitals. */
static int by_claim(const void *left, const void *right)
{
    const struct wish *a = left;
    const struct wish *b = right;
    return a->is_exact != b->is_exact ? b->is_exact - a->is_exact
                                      : strcmp(b->entry->url, a->entry->url);
}

static size_t list_wishes(struct catalog *catalog, struct wish *wishes)
{
    struct url url = {0};
    size_t count = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        struct catalog_entry *entry = &catalog->entries[i];
        if (entry->state == CATALOG_GOOD && !entry->name) {
            struct buf name = {0};
            url_parse_stored(&url, str_of(entry->url));
            bool is_exact = file_name_of(&name, &url, str_of(entry->type));
            wishes[count++] = (struct wish){entry, buf_take(&name), is_exact};
        }
    }
    url_clear(&url);
    qsort(wishes, count, sizeof *wishes, by_claim);
    return count;
}

void naming_run(struct catalog *catalog, struct disk *disk, char **front_page)
{
    struct naming naming = {.disk = disk, .taken = json_object(), .folders = json_object()};
    for (size_t i = 0; i < catalog->count; i++) {
        take(&naming, str_of(catalog->entries[i].name));
    }
    take(&naming, str_of(*front_page));
    *front_page = *front_page ? *front_page : take_nearest(&naming, STR("index.html"), catalog->id);

    struct wish *wishes = mem_resize(NULL, catalog->count + 1, sizeof *wishes);
    size_t count = list_wishes(catalog, wishes);
    /* Where a path is both, the folder gets the name, since many files may lie in it. */
    for (struct wish *wish = wishes; wish < wishes + count; wish++) {
        struct buf folders = {0};
        take_folders(&naming, str_of(wish->name), &folders);
        buf_clear(&folders);
    }
    for (struct wish *wish = wishes; wish < wishes + count; wish++) {
        wish->entry->name = take_nearest(&naming, str_of(wish->name), wish->entry->fingerprint);
        free(wish->name);
    }
    free(wishes);
    json_decref(naming.taken);
    json_decref(naming.folders);
    buf_clear(&naming.key);
}
