#include "parser/duplicates/steady_text.h"

#include "common/core/base/sixteen_bytes.h"

#include "common/core/base/token.h"

enum {
    LONGEST_TOKEN = 200,
    MOST_TOKENS = 4 /* different ones */
};

struct tokens {
    struct str found[MOST_TOKENS];
    size_t count;
};

static bool has_two_digits_at(struct str word, size_t at)
{
    return at + 1 < word.len && ascii_is_digit(word.ptr[at]) && ascii_is_digit(word.ptr[at + 1]);
}

/* A time without seconds is more likely a talk's or a train's, and one such as 2:03:59 a race's. */
static bool is_clock(struct str word)
{
    size_t at = str_find(word, ':');
    return at > 1 && at + 3 < word.len && has_two_digits_at(word, at - 2) &&
           has_two_digits_at(word, at + 1) && word.ptr[at + 3] == ':' &&
           has_two_digits_at(word, at + 4);
}

/* As in "in 12 ms", "0.0123s" or "0.042 seconds". `text` begins with a digit. */
static bool is_timing(struct str before, struct str text)
{
    size_t len = 0;
    while (len < text.len && (ascii_is_digit(text.ptr[len]) || text.ptr[len] == '.')) {
        len++;
    }
    struct str unit = str_skip(text, len + str_starts(str_skip(text, len), " "));
    size_t letters = 0;
    while (letters < unit.len && ascii_is_alpha(unit.ptr[letters])) {
        letters++;
    }
    unit = str_head(unit, letters);
    bool is_precise = str_find(str_head(text, len), '.') + 3 < len;
    return (is_precise || str_ends(before, "in ") || str_ends(before, "took ")) &&
           (str_is(unit, "ms") || (is_precise && (str_is(unit, "s") || str_starts(unit, "sec"))));
}

static bool is_token(struct tokens *tokens, struct str word, struct str path)
{
    if (word.len > LONGEST_TOKEN || !token_is_in(word) ||
        memmem(path.ptr, path.len, word.ptr, word.len)) {
        return false;
    }
    for (size_t i = 0; i < tokens->count && i < MOST_TOKENS; i++) {
        if (str_equal(tokens->found[i], word)) {
            return true;
        }
    }
    tokens->found[tokens->count++ % MOST_TOKENS] = word;
    return true;
}

static bool is_in_word(char c)
{
    return (uint8_t)c > ' ';
}

/* The place of the first digit from `at` on, or the text's length. */
static size_t find_digit(struct str text, size_t at)
{
    const size_t step = sizeof(sixteen_bytes);
    for (size_t place = step; place == step && at + step <= text.len; at += place) {
        sixteen_bytes bytes = sixteen_bytes_at(text.ptr + at);
        place = sixteen_bytes_first((sixteen_bytes)((bytes >= '0') & (bytes <= '9')));
    }
    while (at < text.len && !ascii_is_digit(text.ptr[at])) {
        at++;
    }
    return at;
}

/* Only a word with a digit is looked at. Without `tokens` they stay. */
static void add_words(struct buf *out, struct str text, struct str path, struct tokens *tokens)
{
    size_t copied = 0;
    for (size_t at = 0; (at = find_digit(text, at)) < text.len;) {
        size_t start = at;
        while (start > 0 && is_in_word(text.ptr[start - 1])) {
            start--;
        }
        while (at < text.len && is_in_word(text.ptr[at])) {
            at++;
        }
        struct str word = {text.ptr + start, at - start};
        if (is_clock(word) ||
            (ascii_is_digit(word.ptr[0]) &&
             is_timing(str_head(text, start), str_skip(text, start))) ||
            (tokens && is_token(tokens, word, path))) {
            buf_add(out, str_skip(str_head(text, start), copied));
            copied = at;
        }
    }
    buf_add(out, str_skip(text, copied));
}

void steady_text_add(struct buf *out, struct str text, struct str path)
{
    struct tokens tokens = {0};
    size_t start = out->len;
    add_words(out, text, path, &tokens);
    if (tokens.count > MOST_TOKENS) {
        buf_truncate(out, start);
        add_words(out, text, path, NULL);
    }
}
