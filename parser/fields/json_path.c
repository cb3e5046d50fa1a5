#include "parser/fields/json_path.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"

struct step {
    enum {
        KEY,
        INDEX,
        EVERY
    } kind;
    char *key;
    int index; /* negative counts from the end */
};

struct json_path {
    size_t count;
    struct step steps[JSON_PATH_MAX_STEPS];
};

static bool read_name(struct cursor *cursor, struct step *step)
{
    struct str name = {cursor->at, strcspn(cursor->at, ".[]")};
    if (name.len == 0) {
        return cursor_fail(cursor, "expected a key");
    }
    cursor->at += name.len;
    *step = (struct step){.kind = str_is(name, "*") ? EVERY : KEY, .key = str_dup(name)};
    return true;
}

static bool read_subscript(struct cursor *cursor, struct step *step)
{
    if (*cursor->at == '"' || *cursor->at == '\'') {
        const char *closing = strchr(cursor->at + 1, *cursor->at);
        if (!closing) {
            return cursor_fail(cursor, "the quote is never closed");
        }
        step->key = str_dup((struct str){cursor->at + 1, (size_t)(closing - cursor->at - 1)});
        cursor->at = closing + 1;
    } else if (cursor_take(cursor, "*") || *cursor->at == ']') {
        step->kind = EVERY;
    } else {
        int sign = cursor_take(cursor, "-") ? -1 : 1;
        if (!cursor_take_number(cursor, &step->index)) {
            return cursor_fail(cursor, "expected a number, * or a key in quotes");
        }
        step->kind = INDEX;
        step->index *= sign;
    }
    return cursor_take(cursor, "]") || cursor_fail(cursor, "expected ]");
}

static bool read_step(struct cursor *cursor, struct json_path *path)
{
    if (path->count == JSON_PATH_MAX_STEPS) {
        return cursor_fail(cursor, "the path has over 32 steps");
    }
    struct step *step = &path->steps[path->count++];
    bool dotted = cursor_take(cursor, ".");
    if (cursor_take(cursor, "[")) {
        return read_subscript(cursor, step);
    }
    return dotted || path->count == 1 ? read_name(cursor, step)
                                      : cursor_fail(cursor, "expected . or [");
}

struct json_path *json_path_new(struct cursor *cursor)
{
    struct json_path *path = mem_new(sizeof *path);
    cursor_skip_space(cursor);
    bool ok = *cursor->at || cursor_fail(cursor, "expected a path; $ is the whole");
    /* Keys such as $ref start with one too. */
    cursor->at += cursor->at[0] == '$' && strchr(".[", cursor->at[1]);
    while (ok && *cursor->at) {
        ok = read_step(cursor, path);
    }
    if (!ok) {
        json_path_free(path);
    }
    return ok ? path : NULL;
}

void json_path_free(struct json_path *path)
{
    for (size_t i = 0; path && i < path->count; i++) {
        free(path->steps[i].key);
    }
    free(path);
}

/* `key` is as written, and lies between its quotes. */
static bool key_is(struct str key, const char *wanted)
{
    if (str_find(key, '\\') == key.len) {
        return str_is(key, wanted);
    }
    struct buf text = {0};
    bool same = json_text_unquote(&text, (struct str){key.ptr - 1, key.len + 2}) &&
                str_is(buf_str(&text), wanted);
    buf_clear(&text);
    return same;
}

static int count_elements(struct str array)
{
    int count = 0;
    for (struct str value; json_text_element(&array, &value);) {
        count++;
    }
    return count;
}

struct walk {
    const struct json_path *path;
    bool spread;
    struct match_sink sink;
    json_path_resolve_fn *resolve; /* only for JSON-LD */
    void *ctx;
};

static bool visit(const struct walk *walk, size_t depth, struct str json);

static bool take_step(const struct walk *walk, size_t depth, const struct step *step,
                      struct str json)
{
    bool is_array = str_starts(json, "[");
    if (is_array ? step->kind == KEY : step->kind == INDEX || !str_starts(json, "{")) {
        return true;
    }
    int wanted = step->index < 0 ? step->index + count_elements(json) : step->index;
    struct str key = STR_NONE;
    struct str value;
    for (int i = 0;
         is_array ? json_text_element(&json, &value) : json_text_member(&json, &key, &value); i++) {
        /* A body that was cut short may end in half a number. */
        if (json.len == 0 && !strchr("[{", value.ptr[0])) {
            break;
        }
        if (step->kind == INDEX ? i == wanted : step->kind == KEY && key_is(key, step->key)) {
            return visit(walk, depth + 1, value);
        }
        if (step->kind == EVERY && !visit(walk, depth + 1, value)) {
            return false;
        }
    }
    return true;
}

static bool take_linked_step(const struct walk *walk, size_t depth, const struct step *step,
                             struct str json)
{
    bool is_array = str_starts(json, "[");
    if (step->kind != KEY) {
        return is_array ? take_step(walk, depth, step, json)
                        : step->index > 0 || step->index < -1 || visit(walk, depth + 1, json);
    }
    struct str thing = json;
    bool goes_on = true;
    for (bool has_one = !is_array || json_text_element(&json, &thing); has_one && goes_on;
         has_one = is_array && json_text_element(&json, &thing)) {
        if (str_starts(thing, "{")) {
            bool has_key = json_text_get(thing, step->key).ptr;
            struct str whole = has_key ? STR_NONE : walk->resolve(walk->ctx, thing);
            goes_on = take_step(walk, depth, step, whole.ptr ? whole : thing);
        }
    }
    return goes_on;
}

static bool visit(const struct walk *walk, size_t depth, struct str json)
{
    const struct json_path *path = walk->path;
    if (depth < path->count) {
        return (walk->resolve ? take_linked_step : take_step)(walk, depth, &path->steps[depth],
                                                              json);
    }
    if (walk->resolve && str_starts(json, "{") && json_text_get(json, "@value").ptr) {
        json = json_text_get(json, "@value");
    }
    if (depth == path->count && walk->spread && str_starts(json, "[")) {
        return take_step(walk, depth, &(struct step){.kind = EVERY}, json);
    }
    return json.len == 0 || str_is(json, "null") ||
           walk->sink.on_match(walk->sink.ctx, &(struct match){.json = json});
}

void json_path_each(const struct json_path *path, struct str json, bool spread,
                    struct match_sink sink)
{
    bool ends_spread = path->count > 0 && path->steps[path->count - 1].kind == EVERY;
    json = str_skip(json, str_starts(json, "\xEF\xBB\xBF") ? 3 : 0);
    visit(&(struct walk){path, spread && !ends_spread, sink, NULL, NULL}, 0, str_trim(json));
}

bool json_path_each_linked(const struct json_path *path, struct str json,
                           json_path_resolve_fn *resolve, void *ctx, struct match_sink sink)
{
    return visit(&(struct walk){path, true, sink, resolve, ctx}, 0, json);
}
