#include "parser/traps/marks.h"

#include <sys/param.h>
#include <xxhash.h>

#include "common/core/base/mem.h"
#include "common/core/base/token.h"

enum {
    SHORT_LINE_WORDS = 12,
    CAPTION_WORDS = 5,
    NEAR_PAGES = 10,
    MOST_WEEKS = 53,
    SMALLEST_YEAR = 1000,
    MOST_MARKS = 512 /* of one page in one list; with so many it is new, and the rest is not read */
};

/* What one line has beyond its page's URL. */
struct line {
    uint64_t digest;
    uint64_t words[SHORT_LINE_WORDS]; /* the first that are no integers */
    size_t word_count, count;
    bool has_year;
    bool is_plain; /* so far it has only what a pager or a calendar's grid has */
};

void marks_clear(struct marks *marks)
{
    free(marks->strong.items);
    free(marks->weak.items);
    seen_cache_clear(&marks->made);
    *marks = (struct marks){0};
}

static uint64_t digest_of_word(struct str word)
{
    uint64_t digest = 0xcbf29ce484222325;
    for (size_t i = 0; i < word.len; i++) {
        digest = (digest ^ (uint8_t)ascii_lower(word.ptr[i])) * 0x100000001b3;
    }
    return digest;
}

static int64_t number_of(struct str run)
{
    int64_t number;
    return ascii_is_digit(run.ptr[0]) && str_to_int(run, &number) ? number : -1;
}

static void add_echo(struct marks *marks, struct str run)
{
    if (marks->echo_count < MARKS_MOST_ECHOES) {
        marks->echoes[marks->echo_count++] = (struct echo){digest_of_word(run), number_of(run)};
    }
}

void marks_begin(struct marks *marks, struct str site, const struct url *url,
                 const struct shape *shape)
{
    struct buf target = {0};
    url_add_decoded(&target, url_target(url));
    marks->strong.count = marks->weak.count = marks->echo_count = 0;
    marks->gist = marks->site = XXH3_64bits(site.ptr, site.len);
    marks->is_dated = shape->is_dated;
    marks->names_month = false;
    for (struct str rest = buf_str(&target), run; (run = shape_cut_run(&rest)).len;) {
        add_echo(marks, run);
    }
    buf_clear(&target);
}

static uint64_t mix(uint64_t digest, uint64_t word)
{
    return XXH3_64bits_withSeed(&word, sizeof word, digest);
}

static void add_mark(struct marks *marks, struct mark_list *list, uint64_t digest)
{
    uint64_t mark = mix(marks->site, digest);
    if (list->count < MOST_MARKS && seen_cache_add(&marks->made, mark)) {
        list->items = mem_grow(list->items, &list->capacity, list->count, sizeof *list->items);
        list->items[list->count++] = mark;
    }
}

void marks_add(struct marks *marks, struct str bytes)
{
    add_mark(marks, &marks->strong, XXH3_64bits(bytes.ptr, bytes.len));
}

void marks_add_at(struct marks *marks, struct str place, struct str bytes)
{
    add_mark(marks, &marks->strong,
             XXH3_64bits_withSeed(bytes.ptr, bytes.len, XXH3_64bits(place.ptr, place.len)));
}

static bool is_near_echo(const struct marks *marks, int64_t number, int64_t distance)
{
    for (size_t i = 0; i < marks->echo_count; i++) {
        if (marks->echoes[i].number >= 0 && llabs(marks->echoes[i].number - number) <= distance) {
            return true;
        }
    }
    return false;
}

static bool is_echo(const struct marks *marks, uint64_t word)
{
    for (size_t i = 0; i < marks->echo_count; i++) {
        if (marks->echoes[i].word == word) {
            return true;
        }
    }
    return false;
}

static bool is_weekday(struct str word)
{
    static const char *const DAYS[] = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};
    for (size_t i = 0; i < COUNT_OF(DAYS); i++) {
        if (str_starts_nocase(word, DAYS[i])) {
            return word.len == 3 || str_ends(word, "day");
        }
    }
    return false;
}

static void add_word(struct line *line, uint64_t word, bool is_integer)
{
    line->digest = (line->digest ^ word) * 0x9E3779B97F4A7C15 + 1;
    line->count++;
    if (!is_integer && line->word_count < SHORT_LINE_WORDS) {
        line->words[line->word_count++] = word;
    }
}

static void read_number(const struct marks *marks, struct line *line, int64_t number)
{
    bool is_year =
        marks->is_dated && number >= SMALLEST_YEAR && number < 3 * (int64_t)SMALLEST_YEAR;
    line->has_year |= is_year;
    line->is_plain &= is_year || is_near_echo(marks, number, NEAR_PAGES) ||
                      (marks->is_dated && number <= MOST_WEEKS);
    if (!is_year && !is_near_echo(marks, number, 1)) {
        add_word(line, (uint64_t)number, true);
    }
}

/* Whether `word` has two numbers with one of `joints` between them. */
static bool joins_numbers(struct str word, const char *joints)
{
    for (size_t i = 1; i + 1 < word.len; i++) {
        if (ascii_is_digit(word.ptr[i - 1]) && word.ptr[i] && strchr(joints, word.ptr[i]) &&
            ascii_is_digit(word.ptr[i + 1])) {
            return true;
        }
    }
    return false;
}

/* As in "Red (12)" or "Showing 41–60 of 500". `rest` follows the word. */
static bool is_count(struct str word, struct str rest)
{
    int64_t count;
    return (str_starts(word, "(") && str_ends(word, ")") &&
            str_to_int(str_head(str_skip(word, 1), word.len - 2), &count)) ||
           (ascii_is_digit(word.ptr[0]) && (str_starts(rest, "of ") || str_starts(rest, "to ")));
}

static void read_word(const struct marks *marks, struct line *line, struct str word)
{
    if (!marks->is_dated && joins_numbers(word, ".,")) {
        line->is_plain = false;
        add_word(line, digest_of_word(word), false);
        return;
    }
    for (struct str run; (run = shape_cut_run(&word)).len;) {
        uint64_t digest = digest_of_word(run);
        if (number_of(run) >= 0) {
            read_number(marks, line, number_of(run));
        } else if (!is_echo(marks, digest) &&
                   !(marks->is_dated && (shape_is_month(run) || is_weekday(run)))) {
            line->is_plain = false;
            add_word(line, digest, false);
        }
    }
}

static bool begins_with_year(struct str text)
{
    return text.len >= 4 && (text.ptr[0] == '1' || text.ptr[0] == '2') &&
           shape_cut_run(&text).len == 4;
}

/* A calendar's caption may name its month in any language. */
static void add_line(struct marks *marks, struct str text)
{
    struct line line = {.is_plain = true};
    while (text.len) {
        struct str word = str_cut(&text, ' ');
        if (begins_with_year(text) && shape_is_month(word)) {
            marks->names_month = true;
            str_cut(&text, ' ');
        } else if (word.len && !is_count(word, text) &&
                   !(marks->skips_tokens && token_is_in(word))) {
            read_word(marks, &line, word);
        }
    }
    if (line.is_plain || (line.has_year && line.word_count <= 2 && line.count <= CAPTION_WORDS)) {
        return;
    }
    marks->gist = mix(marks->gist, line.digest);
    add_mark(marks, line.count > SHORT_LINE_WORDS ? &marks->strong : &marks->weak, line.digest);
    for (size_t i = 0; line.count <= SHORT_LINE_WORDS && i < line.word_count; i++) {
        add_mark(marks, &marks->strong, line.words[i]);
    }
}

void marks_add_text(struct marks *marks, struct str lines)
{
    while (lines.len && marks->strong.count < MOST_MARKS) {
        add_line(marks, str_cut(&lines, '\n'));
    }
}

void marks_write_one(uint64_t mark, struct buf *out)
{
    for (int i = 0; i < MARKS_WIDTH; i++, mark >>= 6) {
        buf_add_char(out, (char)('0' + (mark & 63)));
    }
}

void marks_write(const struct mark_list *list, size_t most, struct buf *out)
{
    size_t count = MIN(list->count, most);
    for (size_t i = 0; i < count; i++) {
        marks_write_one(list->items[i * list->count / count], out);
    }
}
