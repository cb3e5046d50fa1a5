/* Whether a browser has added anything to a page that its record would hold. */
#pragma once

#include "parser/page/page.h"

/* What a page had as it was sent. Zeroed is empty. */
struct gain {
    uint64_t *digests; /* of its words and links, in order */
    size_t count, capacity;
    uint64_t values;
};

/* Each is about the page that has just been read: first as it was sent, and then as its DOM. */
void gain_note_sent(struct gain *gain, struct page *page, const struct stage_job *stage_job);
bool gain_is_found(const struct gain *gain, struct page *page, const struct stage_job *stage_job);

void gain_clear(struct gain *gain);
