#include "parser/traps/ids.h"

#include <xxhash.h>

#include "common/core/base/token.h"
#include "parser/traps/query.h"
#include "parser/traps/segments.h"

enum {
    LISTED_THINGS = 4, /* links to one path that make a page a list of such things */
    MANY_TOKENS = 8,   /* values of a parameter that is no session's */
    MANY_PATHS = 16    /* below each token; more than a thing has tabs */
};

/* Takes the next off the rest of a shape's `tokens`. */
static struct str cut_token(struct str *rest)
{
    *rest = str_skip(*rest, rest->len > 0);
    return str_cut(rest, ' ');
}

bool ids_differ_only(struct additions *additions, const struct shape *shape, const struct url *link)
{
    return additions_repeat(additions, WITHOUT_TOKENS, buf_str(&shape->text), url_target(link));
}

void ids_offer(struct additions *additions, uint64_t page, const struct url *link)
{
    if (token_is_in(url_query(link))) {
        additions_count(additions, page, url_path(link), LISTED_THINGS);
    }
}

/* Returns a shape's path up to its first folder that is a token, with the slash; or all of it. */
static struct str head_of(struct str path)
{
    return str_head(path, str_find(path, '*') + strlen("*/"));
}

/* A shape's tokens, and then its other parameters. */
struct parts {
    struct str tokens, query;
};

static struct str cut_part(struct parts *rest)
{
    struct str token = cut_token(&rest->tokens);
    return token.len || !rest->query.len ? token : query_cut(&rest->query);
}

/* A `group` for the place of a part, by its name. A folder has none. */
static uint64_t group_of(uint64_t seed, struct str part)
{
    struct str name = query_name(part);
    return XXH3_64bits_withSeed(name.ptr, name.len < part.len ? name.len : 0, seed);
}

void ids_note_row(struct additions *additions, uint64_t page, const struct shape *shape)
{
    if (shape_ends_in_token(shape)) {
        additions_count(additions, NAMES_OF_PAGES, str_skip(segments_last(shape->path), 1), 1);
    }
    struct parts rest = {buf_str(&shape->tokens), shape->query};
    for (struct str part; (part = cut_part(&rest)).len;) {
        additions_count_distinct(additions, group_of(page, part), shape->path, part, MANY_TOKENS);
        if (additions_reach(additions, group_of(page, part), shape->path, MANY_TOKENS)) {
            additions_count(additions, group_of(LISTED_IDS, part), head_of(shape->path), 1);
        }
    }
}

void ids_write_listed(const struct additions *additions, const struct shape *shape, struct buf *out)
{
    struct parts rest = {buf_str(&shape->tokens), shape->query};
    for (struct str part; (part = cut_part(&rest)).len;) {
        if (additions_reach(additions, group_of(LISTED_IDS, part), head_of(shape->path), 1) ||
            additions_reach(additions, NAMES_OF_PAGES, part, 1)) {
            buf_printf(out, " %.*s ", STR_ARG(part));
        }
    }
}

/* Whether the link's page lists things like it, and no list has had this one by a shorter path. */
static bool is_listed(struct additions *additions, uint64_t page, const struct shape *shape,
                      const struct url *link, struct str id)
{
    size_t depth = segments_count(shape->path);
    if (shape->parameters || !additions_reach(additions, page, url_path(link), LISTED_THINGS)) {
        return false;
    }
    additions_count(additions, LISTED_AT_DEPTH + depth, id, 1);
    while (depth-- > 0) {
        if (additions_reach(additions, LISTED_AT_DEPTH + depth, id, 1)) {
            return false;
        }
    }
    return true;
}

bool ids_choose_view(struct additions *additions, uint64_t page, const struct shape *shape,
                     const struct url *link)
{
    bool does = false;
    for (struct str rest = buf_str(&shape->tokens), token; (token = cut_token(&rest)).len;) {
        struct str id = query_value(token);
        if (id.len && !additions_have(additions, PATH_OF_TOKEN, id)) {
            additions_count(additions, VALUES_OF_TOKEN, query_name(token), MANY_TOKENS);
        }
        bool is_known = id.len && additions_repeat(additions, PATH_OF_TOKEN, id, url_target(link));
        does |= id.len && !is_listed(additions, page, shape, link, id) && is_known &&
                additions_reach(additions, VALUES_OF_TOKEN, query_name(token), MANY_TOKENS);
    }
    return shape->tokens.len && ids_differ_only(additions, shape, link) && does;
}

/* Paths that differ only in their numbers count as one, since every book has a third chapter. */
struct str ids_find_version(struct additions *additions, const struct shape *shape,
                            const struct url *link)
{
    struct str pattern = shape_path_pattern(shape);
    struct str folder = shape->tokens.len ? head_of(pattern) : pattern;
    if (folder.len == pattern.len ||
        !additions_repeat(additions, PATH_WITHOUT_TOKENS, shape->path, url_path(link))) {
        return STR_NONE;
    }
    additions_count_distinct(additions, BELOW_TOKENS, folder, pattern, MANY_PATHS);
    return additions_reach(additions, BELOW_TOKENS, folder, MANY_PATHS) ? folder : STR_NONE;
}
