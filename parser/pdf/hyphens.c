#include "parser/pdf/hyphens.h"

#include <sys/param.h>
#include <unicase.h>
#include <unistr.h>

#include "common/core/base/mem.h"
#include "parser/pdf/letters.h"

#define SOFT_HYPHEN "\xC2\xAD"
#define UNICODE_HYPHEN "\xE2\x80\x90"

enum {
    LONGEST_WORD_BYTES = 100,
    SHORTEST_PART = 3 /* of a compound; "in" and "to" are syllables of too many words */
};

/* FNV-1a, without regard to case. It can go on from the digest of a word's first part. */
#define EMPTY_DIGEST UINT64_C(0xCBF29CE484222325)

static uint64_t digest_on(uint64_t digest, struct str text)
{
    while (text.len) {
        digest = (digest ^ uc_tolower(letters_take(&text))) * UINT64_C(0x100000001B3);
    }
    return digest;
}

static struct str first_word(struct str text)
{
    struct str rest = text;
    while (uc_is_alpha(letters_first(rest))) {
        letters_take(&rest);
    }
    return str_head(text, text.len - rest.len);
}

static struct str last_word(struct str text)
{
    size_t at = text.len;
    for (ucs4_t c;
         text.len - at < LONGEST_WORD_BYTES && uc_is_alpha(c = letters_last(str_head(text, at)));) {
        uint8_t bytes[4];
        at -= (size_t)u8_uctomb(bytes, c, sizeof bytes);
    }
    return str_skip(text, at);
}

static struct str without_hyphen(struct str line)
{
    const char *hyphen = str_ends(line, SOFT_HYPHEN)      ? SOFT_HYPHEN
                         : str_ends(line, UNICODE_HYPHEN) ? UNICODE_HYPHEN
                         : str_ends(line, "-")            ? "-"
                                                          : "";
    return str_head(line, line.len - strlen(hyphen));
}

bool hyphens_end(struct str line)
{
    struct str rest = without_hyphen(line);
    return rest.len < line.len && uc_is_alnum(letters_last(rest));
}

static void add_word(struct hyphens *hyphens, uint64_t digest)
{
    hyphens->words =
        mem_grow(hyphens->words, &hyphens->capacity, hyphens->count, sizeof *hyphens->words);
    hyphens->words[hyphens->count++] = digest;
}

/* Adds each word, and each pair that a hyphen joins. */
static void add_words(struct hyphens *hyphens, struct str text)
{
    while (text.len) {
        struct str word = first_word(text);
        text = str_skip(text, word.len);
        if (word.len) {
            add_word(hyphens, digest_on(EMPTY_DIGEST, word));
        }
        if (word.len && str_starts(text, "-")) {
            word.len += 1 + first_word(str_skip(text, 1)).len;
            add_word(hyphens, digest_on(EMPTY_DIGEST, word));
        }
        if (text.len) {
            letters_take(&text);
        }
    }
}

static int by_value(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

void hyphens_init(struct hyphens *hyphens, const struct layout *layout)
{
    *hyphens = (struct hyphens){0};
    add_word(hyphens, 0); /* qsort() and bsearch() take no NULL */
    bool is_broken = false;
    for (size_t i = 0; i < layout->count; i++) {
        struct str text = layout_text(layout, &layout->lines[i]);
        text = str_skip(text, is_broken ? first_word(text).len : 0);
        is_broken = hyphens_end(text);
        if (is_broken) {
            text = without_hyphen(text);
            text.len -= last_word(text).len;
        }
        add_words(hyphens, text);
    }
    qsort(hyphens->words, hyphens->count, sizeof *hyphens->words, by_value);
}

void hyphens_clear(struct hyphens *hyphens)
{
    free(hyphens->words);
    *hyphens = (struct hyphens){0};
}

static bool knows(const struct hyphens *hyphens, struct str head, const char *between,
                  struct str tail)
{
    uint64_t digest = digest_on(digest_on(digest_on(EMPTY_DIGEST, head), str_of(between)), tail);
    return bsearch(&digest, hyphens->words, hyphens->count, sizeof digest, by_value) != NULL;
}

static bool knows_part(const struct hyphens *hyphens, struct str part)
{
    return part.len >= SHORTEST_PART && knows(hyphens, part, "", STR(""));
}

/* What takes the place of the hyphen that followed `before`. */
static const char *joint_of(const struct hyphens *hyphens, struct str before, struct str line)
{
    struct str head = last_word(before);
    struct str tail = first_word(line);
    if (!head.len || !tail.len) {
        return "-";
    }
    if (knows(hyphens, head, "", tail)) {
        return "";
    }
    if (str_is(tail, "and") || str_is(tail, "or") || str_is(tail, "und") || str_is(tail, "oder")) {
        return "- "; /* as in "pre- and post-war" */
    }
    /* Typesetters break a word that has hyphens only at one of those. */
    bool has_other_hyphen = str_ends(str_head(before, before.len - head.len), "-") ||
                            str_starts(str_skip(line, tail.len), "-");
    bool changes_case = uc_is_upper(letters_last(head)) != uc_is_upper(letters_first(tail));
    bool is_compound =
        knows(hyphens, head, "-", tail) || (knows_part(hyphens, head) && knows_part(hyphens, tail));
    return has_other_hyphen || changes_case || is_compound ? "-" : "";
}

/* A dash between words may end a line, and so may a part of an address or of a name in code. */
static bool needs_no_space(struct str text, struct str line)
{
    const char *space = memrchr(text.ptr + text.len - MIN(text.len, LONGEST_WORD_BYTES), ' ',
                                MIN(text.len, LONGEST_WORD_BYTES));
    struct str word = space ? str_skip(text, (size_t)(space + 1 - text.ptr)) : STR("");
    bool ends_in_dash = str_ends(word, "—") || str_ends(word, "–");
    return (ends_in_dash && word.len > strlen("—")) || str_ends(word, "://") ||
           str_ends(word, "_") ||
           (letters_need_no_space(letters_last(text)) &&
            letters_need_no_space(letters_first(line)));
}

void hyphens_join(const struct hyphens *hyphens, struct buf *text, struct str line)
{
    struct str before = buf_str(text);
    if (hyphens_end(before)) {
        const char *joint =
            str_ends(before, SOFT_HYPHEN) ? "" : joint_of(hyphens, without_hyphen(before), line);
        buf_truncate(text, without_hyphen(before).len);
        buf_add_text(text, joint);
    } else if (before.len && !needs_no_space(before, line)) {
        buf_add_char(text, ' ');
    }
    buf_add(text, line);
}
