/* The value of a Link header, by RFC 8288. Nothing is copied: every slice points into the value. */
#pragma once

#include "common/core/base/str.h"

/* Each parameter is the first of its name, without its quotes, or absent. */
struct link_header_entry {
    struct str target; /* not resolved */
    struct str rel, hreflang, type, anchor;
};

/* Takes the next entry off `rest`, passing over any that is malformed. False if none is left. */
bool link_header_next(struct str *rest, struct link_header_entry *entry);
