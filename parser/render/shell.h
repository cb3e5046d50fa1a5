/* What the page that has just been read shows of its need for a browser. */
#pragma once

#include "parser/page/page.h"

enum shell_likeness {
    SHELL_WITHOUT_SCRIPTS, /* a browser can add nothing to it */
    SHELL_FULL,
    SHELL_SHORT,
    SHELL_EMPTY, /* it has scripts, and next to no text */
};

/* For an HTML page. */
enum shell_likeness shell_judge(struct page *page);

/* The same as SHELL_EMPTY for a page with few links, and next to free for any other. */
bool shell_is_obvious(struct page *page);

/* Whether the page has next to no text, with scripts or without. */
bool shell_has_no_text(struct page *page);

/* Whether the page is short, and has words such as "not found". */
bool shell_says_not_found(struct page *page);

struct shell_digests {
    uint64_t scripts; /* which it has, whatever their versions and their inline text */
    uint64_t signs;   /* its empty elements that a script may fill, and how inline scripts write */
};

/* For an HTML page. */
struct shell_digests shell_digest(const struct page *page);
