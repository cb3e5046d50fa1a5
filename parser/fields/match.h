/* What a selector of any kind finds. */
#pragma once

#include <libxml/tree.h>

#include "common/core/base/str.h"

/* One of `node`, `text` and `json` is present. All is borrowed for the length of the callback. */
struct match {
    xmlNode *node;
    struct str text;       /* an attribute's value, or a string that XPath computed */
    const char *attribute; /* that attribute's name */
    struct str json;       /* not validated */
};

/* Receives matches in document order, until it returns false. */
struct match_sink {
    bool (*on_match)(void *ctx, const struct match *match);
    void *ctx;
};
