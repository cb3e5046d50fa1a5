#include "cli/report/summary.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/refresh/refresh_state.h"
#include "common/io/log.h"
#include "common/store/items.h"

enum {
    MOST_ROWS_SEARCHED = 10000,
    LONGEST_EXAMPLE = 240
};

struct search {
    json_t *examples; /* by cause */
    size_t wanted, rows;
};

void summary_add_row(struct buf *out, const char *label, const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int len = vasprintf(&text, format, args);
    va_end(args);
    buf_printf(out, "  %-15s ", label);
    text_add_printable(out, str_of(mem_check(len < 0 ? NULL : text)));
    buf_add_char(out, '\n');
    free(text);
}

static bool on_failure(void *context, const struct record *record, int64_t cursor)
{
    struct search *search = context;
    const char *cause = record_get(record, RECORD_ERROR).ptr;
    (void)cursor;
    if (cause && !json_object_get(search->examples, cause)) {
        struct buf example = {0};
        text_add_printable(&example, str_head(record_get(record, RECORD_URL), LONGEST_EXAMPLE));
        buf_add_text(&example, ": ");
        text_add_printable(&example,
                           str_head(record_get(record, RECORD_ERROR_DETAIL), LONGEST_EXAMPLE));
        json_object_set_new(search->examples, cause, json_string(buf_text(&example)));
        buf_clear(&example);
    }
    return json_object_size(search->examples) < search->wanted &&
           ++search->rows < MOST_ROWS_SEARCHED;
}

static void write_errors(struct buf *out, json_t *errors, struct store *store)
{
    struct search search = {json_object(), json_object_size(errors), 0};
    struct error ignored;
    const char *label = "errors";
    const char *cause;
    json_t *count;
    if (store && search.wanted) {
        store_read(store, &(struct store_filter){.outcome = "failed,refused"}, on_failure, &search,
                   &ignored);
    }
    json_object_foreach (errors, cause, count) {
        const char *example = json_string_value(json_object_get(search.examples, cause));
        summary_add_row(out, label, "%" PRId64 " %s%s%s", (int64_t)json_integer_value(count), cause,
                        example ? ", such as " : "", example ? example : "");
        label = "";
    }
    json_decref(search.examples);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* `totals`, if given, has for each name the number that its count is a part of. */
static void write_group(struct buf *out, const char *label, json_t *group, const json_t *totals)
{
    const char **names = mem_resize(NULL, json_object_size(totals ? totals : group), sizeof *names);
    struct buf line = {0};
    size_t count = 0;
    const char *name;
    json_t *value;
    json_object_foreach (totals ? (json_t *)totals : group, name, value) {
        names[count++] = name;
    }
    qsort(names, count, sizeof *names, by_name);
    for (size_t i = 0; i < count; i++) {
        int64_t part = json_integer_value(json_object_get(group, names[i]));
        buf_add_text(&line, i ? ", " : "");
        if (totals) {
            text_add_printable(&line, str_of(names[i]));
            buf_printf(&line, " %" PRId64 " of %" PRId64, part,
                       (int64_t)json_integer_value(json_object_get(totals, names[i])));
        } else {
            buf_printf(&line, "%" PRId64 " %s", part, names[i]);
        }
    }
    if (count) {
        summary_add_row(out, label, "%s", buf_text(&line));
    }
    buf_clear(&line);
    free(names);
}

static bool on_unreadable(void *example, const struct record *record, int64_t cursor)
{
    struct refresh_state state;
    (void)cursor;
    refresh_state_read(&state, record);
    if (state.unreadable) {
        buf_printf(example, "%s, on %.*s", state.unreadable,
                   STR_ARG(str_head(record_get(record, RECORD_URL), LONGEST_EXAMPLE)));
    }
    refresh_state_clear(&state);
    return ((struct buf *)example)->len == 0;
}

static void write_unreadable(struct buf *out, json_t *counts, struct store *store)
{
    struct buf example = {0};
    write_group(out, "unreadable", counts, NULL);
    if (store && json_object_size(counts)) {
        store_read(store, &(struct store_filter){.lean = true}, on_unreadable, &example,
                   &(struct error){""});
    }
    if (example.len) {
        summary_add_row(out, "", "such as %s; a locale or a regex may tell how to read it",
                        example.ptr);
    }
    buf_clear(&example);
}

static void on_item_count(void *counts, struct str change, int64_t count)
{
    json_object_setn_new(counts, change.ptr, change.len, json_integer(count));
}

static void write_items(struct buf *out, struct store *store)
{
    json_t *counts = json_object();
    struct store_round last;
    struct error ignored;
    if (store && store_last_round(store, &last, &ignored)) {
        store_count_items(store, last.number, on_item_count, counts, &ignored);
    }
    write_group(out, "items", counts, NULL);
    if (json_object_get(counts, "unlisted")) {
        summary_add_row(
            out, "",
            "an unlisted item is gone once a round has read every page that could list it");
    }
    json_decref(counts);
}

/* A 304 is counted among the 3xx, but is no redirect. */
static void write_answers(struct buf *out, const json_t *tallies)
{
    json_t *answers = json_copy(json_object_get(tallies, "status"));
    json_t *same = json_object_get(json_object_get(tallies, "not_modified"), "pages");
    json_int_t others =
        json_integer_value(json_object_get(answers, "3xx")) - json_integer_value(same);
    json_object_set(answers, "not modified", same);
    json_object_del(answers, "3xx");
    if (others > 0) {
        json_object_set_new(answers, "3xx", json_integer(others));
    }
    write_group(out, "answers", answers, NULL);
    json_decref(answers);
}

static int64_t count_pages(const json_t *tallies, const char *group)
{
    return json_integer_value(json_object_get(json_object_get(tallies, group), "pages"));
}

static void write_lesser_pages(struct buf *out, const json_t *tallies)
{
    int64_t copies = count_pages(tallies, "duplicates");
    int64_t hidden = count_pages(tallies, "noindex");
    if (copies) {
        summary_add_row(out, "duplicates",
                        "%" PRId64 " page%s the content of another, which duplicate_of names; "
                        "a folder of Markdown leaves duplicates out",
                        copies, copies == 1 ? " has" : "s have");
    }
    if (hidden) {
        summary_add_row(
            out, "noindex",
            "%" PRId64
            " form%s of other pages %s marked so; a folder of Markdown leaves such pages out",
            hidden, hidden == 1 ? " or variant" : "s or variants", hidden == 1 ? "is" : "are");
    }
}

static void write_rendering(struct buf *out, const json_t *tallies)
{
    int64_t rendered = count_pages(tallies, "rendered");
    int64_t requests =
        json_integer_value(json_object_get(json_object_get(tallies, "resources"), "requests"));
    int64_t shells = count_pages(tallies, "shells");
    if (rendered || requests) {
        summary_add_row(out, "rendered",
                        "%" PRId64 " page%s, with %" PRId64 " request%s of scripts", rendered,
                        rendered == 1 ? "" : "s", requests, requests == 1 ? "" : "s");
    }
    int64_t withheld = count_pages(tallies, "withheld");
    if (withheld) {
        summary_add_row(out, "lacking data",
                        "%" PRId64 " page%s asked for data that robots.txt or the site withholds",
                        withheld, withheld == 1 ? "" : "s");
    }
    if (shells) {
        summary_add_row(out, "not rendered",
                        "%" PRId64 " page%s like an empty shell that scripts would fill; "
                        "--render auto runs them",
                        shells, shells == 1 ? " looks" : "s look");
    }
}

static bool on_passed_over(void *count, const struct record *record, int64_t cursor)
{
    (void)cursor;
    *(int64_t *)count +=
        str_is(record_get(record, RECORD_ERROR), "pdf") &&
        str_contains_nocase(record_get(record, RECORD_ERROR_DETAIL), "poppler-utils");
    return true;
}

/* The tally still counts the PDFs that a retry or `reparse` has read since, so the store is asked.
 */
static int64_t count_passed_over(int64_t tally, struct store *store)
{
    int64_t count = 0;
    bool is_counted = tally && store &&
                      store_read(store, &(struct store_filter){.outcome = "failed", .lean = true},
                                 on_passed_over, &count, &(struct error){""});
    return is_counted ? count : tally;
}

static void write_pdfs(struct buf *out, const json_t *counts, struct store *store)
{
    static const struct {
        const char *tally, *wording;
    } REASONS[] = {
        {"no_poppler", "passed over for lack of poppler; for the text, run: sudo apt install "
                       "poppler-utils"},
        {"no_text", "with no text; a scan needs OCR"},
        {"encrypted", "encrypted"},
        {"damaged", "damaged"},
        {"cut", "cut short, and not read; raise --max-body"},
        {"too_large", "too large to read, at over 128 MB"},
        {"too_slow", "too slow to read; raise --timeout"},
        {"failed", "on which poppler failed"},
    };
    const char *label = "PDFs";
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        int64_t count = json_integer_value(json_object_get(counts, REASONS[i].tally));
        count =
            strcmp(REASONS[i].tally, "no_poppler") == 0 ? count_passed_over(count, store) : count;
        if (count) {
            summary_add_row(out, label, "%" PRId64 " %s", count, REASONS[i].wording);
            label = "";
        }
    }
}

void summary_write(struct buf *out, const json_t *tallies, struct store *store)
{
    write_answers(out, tallies);
    write_group(out, "pages", json_object_get(tallies, "change"), NULL);
    write_items(out, store);
    write_lesser_pages(out, tallies);
    write_rendering(out, tallies);
    int64_t files = count_pages(tallies, "files");
    if (files) {
        summary_add_row(out, "files", "%" PRId64 " saved; a record's key file has the name", files);
    }
    write_errors(out, json_object_get(tallies, "error"), store);
    write_pdfs(out, json_object_get(tallies, "pdf"), store);
    int64_t cut = count_pages(tallies, "truncated");
    if (cut) {
        summary_add_row(out, "truncated",
                        "%" PRId64
                        " page%s not read whole; for a body past its cap, raise --max-body",
                        cut, cut == 1 ? " was" : "s were");
    }
    write_group(out, "jobs not taken", json_object_get(tallies, "unadmitted"), NULL);
    write_group(out, "links not taken", json_object_get(tallies, "skipped"), NULL);
    write_group(out, "empty fields", json_object_get(tallies, "empty"),
                json_object_get(tallies, "field"));
    int64_t guessed = count_pages(tallies, "empty_content");
    if (guessed) {
        summary_add_row(out, "content",
                        "its selectors matched nothing on %" PRId64
                        " page%s, whose main content was guessed",
                        guessed, guessed == 1 ? "" : "s");
    }
    write_group(out, "missing keys", json_object_get(tallies, "keyless"), NULL);
    write_unreadable(out, json_object_get(tallies, "unreadable"), store);
    write_group(out, "dropped", json_object_get(tallies, "dropped"), NULL);
}

void summary_log(struct str rows)
{
    while (rows.len) {
        struct str line = str_cut(&rows, '\n');
        log_report("%.*s", STR_ARG(line));
    }
}
