/* The shape of a URL: what is left of its path and query without the parts that vary. Pure. */
#pragma once

#include "common/core/url/url.h"

/* Zeroed is ready. */
struct shape {
    struct str path, query; /* without tokens; the query is empty if it has nothing else */
    struct buf pattern;     /* of both, with a '#' for each number or month */
    size_t parameters;      /* in `query` */
    struct buf tokens;      /* each parameter or segment that is one, with a space on each side */
    struct buf text;        /* has `path` and `query` */
    bool is_dated;          /* it names a month or a day, and no article of that day */
};

void shape_read(struct shape *shape, const struct url *url);
void shape_clear(struct shape *shape);

struct str shape_path_pattern(const struct shape *shape);

/* Whether the paths are the same, but perhaps for the tokens that end them. */
bool shape_is_beside(const struct shape *a, const struct shape *b);

/* Whether the last segment has a token. That stays in `path`, since it is the page's name. */
bool shape_ends_in_token(const struct shape *shape);

/* Whether `word` is the English name of a month, whole or in three letters. */
bool shape_is_month(struct str word);

/* Takes the next run of letters or of digits off `rest`. Bytes past ASCII count as letters. Returns
 * an empty one when none is left. */
struct str shape_cut_run(struct str *rest);
