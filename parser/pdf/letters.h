/* Turning the glyphs that a PDF draws into the characters that a reader would type. All text is
 * valid UTF-8. */
#pragma once

#include <unictype.h>

#include "common/core/base/buf.h"

enum letters_spacing {
    LETTERS_KEEP_SPACES,
    LETTERS_SINGLE_SPACES, /* a gap that has a tab becomes one tab */
    LETTERS_CLOSE_UP,      /* likewise, and a single space is dropped */
};

/* Appends `drawn` with its ligatures spelled out, its accents on their letters, and no space at its
 * ends. Returns how many glyphs it dropped for standing for no character. */
size_t letters_add(struct buf *out, struct str drawn, enum letters_spacing spacing);

/* Whether it is set "L I K E   T H I S". */
bool letters_are_spaced_out(struct str drawn);

/* Whether most of its letters are of scripts that run from right to left. */
bool letters_run_leftwards(struct str text);

/* Appends a line that is given from left to right, in the order in which it is read. */
void letters_add_in_reading_order(struct buf *out, struct str line);

/* Each is 0 if the text is empty. */
ucs4_t letters_first(struct str text);
ucs4_t letters_last(struct str text);

/* Takes the first character of `text`, which is not empty. */
ucs4_t letters_take(struct str *text);

size_t letters_count(struct str text);
bool letters_have_any(struct str text, bool (*is_wanted)(ucs4_t));

/* Whether `c` is of a script that puts no spaces between words. */
bool letters_need_no_space(ucs4_t c);
