#include "common/export/link_report.h"

#include <inttypes.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/suggest.h"
#include "common/core/base/text.h"
#include "common/export/atomic_file.h"
#include "common/export/csv.h"
#include "common/export/lines.h"

static const char *const TITLES[LINK_COLUMN_COUNT] = {
    [LINK_COLUMN_VERDICT] = "verdict", [LINK_COLUMN_REASON] = "reason",
    [LINK_COLUMN_URL] = "url",         [LINK_COLUMN_PAGE] = "page",
    [LINK_COLUMN_TEXT] = "text",       [LINK_COLUMN_ELEMENT] = "element",
    [LINK_COLUMN_STATUS] = "status",   [LINK_COLUMN_REDIRECTS] = "redirects",
    [LINK_COLUMN_DETAIL] = "detail",
};

/* A redirect in a site's menu would otherwise bury the broken links under a line for each page. */
enum {
    MOST_PAGES_OF_REDIRECT = 10
};

struct printing {
    FILE *out;
    int64_t pages, hidden_pages; /* under the last heading */
    struct buf heading, line, text;
};

/* Appends a JSON string between `before` and `after`. Returns false, and appends nothing, for null.
 */
static bool add_part(struct printing *printing, const char *before, struct str json,
                     const char *after)
{
    buf_truncate(&printing->text, 0);
    if (!json_text_unquote(&printing->text, json)) {
        return false;
    }
    buf_add_text(&printing->line, before);
    text_add_printable(&printing->line, buf_str(&printing->text));
    buf_add_text(&printing->line, after);
    return true;
}

static void end_heading(struct printing *printing)
{
    if (printing->hidden_pages) {
        fprintf(printing->out, "    and from %" PRId64 " more, which -o FILE.csv lists\n",
                printing->hidden_pages);
    }
    printing->pages = printing->hidden_pages = 0;
}

static void print_heading_once(struct printing *printing, const struct str *values)
{
    buf_truncate(&printing->line, 0);
    add_part(printing, "", values[LINK_COLUMN_VERDICT], "");
    add_part(printing, " ", values[LINK_COLUMN_REASON], "");
    add_part(printing, " ", values[LINK_COLUMN_URL], "");
    for (struct str rest = values[LINK_COLUMN_REDIRECTS], hop; json_text_element(&rest, &hop);) {
        add_part(printing, " -> ", hop, "");
    }
    add_part(printing, " (", values[LINK_COLUMN_DETAIL], ")");
    if (!str_equal(buf_str(&printing->line), buf_str(&printing->heading))) {
        end_heading(printing);
        fprintf(printing->out, "%s\n", buf_text(&printing->line));
        buf_truncate(&printing->heading, 0);
        buf_add(&printing->heading, buf_str(&printing->line));
    }
}

static bool on_finding_to_print(void *ctx, const struct str *values)
{
    struct printing *printing = ctx;
    print_heading_once(printing, values);
    buf_truncate(&printing->line, 0);
    if (++printing->pages > MOST_PAGES_OF_REDIRECT &&
        str_is(values[LINK_COLUMN_VERDICT], "\"redirected\"")) {
        printing->hidden_pages++;
    } else if (add_part(printing, "    linked from ", values[LINK_COLUMN_PAGE], "")) {
        add_part(printing, " as \"", values[LINK_COLUMN_TEXT], "\"");
        if (!str_is(values[LINK_COLUMN_ELEMENT], "\"a\"")) {
            add_part(printing, " in <", values[LINK_COLUMN_ELEMENT], ">");
        }
        fprintf(printing->out, "%s\n", buf_text(&printing->line));
    }
    return !ferror(printing->out);
}

bool link_report_print(FILE *out, const struct link_findings *findings, struct error *err)
{
    struct printing printing = {.out = out};
    bool ok = link_findings_each(findings, on_finding_to_print, &printing, err);
    end_heading(&printing);
    fflush(out);
    buf_clear(&printing.heading);
    buf_clear(&printing.line);
    buf_clear(&printing.text);
    return ok;
}

struct columns {
    size_t count;
    size_t chosen[LINK_COLUMN_COUNT];
    const char *titles[LINK_COLUMN_COUNT];
};

static bool add_column(struct columns *columns, struct str title, struct error *err)
{
    size_t column = 0;
    while (column < LINK_COLUMN_COUNT && !str_is(title, TITLES[column])) {
        column++;
    }
    if (column == LINK_COLUMN_COUNT) {
        suggest_error(err, "column", title, TITLES, LINK_COLUMN_COUNT);
        return error_wrap(err, "a link check writes findings, not records");
    }
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->chosen[i] == column) {
            return error_set(err, "the column \"%s\" is named twice", TITLES[column]);
        }
    }
    columns->chosen[columns->count] = column;
    columns->titles[columns->count++] = TITLES[column];
    return true;
}

/* `list` is NULL for all. */
static bool choose_columns(struct columns *columns, const char *list, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; !list && i < LINK_COLUMN_COUNT; i++) {
        add_column(columns, str_of(TITLES[i]), err);
    }
    for (struct str rest = str_of(list); ok && rest.ptr;) {
        ok = add_column(columns, str_trim(str_cut(&rest, ',')), err);
    }
    return ok;
}

static bool is_named(const struct export_format *format, const char *name)
{
    return format && str_is(str_of(format->name), name);
}

bool link_report_takes(const struct export_format *format)
{
    return is_named(format, "csv") || is_named(format, "jsonl") || is_named(format, "xlsx");
}

bool link_report_check(const struct export_request *request, struct error *err)
{
    if (is_named(request->format, "xlsx")) {
        return error_set(err, "a link check writes its findings as .csv or .jsonl; a spreadsheet "
                              "opens the first");
    }
    return !link_report_takes(request->format) ||
           choose_columns(&(struct columns){0}, request->columns, err);
}

struct writing {
    struct columns columns;
    bool is_csv;
    struct atomic_file file;
    struct buf line;
    int64_t count;
};

static bool on_finding_to_write(void *ctx, const struct str *values)
{
    struct writing *writing = ctx;
    struct columns *columns = &writing->columns;
    struct str chosen[LINK_COLUMN_COUNT];
    for (size_t i = 0; i < columns->count; i++) {
        chosen[i] = values[columns->chosen[i]];
    }
    buf_truncate(&writing->line, 0);
    lines_add_row(&writing->line, &(struct table_row){columns->count, columns->titles, chosen},
                  writing->is_csv);
    writing->count++;
    return atomic_file_add(&writing->file, buf_str(&writing->line));
}

bool link_report_write(const struct link_findings *findings, const struct export_request *request,
                       int64_t *written, struct error *err)
{
    struct writing writing = {.is_csv = is_named(request->format, "csv")};
    if (!link_report_check(request, err) ||
        !choose_columns(&writing.columns, request->columns, err) ||
        !atomic_file_open(&writing.file, request->path, err)) {
        return false;
    }
    if (writing.is_csv) {
        csv_add_header(&writing.line, writing.columns.titles, writing.columns.count);
        atomic_file_add(&writing.file, buf_str(&writing.line));
    }
    bool ok = link_findings_each(findings, on_finding_to_write, &writing, err);
    if (!ok) {
        atomic_file_abandon(&writing.file);
    }
    *written = writing.count;
    buf_clear(&writing.line);
    return ok && atomic_file_close(&writing.file, err);
}
