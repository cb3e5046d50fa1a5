#include "cli/input/seed_layout.h"

#include "cli/input/headerless.h"
#include "cli/input/seed_line.h"
#include "cli/input/url_column.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"

enum {
    SAMPLE_LINES = 50,
    MAX_EXCERPT_BYTES = 60,
};

/* The tab comes last because it may also be padding. */
static const char SEPARATORS[] = {',', ';', '|', '\t'};

/* The first lines that say anything. */
struct sample {
    size_t count;
    struct sample_line {
        struct user_text start;
        struct str text;
    } lines[SAMPLE_LINES];
};

/* Spreadsheets often call a column of row numbers "#". */
static bool is_header_with_number_column(struct str line)
{
    struct str rest = str_skip(line, str_starts(line, "\""));
    if (!str_starts(rest, "#")) {
        return false;
    }
    rest = str_skip(rest, str_starts(rest, "#\"") ? 2 : 1);
    struct csv_row row = {0};
    bool is_header = rest.len && memchr(SEPARATORS, rest.ptr[0], sizeof SEPARATORS) &&
                     !csv_row_read(&row, &(struct user_text){line, 1}, rest.ptr[0]) &&
                     (url_column_is_named_in(&row) || str_contains_nocase(line, "url"));
    csv_row_clear(&row);
    return is_header;
}

static void take_sample(struct sample *sample, struct user_text text)
{
    for (sample->count = 0; text.rest.len && sample->count < SAMPLE_LINES;) {
        struct user_text start = text;
        struct str line = user_text_trim(user_text_take_line(&text));
        if (!seed_line_is_idle(line) || is_header_with_number_column(line)) {
            sample->lines[sample->count++] = (struct sample_line){start, line};
        }
    }
}

static bool check_not_another_format(const struct sample_line *first, struct error *err)
{
    struct str text = first->text;
    struct str inside = str_trim(str_skip(text, 1));
    if (text.ptr[0] == '[' && (inside.len == 0 || strchr("\"{]", inside.ptr[0]))) {
        return error_set(err, "the file is a JSON array; put one URL or job on each line, as "
                              "jq -c '.[]' does");
    }
    if (str_is(text, "{")) {
        return error_set(err,
                         "line %zu: a JSON job runs over several lines; put each on one line, as "
                         "jq -c does",
                         first->start.line);
    }
    if (text.ptr[0] == '<' && !seed_line_is_seed(text)) {
        return error_set(err, "the file is XML or HTML; to crawl a sitemap or the links of a "
                              "page, give its URL as a seed");
    }
    return true;
}

/* Reads `line` as the header. False if no separator gives it a url cell. */
static bool try_header(struct seed_layout *layout, const struct sample_line *line)
{
    for (size_t s = 0; s < COUNT_OF(SEPARATORS); s++) {
        struct user_text after = line->start;
        if (csv_row_read(&layout->header, &after, SEPARATORS[s])) {
            continue;
        }
        for (size_t i = 0; i < layout->header.count; i++) {
            struct str name = csv_row_cell(&layout->header, i);
            if (str_is_nocase(name, "url") || str_is_nocase(name, "'url'")) {
                bool alone = str_find(line->text, SEPARATORS[s]) == line->text.len && i == 0 &&
                             layout->header.count == 1;
                layout->separator = (char)(alone ? 0 : SEPARATORS[s]);
                layout->url_column = i;
                layout->header_line = line->start.line;
                layout->body = after;
                return true;
            }
        }
    }
    return false;
}

/* The index of the header in the sample, or the sample's count. */
static size_t find_header(struct seed_layout *layout, const struct sample *sample)
{
    size_t i = 0;
    while (i < sample->count &&
           (seed_line_is_seed(sample->lines[i].text) || !try_header(layout, &sample->lines[i]))) {
        i++;
    }
    return i;
}

/* What stands above the header is dropped, so it must not be a seed. */
static bool check_title(const struct sample *sample, size_t header, struct error *err)
{
    for (size_t i = 0; i < header; i++) {
        if (seed_line_is_seed(sample->lines[i].text)) {
            return error_set(err,
                             "line %zu could be a seed, or a title above the header on line %zu; "
                             "move it below the header or start it with #",
                             sample->lines[i].start.line, sample->lines[header].start.line);
        }
    }
    return true;
}

/* Of the lines above the first URL, the one that is most like a header when read with `separator`:
 * the first that has a name for URLs, or else the widest. The sample's count if there is none. */
static size_t likeliest_header(struct csv_row *row, const struct sample *sample, char separator)
{
    size_t widest = sample->count;
    size_t width = 1;
    for (size_t i = 0; i < sample->count && !seed_line_is_seed(sample->lines[i].text); i++) {
        struct user_text text = sample->lines[i].start;
        if (csv_row_read(row, &text, separator)) {
            continue;
        }
        if (url_column_has_url_in(row)) {
            break;
        }
        if (row->count > 1 && url_column_is_named_in(row)) {
            return i;
        }
        widest = row->count > width ? i : widest;
        width = row->count > width ? row->count : width;
    }
    return widest;
}

/* A name that holds a separator shows that the line was cut at the wrong one. */
static bool names_a_column(struct str name)
{
    for (size_t s = 0; s < COUNT_OF(SEPARATORS); s++) {
        if (str_find(name, SEPARATORS[s]) < name.len) {
            return false;
        }
    }
    return name.len > 0;
}

static bool refuse_two_columns(const struct seed_layout *layout, struct url_columns columns,
                               struct error *err)
{
    struct buf names = {0};
    text_add_printable(&names,
                       str_head(csv_row_cell(&layout->header, columns.first), MAX_EXCERPT_BYTES));
    buf_add_text(&names, "\" and \"");
    text_add_printable(&names,
                       str_head(csv_row_cell(&layout->header, columns.second), MAX_EXCERPT_BYTES));
    error_set(err, "line %zu: both \"%s\" hold URLs; give the name url to the column to crawl",
              layout->header_line, buf_text(&names));
    buf_clear(&names);
    return false;
}

/* Lays out a table that has no column named url, and counts its columns of URLs. */
static struct url_columns find_table(struct seed_layout *layout, const struct sample *sample)
{
    for (size_t s = 0; s < COUNT_OF(SEPARATORS); s++) {
        size_t header = likeliest_header(&layout->header, sample, SEPARATORS[s]);
        if (header == sample->count) {
            continue;
        }
        struct user_text body = sample->lines[header].start;
        csv_row_read(&layout->header, &body, SEPARATORS[s]);
        struct url_columns columns = url_column_find(body, SEPARATORS[s]);
        if (columns.count && names_a_column(csv_row_cell(&layout->header, columns.first))) {
            layout->separator = SEPARATORS[s];
            layout->url_column = columns.first;
            layout->header_line = sample->lines[header].start.line;
            layout->body = body;
            return columns;
        }
    }
    return (struct url_columns){0};
}

/* Passes over a list's heading, such as "Address". Any other word there is a bad line. */
static void skip_heading(struct seed_layout *layout, const struct sample *sample)
{
    for (size_t i = 0; i < sample->count && !seed_line_is_seed(sample->lines[i].text); i++) {
        for (size_t s = 0; s < COUNT_OF(SEPARATORS); s++) {
            struct user_text body = sample->lines[i].start;
            if (!csv_row_read(&layout->header, &body, SEPARATORS[s]) && layout->header.count == 1 &&
                url_column_is_named_in(&layout->header)) {
                layout->header_line = sample->lines[i].start.line;
                layout->body = body;
                return;
            }
        }
    }
}

/* Whether `line` has the separator, and the line after it is a row with a URL. */
static bool stands_above_a_row(struct csv_row *row, const struct sample_line *line, char separator)
{
    struct user_text next = {line[1].text, 1};
    return str_find(line->text, separator) < line->text.len && !str_starts(next.rest, "{") &&
           !csv_row_read(row, &next, separator) && headerless_is_row(row, line[1].text);
}

/* A URL may hold commas, so a table taken for a list would be crawled as wrong URLs. */
static bool check_not_a_table(struct csv_row *row, struct user_text body, struct error *err)
{
    for (size_t s = 0; s < COUNT_OF(SEPARATORS); s++) {
        if (headerless_is_table(row, body, SEPARATORS[s])) {
            return error_set(err, "the lines could be whole URLs, or the rows of a table with no "
                                  "header; add a first line that names the columns, one of them "
                                  "url, or that says just url");
        }
    }
    struct sample sample;
    take_sample(&sample, body);
    for (size_t i = 0; i + 1 < sample.count && !seed_line_is_seed(sample.lines[i].text); i++) {
        for (size_t s = 0; s < COUNT_OF(SEPARATORS); s++) {
            if (stands_above_a_row(row, &sample.lines[i], SEPARATORS[s])) {
                return error_set(err,
                                 "line %zu: the table has no url column; give that name to the "
                                 "column that holds the URLs",
                                 sample.lines[i].start.line);
            }
        }
    }
    return true;
}

bool seed_layout_find(struct seed_layout *layout, struct str text, struct error *err)
{
    *layout = (struct seed_layout){.body = {text, 1}};
    struct sample sample;
    take_sample(&sample, layout->body);
    if (sample.count > 0 && !check_not_another_format(&sample.lines[0], err)) {
        return false;
    }
    size_t header = find_header(layout, &sample);
    if (header < sample.count) {
        return check_title(&sample, header, err);
    }
    struct url_columns columns = find_table(layout, &sample);
    if (columns.count) {
        return columns.count == 1 || refuse_two_columns(layout, columns, err);
    }
    skip_heading(layout, &sample);
    struct csv_row row = {0};
    bool ok = check_not_a_table(&row, layout->body, err);
    csv_row_clear(&row);
    return ok;
}

void seed_layout_clear(struct seed_layout *layout)
{
    csv_row_clear(&layout->header);
}
