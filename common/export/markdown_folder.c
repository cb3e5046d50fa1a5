#include "common/export/markdown_folder.h"

#include <errno.h>
#include <unistd.h>

#include "common/core/base/json_text.h"
#include "common/core/refresh/refresh_state.h"
#include "common/core/url/url_file.h"
#include "common/io/folder.h"

enum {
    NAME_MAX_BYTES = 100,
    FOLDERS_MAX = 16
};

/* Appends `part` as a safe name. Returns whether that name can mean nothing else, on a file system
 * that ignores letter case too. */
static bool add_name(struct buf *path, struct str part)
{
    bool exact = part.len > 0 && part.len <= NAME_MAX_BYTES;
    part = part.len ? str_head(part, NAME_MAX_BYTES) : STR("_");
    for (size_t i = 0; i < part.len; i++) {
        char c = part.ptr[i];
        /* A folder named x.md would be in the way of the page x. */
        bool plain_dot = c == '.' && !str_is_nocase(str_skip(part, i), ".md");
        bool safe = ascii_is_alpha(c) || ascii_is_digit(c) || c == '_' ||
                    (i > 0 && (c == '-' || plain_dot));
        buf_add_char(path, (char)(safe ? c : '_'));
        exact = exact && safe && c == ascii_lower(c);
    }
    return exact;
}

void markdown_folder_path(struct buf *path, const struct url *url, int64_t row)
{
    bool exact = add_name(path, url_host(url)) && url_file_is_known_by_path(url, row);
    url_file_add_port(path, url);
    struct str rest = str_skip(url_path(url), 1);
    if (url->route_len) { /* All the routes of an application have one path. */
        rest = str_skip(url_route(url), str_starts(url_route(url), "#!/") ? 3 : 2);
    }
    for (int depth = 0; depth < FOLDERS_MAX && str_find(rest, '/') < rest.len; depth++) {
        buf_add_char(path, '/');
        exact &= add_name(path, str_cut(&rest, '/'));
    }
    buf_add_char(path, '/');
    exact &= add_name(path, rest.len ? rest : STR("index")) && !str_is(rest, "index");
    if (!exact) {
        url_file_add_digest(path, url, row);
    }
    buf_add_text(path, ".md");
}

struct pages {
    int folder_fd;
    struct url url;
    struct buf path, text;
    int64_t count;
    int failure; /* an errno */
};

static bool save_page(const struct pages *pages)
{
    const char *name = buf_text(&pages->path);
    int folder = folder_open_parent(pages->folder_fd, &name, FOLDER_MAKE);
    if (folder < 0) {
        return false;
    }
    bool ok = folder_replace(folder, name, buf_str(&pages->text), FOLDER_CACHED);
    close(folder);
    return ok;
}

static void remove_page(const struct pages *pages)
{
    const char *name = buf_text(&pages->path);
    int folder = folder_open_parent(pages->folder_fd, &name, FOLDER_ONLY_LOOK);
    if (folder >= 0) {
        unlinkat(folder, name, 0);
        close(folder);
    }
}

/* The front matter is YAML, in which a JSON string is a string. */
static void compose_page(struct buf *text, const struct record *record)
{
    struct str markdown = record_get(record, RECORD_MARKDOWN);
    buf_add_text(text, "---\nurl: ");
    record_write_value(record, RECORD_URL, text);
    buf_add_text(text, "\ntitle: ");
    json_text_string(text, record_get(record, RECORD_TITLE));
    buf_add_text(text, "\n---\n\n");
    buf_add(text, markdown);
    buf_add_text(text, str_ends(markdown, "\n") ? "" : "\n");
}

static bool is_side_page(const struct record *record)
{
    struct refresh_state state;
    refresh_state_read(&state, record);
    bool is_one = state.flags & JOB_SIDE_PAGE;
    refresh_state_clear(&state);
    return is_one;
}

static bool on_page(void *ctx, const struct record *record, int64_t cursor __attribute__((unused)))
{
    struct pages *pages = ctx;
    int64_t status = record_get_int(record, RECORD_STATUS);
    bool is_left_out = status == 404 || status == 410 || status == 301 || status == 308 ||
                       record_get(record, RECORD_DUPLICATE_OF).ptr || is_side_page(record);
    if (!(is_left_out || (status / 100 == 2 && record_get(record, RECORD_MARKDOWN).ptr)) ||
        !url_parse_stored(&pages->url, record_get(record, RECORD_URL))) {
        return true;
    }
    buf_truncate(&pages->path, 0);
    buf_truncate(&pages->text, 0);
    markdown_folder_path(&pages->path, &pages->url, record->row);
    if (is_left_out) {
        remove_page(pages); /* An earlier run may have written it. */
        return true;
    }
    compose_page(&pages->text, record);
    pages->failure = save_page(pages) ? 0 : errno;
    pages->count += !pages->failure;
    return !pages->failure;
}

bool markdown_folder_write(struct store *store, const struct export_request *request,
                           int64_t *written, struct error *err)
{
    if (request->columns || strcmp(request->path, "-") == 0) {
        return error_set(err, "Markdown goes into a folder and has no columns; use CSV or JSON");
    }
    struct pages pages = {.folder_fd = folder_open(request->path, err)};
    if (pages.folder_fd < 0) {
        return false;
    }
    bool ok = store_read(store, &request->filter, on_page, &pages, err);
    if (pages.failure) {
        ok = error_set(err, "write %s in %s: %s%s", buf_text(&pages.path), request->path,
                       strerror(pages.failure),
                       pages.failure == ENOTDIR ? "; a file or a link is in the way" : "");
    }
    *written = pages.count;
    close(pages.folder_fd);
    url_clear(&pages.url);
    buf_clear(&pages.path);
    buf_clear(&pages.text);
    return ok;
}
