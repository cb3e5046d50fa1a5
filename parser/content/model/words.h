/* The words of class names and of text, as places in the model's tables. */
#pragma once

#include "parser/content/outline.h"

enum {
    WORDS_NAME_PLACES = 1 << 13,
    WORDS_TEXT_PLACES = 1 << 14,
    WORDS_MOST = 16,
    WORDS_OF_SHORT_LINE = 5
};

/* For each place, how much more often its words come with content than without: 32 for a factor of
 * e in the odds. */
struct word_scores {
    int8_t names[WORDS_NAME_PLACES];
    int8_t text[WORDS_TEXT_PLACES];
};

/* Digests of the first words, in lower case. All numbers are one word. */
struct words {
    uint32_t digests[WORDS_MOST];
    size_t count;
};

/* Those of an element's class, id, role and the like. */
void words_of_names(struct words *words, const struct part *element);

/* Adds those of `text`, while there is room. */
void words_add_text(struct words *words, struct str text);

static inline size_t words_name_place(const struct words *words, size_t index)
{
    return words->digests[index] % WORDS_NAME_PLACES;
}

/* A word means something else in a short line, such as a button's, than in a sentence. */
static inline size_t words_text_place(const struct words *words, size_t index)
{
    return (words->digests[index] + (words->count <= WORDS_OF_SHORT_LINE)) % WORDS_TEXT_PLACES;
}
