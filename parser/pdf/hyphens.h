/* Joining a line to the next. Whether a hyphen at its end belongs to the word is told by how the
 * document spells that word elsewhere, so no language needs a dictionary. */
#pragma once

#include "parser/pdf/layout.h"

/* The digests of a document's words, sorted. */
struct hyphens {
    uint64_t *words;
    size_t count, capacity;
};

void hyphens_init(struct hyphens *hyphens, const struct layout *layout);
void hyphens_clear(struct hyphens *hyphens);

/* Whether `line` ends in a hyphen that follows a letter or a digit. */
bool hyphens_end(struct str line);

/* Appends `line` to the paragraph that `text` holds. */
void hyphens_join(const struct hyphens *hyphens, struct buf *text, struct str line);
