/* What the headers of a response say about links: X-Robots-Tag, Link and Refresh. */
#pragma once

#include "parser/links/links.h"

struct head_links {
    struct str rest; /* the head from its first Link or Refresh header on; absent if it has none */
    unsigned traits; /* that the headers give to every link of the response */
    bool is_noindex;
};

/* The result points into `head`. */
struct head_links head_links_find(struct str head, struct str agent_token);

/* Adds the pages that the Link and Refresh headers lead to. */
void head_links_add(const struct head_links *head, struct links *links, unsigned traits);
