#include "parser/html/tag_skipper.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Only the low five bits of a byte count. That folds letter case, and the few other bytes that it
 * mistakes for letters cost a needless look and nothing else. */
static void allow(struct tag_skipper *skipper, struct str prefix, size_t position, uint32_t bit)
{
    for (size_t i = 0; i < prefix.len; i++) {
        skipper->names[position][prefix.ptr[i] & 31] |= bit;
    }
}

static void add_name(struct tag_skipper *skipper, struct str name, unsigned number)
{
    uint32_t bit = (uint32_t)1 << number;
    for (size_t position = 0; position < TAG_SKIPPER_PREFIX_BYTES; position++) {
        if (position < name.len) {
            allow(skipper, (struct str){name.ptr + position, 1}, position, bit);
        } else if (position == name.len) {
            allow(skipper, STR(" \t\n\f\r/>"), position, bit);
        } else {
            for (size_t i = 0; i < 32; i++) {
                skipper->names[position][i] |= bit;
            }
        }
    }
}

void tag_skipper_add(struct tag_skipper *skipper, struct str name, unsigned number)
{
    add_name(skipper, name, number);
    add_name(skipper, STR("!--"), TAG_SKIPPER_MAX_NAMES);
}

size_t tag_skipper_find_portable(const struct tag_skipper *skipper, struct str html)
{
    for (size_t at = 0;
         (at += str_find(str_skip(html, at), '<')) + TAG_SKIPPER_PREFIX_BYTES < html.len; at++) {
        if (html.ptr[at + 1] != '/' && tag_skipper_match(skipper, html.ptr + at + 1)) {
            return at;
        }
    }
    return html.len;
}

#ifdef __SSE2__

enum {
    BLOCK_BYTES = 64
};

/* A bit for each of 16 bytes that is a '<' with no '/' after it. */
static inline uint64_t openings(const char *at)
{
    __m128i opens = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)at), _mm_set1_epi8('<'));
    __m128i ends = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(at + 1)), _mm_set1_epi8('/'));
    return (uint64_t)_mm_movemask_epi8(_mm_andnot_si128(ends, opens));
}

size_t tag_skipper_find(const struct tag_skipper *skipper, struct str html)
{
    size_t at = 0;
    for (; at + BLOCK_BYTES + TAG_SKIPPER_PREFIX_BYTES <= html.len; at += BLOCK_BYTES) {
        const char *block = html.ptr + at;
        uint64_t bits = openings(block) | openings(block + 16) << 16 | openings(block + 32) << 32 |
                        openings(block + 48) << 48;
        for (; bits; bits &= bits - 1) {
            size_t offset = (size_t)__builtin_ctzll(bits);
            if (tag_skipper_match(skipper, block + offset + 1)) {
                return at + offset;
            }
        }
    }
    return at + tag_skipper_find_portable(skipper, str_skip(html, at));
}

#else

size_t tag_skipper_find(const struct tag_skipper *skipper, struct str html)
{
    return tag_skipper_find_portable(skipper, html);
}

#endif

/* A value that is still open began at the last quote of its kind, and that quote follows a '='. */
static bool may_end_in_value(struct str text, char quote)
{
    const char *at = memrchr(text.ptr, quote, text.len);
    if (!at) {
        return false;
    }
    while (at > text.ptr && ascii_is_space(at[-1])) {
        at--;
    }
    return at > text.ptr && at[-1] == '=';
}

/* A '>' ends whatever tag is open unless it stands in a quoted value, and only a '<' opens one. */
bool tag_skipper_ends_in_text(struct str skipped)
{
    if (skipped.len == 0) {
        return true;
    }
    const char *last = skipped.ptr + skipped.len - 1;
    const char *close = *last == '>' ? last : memrchr(skipped.ptr, '>', skipped.len);
    struct str tags = str_head(skipped, close ? (size_t)(close - skipped.ptr) + 1 : 0);
    struct str text = str_skip(skipped, tags.len);
    return str_find(text, '<') == text.len && !may_end_in_value(tags, '"') &&
           !may_end_in_value(tags, '\'');
}
