/* Splitting valid UTF-8 into words and the space between them. */
#pragma once

#include "common/core/base/str.h"

/* The length of the C0 or C1 control character that `text`, not empty, begins with; else 0. */
static inline size_t glyph_control_len(struct str text)
{
    unsigned char c = (unsigned char)text.ptr[0];
    if (c == 0xC2 && text.len > 1) {
        return (unsigned char)text.ptr[1] < 0xA0 ? 2 : 0;
    }
    return c < ' ' || c == 0x7F;
}

/* Likewise for a space, a no-break space or a control character. */
static inline size_t glyph_space_len(struct str text)
{
    if (text.ptr[0] == '\xC2' && text.len > 1 && text.ptr[1] == '\xA0') {
        return 2;
    }
    return text.ptr[0] == ' ' ? 1 : glyph_control_len(text);
}

/* Takes the space that `text` begins with; false if there is none. */
static inline bool glyph_skip_space(struct str *text)
{
    size_t before = text->len;
    for (size_t len; text->len && (len = glyph_space_len(*text)) > 0;) {
        *text = str_skip(*text, len);
    }
    return text->len < before;
}

/* Takes and returns what precedes the next space. */
static inline struct str glyph_take_word(struct str *text)
{
    struct str word = {text->ptr, 0};
    while (word.len < text->len && !glyph_space_len(str_skip(*text, word.len))) {
        word.len++;
    }
    *text = str_skip(*text, word.len);
    return word;
}
