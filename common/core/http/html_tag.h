/* HTML tags, split off exactly as the standard's tokenizer does it. Nothing is copied or decoded:
 * every slice points into the page. */
#pragma once

#include "common/core/base/str.h"

enum {
    HTML_TAG_SPLIT_ATTRIBUTES = 16
};

struct html_tag_attribute {
    struct str name;
    struct str value; /* without its quotes; empty if there is none */
};

struct html_tag {
    struct str name; /* in the page's letter case */
    bool is_end;
    bool self_closing;
    struct html_tag_attribute attributes[HTML_TAG_SPLIT_ATTRIBUTES];
    size_t count;
    struct str more; /* any further attributes, for html_tag_cut_attribute() */
};

/* Reads the next start or end tag and leaves `rest` after it, passing over text, comments and
 * doctypes, and over CDATA sections if `foreign` (inside svg or math). False if none is left. */
bool html_tag_next(struct str *rest, bool foreign, struct html_tag *tag);

/* Takes one attribute off `rest`; false at the end of the tag. */
bool html_tag_cut_attribute(struct str *rest, struct html_tag_attribute *attribute);

/* The value of the first attribute called `name`, which is in lower case; or absent. */
struct str html_tag_get(const struct html_tag *tag, struct str name);

/* After the start tag `name` of an element that holds no markup, such as title or style: returns
 * the contents and leaves `rest` at the end tag. */
struct str html_tag_cut_text(struct str *rest, struct str name);

/* The same for script, whose end tag does not count between "<!--<script>" and "-->". */
struct str html_tag_cut_script(struct str *rest);

/* Whether a tag's or an attribute's name is `lower` in any letter case. */
static inline bool html_tag_name_is(struct str name, struct str lower)
{
    if (name.len != lower.len) {
        return false;
    }
    size_t same = 0;
    while (same < lower.len && ascii_lower(name.ptr[same]) == lower.ptr[same]) {
        same++;
    }
    return same == lower.len;
}
