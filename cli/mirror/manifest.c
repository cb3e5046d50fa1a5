#include "cli/mirror/manifest.h"

#include <errno.h>
#include <inttypes.h>

#include "cli/mirror/file_name.h"
#include "common/core/base/mem.h"

bool manifest_read(struct disk *disk, struct catalog *catalog, char **front_page)
{
    struct buf text = {0};
    struct url url = {0};
    bool ok = disk_read(disk, MANIFEST_NAME, &text) || errno == ENOENT;
    for (struct str rest = buf_str(&text); rest.len;) {
        struct str line = str_cut(&rest, '\n');
        uint64_t owner = strtoull(str_cut(&line, '\t').ptr, NULL, 16);
        struct str name = line.ptr ? str_cut(&line, '\t') : STR_NONE;
        if (!line.ptr || !file_name_is_safe(name)) {
            continue;
        }
        if (url_parse_stored(&url, line)) {
            catalog_add_file(catalog, &url, name, owner);
        } else if (str_is(line, "-") && !*front_page) {
            *front_page = str_dup(name);
        }
    }
    buf_clear(&text);
    url_clear(&url);
    return ok;
}

bool manifest_write(struct disk *disk, const struct catalog *catalog, const char *front_page)
{
    struct buf text = {0};
    buf_printf(&text, "0\t%s\t-\n", front_page);
    for (size_t i = 0; i < catalog->count; i++) {
        const struct catalog_entry *entry = &catalog->entries[i];
        if (entry->name) {
            buf_printf(&text, "%" PRIx64 "\t%s\t%s\n", entry->owner, entry->name, entry->url);
        }
    }
    bool ok = disk_write(disk, MANIFEST_NAME, buf_str(&text));
    buf_clear(&text);
    return ok;
}
