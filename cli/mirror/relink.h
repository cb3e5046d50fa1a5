/* Points the URLs of one document at the mirror's files, or else at the web. Pure. */
#pragma once

#include "common/core/url/url.h"

enum relink_result {
    RELINK_UNCHANGED, /* nothing was appended */
    RELINK_ABSOLUTE,
    RELINK_LOCAL,
};

/* The owner sets the first members and zeroes the rest. It serves one document after another. */
struct relink {
    const char *(*find)(void *context, const struct url *url); /* the name of its file, or NULL */
    void *context;

    /* Of the document. */
    struct str name;
    const struct url *base;
    const char *encoding; /* in which it would send a query; NULL for UTF-8 */

    struct url target;
    struct buf unescaped, link;
};

void relink_clear(struct relink *relink);

/* Appends what is to stand in the place of `href`, with the same fragment. What is no http(s) URL
 * stays as it is. */
enum relink_result relink_url(struct relink *relink, struct str href, struct buf *out);

/* The same for a URL that only the web can answer. */
enum relink_result relink_absolute(struct relink *relink, struct str href, struct buf *out);

/* Appends a style sheet, or the value of a style attribute, with each of its URLs replaced. */
void relink_style(struct relink *relink, struct str css, struct buf *out);
