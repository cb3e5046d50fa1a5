#include "cli/mirror/copier.h"

#include <errno.h>

#include "cli/mirror/page_copy.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/http/charset.h"
#include "common/core/http/media.h"
#include "common/core/settings/settings.h"
#include "common/io/file.h"
#include "parser/html/style.h"

#define UTF8_BOM "\xEF\xBB\xBF"

void copier_clear(struct copier *copier)
{
    relink_clear(&copier->relink);
    url_clear(&copier->url);
    url_clear(&copier->stripped);
    buf_clear(&copier->bytes);
    buf_clear(&copier->converted);
    buf_clear(&copier->out);
}

static const char *on_find(void *context, const struct url *url)
{
    struct copier *copier = context;
    const struct catalog_entry *entry = catalog_find_file(copier->catalog, url_fingerprint(url));
    if (!entry && copier->request->strip_params) {
        url_copy(&copier->stripped, url);
        url_strip_params(&copier->stripped, str_of(copier->request->strip_params));
        entry = catalog_find_file(copier->catalog, url_fingerprint(&copier->stripped));
    }
    return entry ? entry->name : NULL;
}

static bool is_style_sheet(const struct catalog_entry *entry)
{
    return str_is(str_of(entry->type), "text/css");
}

static struct str copy_page(struct copier *copier, const struct catalog_entry *entry,
                            const struct record *row, struct str html)
{
    bool is_rendered = str_is(record_get(row, RECORD_RENDERED), "true");
    bool is_xhtml = !str_is(str_of(entry->type), "text/html");
    copier->relink.encoding = is_rendered ? NULL : charset_find(STR_NONE, html, true);
    page_copy_write(&copier->relink, html,
                    (is_rendered ? PAGE_COPY_IS_RENDERED : 0U) |
                        (is_xhtml ? PAGE_COPY_IS_XHTML : 0U),
                    &copier->out);
    return buf_str(&copier->out);
}

/* The byte order mark outranks any @charset rule. */
static struct str copy_style_sheet(struct copier *copier, struct str css)
{
    buf_add_text(&copier->out, text_is_ascii(css) ? "" : UTF8_BOM);
    relink_style(&copier->relink, css, &copier->out);
    return buf_str(&copier->out);
}

/* XML without a declaration is in UTF-8. */
static struct str drop_false_declaration(struct str text)
{
    const char *declared = charset_find(STR_NONE, text, false);
    bool is_false = declared && strcmp(declared, "UTF-8") != 0 && !text_is_ascii(text);
    return is_false ? str_skip(text, str_find(text, '>') + 1) : text;
}

/* `text` is in UTF-8, whatever it declares. */
static struct str copy_text(struct copier *copier, const struct catalog_entry *entry,
                            const struct record *row, struct str text)
{
    return catalog_is_page(entry)  ? copy_page(copier, entry, row, text)
           : is_style_sheet(entry) ? copy_style_sheet(copier, text)
                                   : drop_false_declaration(text);
}

/* `bytes` are as the server sent them. A script takes the character set of its page, which is UTF-8
 * in the copy. */
static struct str copy_bytes(struct copier *copier, const struct catalog_entry *entry,
                             const struct record *row, struct str bytes)
{
    bool is_script = str_ends(str_of(entry->type), "javascript");
    if (!(catalog_is_page(entry) || is_style_sheet(entry) || is_script) || !media_is_text(bytes) ||
        media_has_signature(bytes)) {
        return bytes;
    }
    if (is_style_sheet(entry)) {
        return copy_style_sheet(copier, style_to_utf8(STR_NONE, bytes, &copier->converted));
    }
    struct buf guess = {0};
    const char *encoding = charset_find(STR_NONE, bytes, !is_script);
    struct str text = charset_to_utf8(encoding ? encoding : charset_guess(bytes, &guess), bytes,
                                      &copier->converted);
    buf_clear(&guess);
    return copy_text(copier, entry, row, text);
}

static bool write_saved_file(struct copier *copier, const struct catalog_entry *entry,
                             const struct record *row, struct error *err)
{
    char *path = mem_printf("%s/%s", copier->request->files, record_get(row, RECORD_FILE).ptr);
    bool has_links = (catalog_is_page(entry) || is_style_sheet(entry)) &&
                     file_read(path, SETTINGS_LARGEST_BODY, &copier->bytes, &(struct error){""});
    bool ok = has_links ? disk_write(&copier->disk, entry->name,
                                     copy_bytes(copier, entry, row, buf_str(&copier->bytes)))
                        : disk_link_or_copy(&copier->disk, entry->name, path);
    if (!ok) {
        error_set(err, "copy %s to %s: %s", path, entry->name, strerror(errno));
    }
    free(path);
    return ok;
}

bool copier_write(struct copier *copier, const struct catalog_entry *entry,
                  const struct record *row, struct error *err)
{
    struct relink *relink = &copier->relink;
    url_parse(&copier->url, str_of(entry->url), NULL);
    relink->find = on_find;
    relink->context = copier;
    relink->name = str_of(entry->name);
    relink->base = &copier->url;
    relink->encoding = NULL;
    buf_truncate(&copier->bytes, 0);
    buf_truncate(&copier->out, 0);
    if (record_get(row, RECORD_FILE).ptr) {
        return write_saved_file(copier, entry, row, err);
    }
    struct str text = record_get(row, RECORD_BODY);
    text_add_from_base64(&copier->bytes, record_get(row, RECORD_BODY_BASE64));
    struct str contents = text.ptr ? copy_text(copier, entry, row, text)
                                   : copy_bytes(copier, entry, row, buf_str(&copier->bytes));
    return disk_write(&copier->disk, entry->name, contents) ||
           error_set(err, "write %s: %s", entry->name, strerror(errno));
}
