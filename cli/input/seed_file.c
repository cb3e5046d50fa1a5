#include "cli/input/seed_file.h"

#include "cli/input/seed_encoding.h"
#include "cli/input/seed_layout.h"
#include "cli/input/seed_line.h"
#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/url/url.h"

enum {
    MAX_COLUMN_NAME_BYTES = 256,
    MAX_EXCERPT_BYTES = 80,
};

#define NOT_UTF8 "not UTF-8; name the file's character set, as in --encoding windows-1252"

struct reader {
    void (*on_entry)(void *ctx, const struct seed_entry *);
    void *ctx;
    struct seed_layout layout;
    char *keys[CSV_ROW_MAX_CELLS]; /* each column's name in `meta`; NULL if it has none */
    size_t line;
    struct csv_row row;
    struct url url;
    struct error url_error;
    struct buf out;
};

static void report_job(struct reader *reader, struct str job)
{
    reader->on_entry(reader->ctx, &(struct seed_entry){.line = reader->line, .job = job});
}

static void report_problem(struct reader *reader, const char *problem)
{
    reader->on_entry(reader->ctx, &(struct seed_entry){.line = reader->line, .problem = problem});
}

/* Returns NULL, leaving the URL in the reader, or the problem. */
static const char *parse_url(struct reader *reader, struct str text)
{
    if (!url_parse_seed(&reader->url, text, &reader->url_error)) {
        return reader->url_error.text;
    }
    url_add_route(&reader->url, text); /* A fetcher drops it unless the host is rendered. */
    return NULL;
}

static void read_line(struct reader *reader, struct str line)
{
    if (!text_is_utf8(line)) {
        report_problem(reader, NOT_UTF8);
    } else if (line.ptr[0] == '{') {
        report_job(reader, line);
    } else {
        const char *problem = seed_line_narrow(&line);
        problem = problem ? problem : parse_url(reader, line);
        if (problem) {
            report_problem(reader, problem);
        } else {
            report_job(reader, url_href(&reader->url));
        }
    }
}

/* Files that were joined have their header more than once. */
static bool repeats_header(const struct seed_layout *layout, struct str url)
{
    return layout->header_line &&
           (str_is_nocase(url, "url") ||
            str_equal_nocase(url, csv_row_cell(&layout->header, layout->url_column)));
}

static void read_list(struct reader *reader)
{
    for (struct user_text text = reader->layout.body; text.rest.len;) {
        reader->line = text.line;
        struct str line = user_text_trim(user_text_take_line(&text));
        if (!seed_line_is_idle(line) && !repeats_header(&reader->layout, line)) {
            read_line(reader, line);
        }
    }
}

/* In lower case, so that the header's letter case changes nothing. */
static char *key_of(struct str name)
{
    char *key = str_dup(name);
    for (char *c = key; *c; c++) {
        *c = ascii_lower(*c);
    }
    return key;
}

static const char *check_column(const struct csv_row *header, size_t column)
{
    struct str name = csv_row_cell(header, column);
    if (!text_is_utf8(name)) {
        return NOT_UTF8;
    }
    if (name.len > MAX_COLUMN_NAME_BYTES) {
        return "its name is over 256 bytes; shorten it";
    }
    for (size_t i = 0; name.len && i < column; i++) {
        if (str_equal_nocase(csv_row_cell(header, i), name)) {
            return "an earlier column has the same name; rename one";
        }
    }
    return NULL;
}

static bool name_columns(struct reader *reader, struct error *err)
{
    const struct csv_row *header = &reader->layout.header;
    for (size_t i = 0; i < header->count; i++) {
        struct str name = csv_row_cell(header, i);
        const char *problem = check_column(header, i);
        if (problem) {
            text_add_printable(&reader->out, str_head(name, MAX_EXCERPT_BYTES));
            return error_set(err, "line %zu, column %zu (%s): %s", reader->layout.header_line,
                             i + 1, buf_text(&reader->out), problem);
        }
        reader->keys[i] = name.len && i != reader->layout.url_column ? key_of(name) : NULL;
    }
    return true;
}

/* A row with no `meta` to carry stays a bare URL. */
static void report_row(struct reader *reader)
{
    struct buf *out = &reader->out;
    buf_truncate(out, 0);
    buf_add_char(out, '{');
    json_text_put_string(out, "url", url_href(&reader->url));
    json_text_put(out, "meta", STR("{"));
    size_t without_meta = out->len;
    for (size_t i = 0; i < reader->layout.header.count; i++) {
        if (reader->keys[i]) {
            json_text_put_string(out, reader->keys[i], csv_row_cell(&reader->row, i));
        }
    }
    bool has_meta = out->len > without_meta;
    buf_add(out, STR("}}"));
    report_job(reader, has_meta ? buf_str(out) : url_href(&reader->url));
}

static const char *check_row(struct reader *reader)
{
    struct str url = csv_row_cell(&reader->row, reader->layout.url_column);
    if (!text_is_utf8(buf_str(&reader->row.text))) {
        return NOT_UTF8;
    }
    if (reader->row.count > reader->layout.header.count) {
        return "more cells than the header has; put a cell that holds the separator in quotes";
    }
    if (url.len == 0) {
        return "the url cell is empty";
    }
    const char *problem = seed_line_check(url);
    return problem ? problem : parse_url(reader, url);
}

/* A row whose first cell is "#17" or "#fff" cannot be told from one that is commented out. */
static bool may_be_a_row(struct reader *reader, struct str comment)
{
    struct user_text text = {comment, 1};
    return reader->layout.url_column > 0 && comment.len > 1 && comment.ptr[1] != ' ' &&
           !csv_row_read(&reader->row, &text, reader->layout.separator) && !check_row(reader);
}

static void read_row(struct reader *reader, struct user_text *text)
{
    const char *problem = csv_row_read(&reader->row, text, reader->layout.separator);
    struct str url = csv_row_cell(&reader->row, reader->layout.url_column);
    bool quoted_comment = reader->row.count == 1 && str_starts(csv_row_cell(&reader->row, 0), "#");
    if (!problem &&
        (reader->row.count == 0 || quoted_comment || repeats_header(&reader->layout, url))) {
        return;
    }
    problem = problem ? problem : check_row(reader);
    if (problem) {
        report_problem(reader, problem);
    } else {
        report_row(reader);
    }
}

static void read_table(struct reader *reader)
{
    for (struct user_text text = reader->layout.body; text.rest.len;) {
        reader->line = text.line;
        struct user_text after = text;
        struct str line = user_text_trim(user_text_take_line(&after));
        if (!str_starts(line, "#") && !user_text_is_fence(line)) {
            read_row(reader, &text);
            continue;
        }
        text = after;
        if (may_be_a_row(reader, line)) {
            report_problem(reader, "could be a row or a comment; put the first cell in quotes, "
                                   "or a space after the #");
        }
    }
}

bool seed_file_read(struct str bytes, const char *encoding,
                    void (*on_entry)(void *ctx, const struct seed_entry *), void *ctx,
                    struct error *err)
{
    struct reader *reader = mem_new(sizeof *reader);
    reader->on_entry = on_entry;
    reader->ctx = ctx;
    struct buf decoded = {0};
    bool ok = seed_encoding_decode(&bytes, encoding, &decoded, err) &&
              seed_layout_find(&reader->layout, bytes, err) &&
              (!reader->layout.separator || name_columns(reader, err));
    if (ok) {
        (reader->layout.separator ? read_table : read_list)(reader);
    }
    for (size_t i = 0; i < COUNT_OF(reader->keys); i++) {
        free(reader->keys[i]);
    }
    seed_layout_clear(&reader->layout);
    csv_row_clear(&reader->row);
    url_clear(&reader->url);
    buf_clear(&reader->out);
    buf_clear(&decoded);
    free(reader);
    return ok;
}
