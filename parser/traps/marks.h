/* A page's marks: digests of its lines, its words and its links, by which Redis can tell whether a
 * site has shown all of that before. What merely repeats the page's URL leaves no mark. */
#pragma once

#include "parser/links/seen_cache.h"
#include "parser/traps/shape.h"

enum {
    MARKS_MOST_ECHOES = 64
};

/* Zeroed is ready. Of the marks, the lists have only those that this parser has not made lately. */
struct marks {
    struct mark_list {
        uint64_t *items;
        size_t count, capacity;
    } strong,      /* of long lines, of the words of short ones, and of links */
        weak;      /* of short lines, which may differ by a mere count */
    uint64_t gist; /* of all its lines together */

    bool names_month;  /* with its year */
    bool skips_tokens; /* however many the page has */

    /* Private. */
    struct seen_cache made;
    uint64_t site;
    struct echo {
        uint64_t word;
        int64_t number; /* -1 if it is none */
    } echoes[MARKS_MOST_ECHOES];
    size_t echo_count;
    bool is_dated;
};

void marks_clear(struct marks *marks);

/* Begins a page of `site`. `url` is its URL and `shape` that URL's. */
void marks_begin(struct marks *marks, struct str site, const struct url *url,
                 const struct shape *shape);

/* `lines` have spaces between their words. */
void marks_add_text(struct marks *marks, struct str lines);

/* Adds one strong mark for `bytes`, such as a link. */
void marks_add(struct marks *marks, struct str bytes);

/* The same for what is new if this `place` has not had it, whatever others have. */
void marks_add_at(struct marks *marks, struct str place, struct str bytes);

/* Appends up to `most` of the list, from all over it, as MARKS_WIDTH characters each. */
#define MARKS_WIDTH 8
void marks_write(const struct mark_list *list, size_t most, struct buf *out);
void marks_write_one(uint64_t mark, struct buf *out);
