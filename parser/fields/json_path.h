/* Paths into JSON text: a.b[0].c, [-1], [*], .* and ["any key"], with or without a leading $. */
#pragma once

#include "parser/fields/cursor.h"
#include "parser/fields/match.h"

enum {
    JSON_PATH_MAX_STEPS = 32
};

/* Reads all that is left at the cursor; NULL if it is bad. */
struct json_path *json_path_new(struct cursor *cursor);
void json_path_free(struct json_path *path);

/* With `spread`, a path that ends at an array gives its elements, as if [*] followed. `json` may
 * be malformed or cut short. A null is no match. */
void json_path_each(const struct json_path *path, struct str json, bool spread,
                    struct match_sink sink);

/* Follows the path as JSON-LD means it: one value is as good as an array of them, and an object
 * that lacks a key may stand for another, which `resolve` returns. False if the sink has had
 * enough. */
typedef struct str json_path_resolve_fn(void *ctx, struct str reference);
bool json_path_each_linked(const struct json_path *path, struct str json,
                           json_path_resolve_fn *resolve, void *ctx, struct match_sink sink);
