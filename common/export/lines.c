#include "common/export/lines.h"

#include "common/core/base/json_text.h"
#include "common/export/atomic_file.h"
#include "common/export/csv.h"
#include "common/export/table.h"

struct lines {
    bool is_csv;
    struct table *table; /* NULL for whole records */
    struct atomic_file file;
    struct buf line;
    int64_t count;
};

static bool send_line(struct lines *lines)
{
    bool ok = atomic_file_add(&lines->file, buf_str(&lines->line));
    buf_truncate(&lines->line, 0);
    return ok;
}

void lines_add_row(struct buf *line, const struct table_row *row, bool is_csv)
{
    if (is_csv) {
        csv_add_row(line, row->values, row->count);
        return;
    }
    buf_add_char(line, '{');
    for (size_t i = 0; i < row->count; i++) {
        json_text_key(line, row->titles[i]);
        json_text_compact(line, row->values[i]);
    }
    buf_add_text(line, "}\n");
}

static bool on_row(void *ctx, const struct table_row *row)
{
    struct lines *lines = ctx;
    lines_add_row(&lines->line, row, lines->is_csv);
    lines->count++;
    return send_line(lines);
}

static bool on_record(void *ctx, const struct record *record)
{
    struct lines *lines = ctx;
    if (lines->table) {
        return table_rows(lines->table, record, on_row, lines);
    }
    record_write(record, &lines->line);
    buf_add_char(&lines->line, '\n');
    lines->count++;
    return send_line(lines);
}

static bool write_lines(struct store *store, const struct export_request *request,
                        struct lines *lines, struct error *err)
{
    if (!atomic_file_open(&lines->file, request->path, err)) {
        return false;
    }
    if (lines->is_csv) {
        const struct table_row *header = table_header(lines->table);
        csv_add_header(&lines->line, header->titles, header->count);
        send_line(lines);
    }
    enum records_grain grain = lines->table ? table_grain(lines->table) : RECORDS_BY_PAGE;
    if (!records_read(store, &request->filter, grain, on_record, lines, err)) {
        atomic_file_abandon(&lines->file);
        return false;
    }
    return atomic_file_close(&lines->file, err);
}

static bool write_file(struct store *store, const struct export_request *request, bool is_csv,
                       int64_t *written, struct error *err)
{
    struct lines lines = {.is_csv = is_csv};
    if (is_csv || request->columns) {
        lines.table = table_new(store, request, err);
        if (!lines.table) {
            return false;
        }
    }
    bool ok = write_lines(store, request, &lines, err);
    *written = lines.count;
    table_free(lines.table);
    buf_clear(&lines.line);
    return ok;
}

bool lines_write_jsonl(struct store *store, const struct export_request *request, int64_t *written,
                       struct error *err)
{
    return write_file(store, request, false, written, err);
}

bool lines_write_csv(struct store *store, const struct export_request *request, int64_t *written,
                     struct error *err)
{
    return write_file(store, request, true, written, err);
}
