#include "common/export/deferred.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/export/atomic_file.h"
#include "common/export/csv.h"
#include "common/export/lines.h"
#include "common/store/frontier.h"

enum {
    LINKS_AT_ONCE = 5000
};

static const char *TITLES[] = {"url", "reason", "parent", "depth"};

struct deferred {
    const char *host;
    bool is_csv;
    struct store_link_filter filter;
    struct url url;
    struct buf text, values[COUNT_OF(TITLES)];
    int64_t read, written;
};

static void on_link(void *ctx, const struct found_link *link, int64_t cursor)
{
    struct deferred *deferred = ctx;
    struct str reason = link->reason;
    const struct str texts[] = {link->url, str_cut(&reason, ' '), link->parent};
    struct str values[COUNT_OF(TITLES)];
    deferred->filter.after = cursor;
    deferred->read++;
    if (deferred->host && !(url_parse(&deferred->url, link->url, NULL) &&
                            str_is_nocase(url_host(&deferred->url), deferred->host))) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(TITLES); i++) {
        struct buf *value = &deferred->values[i];
        buf_truncate(value, 0);
        if (i == COUNT_OF(texts)) {
            buf_add_int(value, link->depth);
        } else if (texts[i].ptr) {
            json_text_string(value, texts[i]);
        }
        values[i] = value->len ? buf_str(value) : STR("null");
    }
    lines_add_row(&deferred->text, &(struct table_row){COUNT_OF(TITLES), TITLES, values},
                  deferred->is_csv);
    deferred->written++;
}

/* Nothing is written while the store is being read, since a slow reader would hold it up. */
static bool write_all(struct store *store, struct deferred *deferred, struct atomic_file *file,
                      struct error *err)
{
    bool is_writing = true;
    if (deferred->is_csv) {
        csv_add_header(&deferred->text, TITLES, COUNT_OF(TITLES));
    }
    do {
        deferred->read = 0;
        if (!store_read_links(store, &deferred->filter, on_link, deferred, err)) {
            atomic_file_abandon(file);
            return false;
        }
        is_writing = atomic_file_add(file, buf_str(&deferred->text));
        buf_truncate(&deferred->text, 0);
    } while (is_writing && deferred->read == LINKS_AT_ONCE);
    return atomic_file_close(file, err);
}

bool deferred_write(struct store *store, const struct export_request *request, int64_t *written,
                    struct error *err)
{
    struct deferred deferred = {.host = request->filter.host,
                                .is_csv = str_is(str_of(request->format->name), "csv"),
                                .filter = {.which = STORE_PUT_OFF, .most = LINKS_AT_ONCE}};
    struct atomic_file file;
    bool ok =
        atomic_file_open(&file, request->path, err) && write_all(store, &deferred, &file, err);
    *written = deferred.written;
    for (size_t i = 0; i < COUNT_OF(TITLES); i++) {
        buf_clear(&deferred.values[i]);
    }
    buf_clear(&deferred.text);
    url_clear(&deferred.url);
    return ok;
}
