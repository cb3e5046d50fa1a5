#include "common/core/policy/robots_pattern.h"

#include "common/core/base/mem.h"
#include "common/core/url/url.h"

/* Normalized text has no control characters, so these cannot be mistaken for a '*' or a '$' that
 * was written as an escape. */
#define ANYTHING '\n'
#define END '\r'

/* Delimiters that match their own escapes. RFC 9309 has "?u=https://a" match "?u=https%3A%2F%2Fa",
 * but a slash in a path is not "%2F". */
#define MERGED_IN_PATH "!$()*,:@"
#define MERGED_IN_QUERY MERGED_IN_PATH "/"

enum {
    ASCII_COUNT = 128,
    WORD_BITS = 64,
};

/* `in_query` carries over from one piece of a pattern to the next. */
static void add_normalized(struct buf *out, struct str text, bool *in_query)
{
    size_t path_len = *in_query ? 0 : str_find(text, '?');
    url_add_normalized(out, str_head(text, path_len), MERGED_IN_PATH);
    url_add_normalized(out, str_skip(text, path_len), MERGED_IN_QUERY);
    *in_query = *in_query || path_len < text.len;
}

void robots_pattern_compile(struct buf *out, struct str value)
{
    bool anchored = str_ends(value, "$");
    bool in_query = false;
    for (struct str rest = str_head(value, value.len - anchored); rest.ptr;) {
        add_normalized(out, str_cut(&rest, '*'), &in_query);
        if (rest.ptr) {
            buf_add_char(out, ANYTHING);
        }
    }
    if (anchored) {
        buf_add_char(out, END);
    }
}

/* A pattern without a '?' was normalized as a path throughout, though a wildcard may carry it into
 * the query. It gets the target spelled the same way. */
static struct robots_spelling *spelling_for(struct str pattern, struct robots_target *target)
{
    bool names_query = str_find(pattern, '?') < pattern.len;
    struct robots_spelling *spelling = &target->spellings[names_query];
    if (!spelling->text.ptr) {
        bool in_query = false;
        if (names_query) {
            add_normalized(&spelling->text, target->raw, &in_query);
        } else {
            url_add_normalized(&spelling->text, target->raw, MERGED_IN_PATH);
        }
        buf_add_char(&spelling->text, END);
    }
    return spelling;
}

static void index_positions(struct robots_spelling *spelling)
{
    spelling->words = spelling->text.len / WORD_BITS + 2;
    spelling->positions = mem_new(ASCII_COUNT * spelling->words * sizeof *spelling->positions);
    for (size_t i = 0; i < spelling->text.len; i++) {
        uint64_t *bitmap = spelling->positions + (size_t)spelling->text.ptr[i] * spelling->words;
        bitmap[i / WORD_BITS] |= UINT64_C(1) << i % WORD_BITS;
    }
}

/* Bit n is set if the text has `c` at `at` + n. */
static uint64_t positions_from(const struct robots_spelling *spelling, char c, size_t at)
{
    const uint64_t *word = spelling->positions + (size_t)c * spelling->words + at / WORD_BITS;
    size_t shift = at % WORD_BITS;
    return word[0] >> shift | word[1] << 1 << (WORD_BITS - 1 - shift);
}

/* Moves `at` past the next occurrence of `piece`. A file can hold 40,000 wildcard rules, and
 * memmem() would read the whole URL for each; this tries 64 starting points in a step. */
static bool skip_past(struct robots_spelling *spelling, struct str piece, size_t *at)
{
    if (!spelling->positions) {
        index_positions(spelling);
    }
    for (size_t start = *at; start + piece.len <= spelling->text.len; start += WORD_BITS) {
        uint64_t candidates = UINT64_MAX;
        for (size_t i = 0; candidates && i < piece.len; i++) {
            candidates &= positions_from(spelling, piece.ptr[i], start + i);
        }
        if (candidates) {
            *at = start + (size_t)__builtin_ctzll(candidates) + piece.len;
            return true;
        }
    }
    return false;
}

/* The earliest place for each piece leaves most room for the rest, so nothing is tried twice. */
bool robots_pattern_matches(struct str pattern, struct robots_target *target)
{
    struct robots_spelling *spelling = spelling_for(pattern, target);
    struct str prefix = str_cut(&pattern, ANYTHING);
    size_t at = prefix.len;
    bool matches = str_equal(str_head(buf_str(&spelling->text), at), prefix);
    while (matches && pattern.len) {
        matches = skip_past(spelling, str_cut(&pattern, ANYTHING), &at);
    }
    return matches;
}

void robots_target_clear(struct robots_target *target)
{
    for (size_t i = 0; i < COUNT_OF(target->spellings); i++) {
        buf_clear(&target->spellings[i].text);
        free(target->spellings[i].positions);
    }
    *target = (struct robots_target){0};
}
