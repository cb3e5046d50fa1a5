#include "common/export/workbook.h"

#include <inttypes.h>
#include <libgen.h>
#include <unistr.h>
#include <xlsxwriter.h>

#include "common/core/base/mem.h"
#include "common/export/atomic_file.h"
#include "common/export/csv.h"
#include "common/export/table.h"
#include "common/io/log.h"

enum {
    SHEET_ROWS = 1048575, /* below the header */
    CELL_CHARACTERS = 32767,
    EXACT_DIGITS = 15, /* Excel rounds a longer number, so that stays text */
    COLUMN_WIDTH = 18
};

struct workbook {
    struct table *table;
    lxw_workbook *book;
    lxw_worksheet *sheet;
    lxw_format *bold, *decimals[EXACT_DIGITS + 1];
    struct buf text, safe;
    int64_t sheet_rows, rows, bytes, cut;
    lxw_error fault;
};

/* Excel would read _x0041_ as a letter, and XML cannot hold U+FFFE or U+FFFF. Returns whether all
 * of the text has fitted. */
static bool make_safe(struct buf *safe, struct str text)
{
    buf_truncate(safe, 0);
    for (size_t room = CELL_CHARACTERS, len; text.len; text = str_skip(text, len)) {
        ucs4_t c;
        len = (size_t)u8_mbtouc(&c, (const uint8_t *)text.ptr, text.len);
        bool is_escape = text.len >= 7 && str_starts(text, "_x") && text.ptr[6] == '_' &&
                         ascii_hex(text.ptr[2]) >= 0;
        size_t needed = is_escape ? strlen("_x005F_") : c > 0xFFFF ? 2 : 1;
        if (needed > room) {
            return false;
        }
        room -= needed;
        buf_add(safe, is_escape                          ? STR("_x005F_")
                      : !c || c == 0xFFFE || c == 0xFFFF ? STR("\uFFFD")
                                                         : str_head(text, len));
    }
    return true;
}

static lxw_error write_text(struct workbook *workbook, lxw_row_t row, lxw_col_t column,
                            struct str text, lxw_format *format)
{
    workbook->cut += !make_safe(&workbook->safe, text);
    workbook->bytes += (int64_t)workbook->safe.len;
    struct str safe = buf_str(&workbook->safe);
    /* The library takes such a string for XML of its own, and would not escape it. */
    if (str_starts(safe, "<r>") && str_ends(safe, "</r>")) {
        lxw_rich_string_tuple *parts[] = {
            &(lxw_rich_string_tuple){.string = "<"},
            &(lxw_rich_string_tuple){.string = workbook->safe.ptr + 1}, NULL};
        return worksheet_write_rich_string(workbook->sheet, row, column, parts, format);
    }
    return worksheet_write_string(workbook->sheet, row, column, safe.ptr, format);
}

/* A format shows as many decimals as the page had. */
static lxw_format *format_of(struct workbook *workbook, size_t decimals)
{
    if (!workbook->decimals[decimals]) {
        char *code = mem_printf("0%.*s", decimals ? (int)decimals + 1 : 0, ".000000000000000");
        workbook->decimals[decimals] = mem_check(workbook_add_format(workbook->book));
        format_set_num_format(workbook->decimals[decimals], code);
        free(code);
    }
    return workbook->decimals[decimals];
}

static lxw_error write_value(struct workbook *workbook, lxw_row_t row, lxw_col_t column,
                             struct str json)
{
    if (str_is(json, "true") || str_is(json, "false")) {
        return worksheet_write_boolean(workbook->sheet, row, column, json.ptr[0] == 't', NULL);
    }
    buf_truncate(&workbook->text, 0);
    csv_add_readable(&workbook->text, json);
    const char *text = buf_text(&workbook->text);
    size_t point = str_find(json, '.');
    size_t digits = json.len - (point < json.len) - str_starts(json, "-");
    if (json.len && strchr("-0123456789", json.ptr[0]) && digits <= EXACT_DIGITS &&
        !strpbrk(text, "eE")) {
        return worksheet_write_number(
            workbook->sheet, row, column, strtod(text, NULL),
            format_of(workbook, point < json.len ? json.len - point - 1 : 0));
    }
    return *text ? write_text(workbook, row, column, buf_str(&workbook->text), NULL) : LXW_NO_ERROR;
}

static void add_sheet(struct workbook *workbook)
{
    const struct table_row *header = table_header(workbook->table);
    workbook->sheet = workbook_add_worksheet(workbook->book, NULL);
    workbook->fault = workbook->sheet ? LXW_NO_ERROR : LXW_ERROR_CREATING_TMPFILE;
    if (workbook->sheet) {
        worksheet_freeze_panes(workbook->sheet, 1, 0);
        worksheet_set_column(workbook->sheet, 0, (lxw_col_t)(header->count - 1), COLUMN_WIDTH,
                             NULL);
    }
    for (lxw_col_t i = 0; !workbook->fault && i < header->count; i++) {
        workbook->fault = write_text(workbook, 0, i, str_of(header->titles[i]), workbook->bold);
    }
}

static bool on_row(void *ctx, const struct table_row *row)
{
    struct workbook *workbook = ctx;
    if (workbook->rows && workbook->rows % workbook->sheet_rows == 0) {
        add_sheet(workbook);
    }
    lxw_row_t number = (lxw_row_t)(1 + workbook->rows++ % workbook->sheet_rows);
    for (lxw_col_t i = 0; !workbook->fault && i < row->count; i++) {
        workbook->fault = write_value(workbook, number, i, row->values[i]);
        workbook->bytes += 64;
    }
    return !workbook->fault;
}

static bool on_record(void *ctx, const struct record *record)
{
    return table_rows(((struct workbook *)ctx)->table, record, on_row, ctx);
}

/* The library does not check its writes of rows, so a full disk shows only in the stream's state.
 */
static bool close_book(struct workbook *workbook, const char *path, struct error *err)
{
    bool is_whole = true;
    lxw_worksheet *sheet;
    LXW_FOREACH_WORKSHEET(sheet, workbook->book)
    {
        is_whole &= fflush(sheet->optimize_tmpfile) == 0 && !ferror(sheet->optimize_tmpfile);
    }
    workbook->book->options.use_zip64 = workbook->bytes > INT32_MAX;
    lxw_error closing = workbook_close(workbook->book);
    lxw_error fault = workbook->fault ? workbook->fault : closing;
    return (is_whole && !fault) ||
           error_set(err, "write %s: %s", path,
                     fault ? lxw_strerror(fault) : "the disk is full, or has failed");
}

/* The rows wait in a file beside the workbook, since /tmp may be memory. */
static bool write_book(struct workbook *workbook, struct store *store,
                       const struct export_request *request, const struct atomic_file *file,
                       struct error *err)
{
    char *folder = mem_strdup(file->draft);
    lxw_workbook_options options = {.constant_memory = true,
                                    .tmpdir = folder ? dirname(folder) : NULL};
    workbook->book = mem_check(workbook_new_opt(file->draft ? file->draft : file->path, &options));
    workbook->bold = mem_check(workbook_add_format(workbook->book));
    format_set_bold(workbook->bold);
    add_sheet(workbook);
    bool is_read =
        workbook->fault || records_read(store, &request->filter, table_grain(workbook->table),
                                        on_record, workbook, err);
    bool ok = close_book(workbook, request->path, is_read ? err : &(struct error){""}) && is_read;
    free(folder);
    return ok;
}

bool workbook_write_sheets(struct store *store, const struct export_request *request,
                           int64_t sheet_rows, int64_t *written, struct error *err)
{
    if (strcmp(request->path, "-") == 0) {
        return error_set(err, "a workbook needs a file; add -o FILE.xlsx");
    }
    struct workbook workbook = {.table = table_new(store, request, err), .sheet_rows = sheet_rows};
    struct atomic_file file;
    bool ok = workbook.table && atomic_file_open(&file, request->path, err);
    if (ok && !write_book(&workbook, store, request, &file, err)) {
        atomic_file_abandon(&file);
        ok = false;
    }
    ok = ok && atomic_file_close(&file, err);
    if (ok && workbook.cut) {
        log_warn("%" PRId64 " cells were cut at Excel's limit of 32,767 characters; CSV and JSON "
                 "Lines have them whole",
                 workbook.cut);
    }
    *written = workbook.rows;
    table_free(workbook.table);
    buf_clear(&workbook.text);
    buf_clear(&workbook.safe);
    return ok;
}

bool workbook_write(struct store *store, const struct export_request *request, int64_t *written,
                    struct error *err)
{
    return workbook_write_sheets(store, request, SHEET_ROWS, written, err);
}
