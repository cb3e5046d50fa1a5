#include "common/core/policy/seed_scope.h"

#include "common/core/base/mem.h"
#include "common/core/policy/scope.h"

/* One redirect in a seed's chain, and the root that held before it. */
struct step {
    const struct url *seed, *from, *to, *root;
};

static struct str folder_of(struct str path)
{
    return str_head(path, (size_t)((const char *)memrchr(path.ptr, '/', path.len) - path.ptr) + 1);
}

/* Whether `path` is `start`, then `next`, and then anything. */
static bool continues(struct str path, struct str start, const char *next)
{
    return str_equal(str_head(path, start.len), start) &&
           str_starts(str_skip(path, start.len), next);
}

/* Whether `path` is in `folder`, or is that folder without its last slash. */
static bool is_within(struct str path, struct str folder)
{
    return continues(path, folder, "") || str_equal(path, str_head(folder, folder.len - 1));
}

static size_t depth_of(struct str folder)
{
    size_t depth = 0;
    for (size_t i = 1; i < folder.len; i++) {
        depth += folder.ptr[i] == '/';
    }
    return depth;
}

/* Whether the target shows `url`, which lies directly in the root, to be a folder itself. */
static bool proves_folder(const struct step *step, const struct url *url)
{
    return !str_ends(url_path(url), "/") &&
           str_equal(folder_of(url_path(url)), url_path(step->root)) &&
           continues(url_path(step->to), url_path(url), "/");
}

/* The prefix of the seed /docs is its whole host, which is not what `prefix` was set for. So once
 * such a seed redirects to another name, it counts as the folder /docs/. */
static bool names_top_folder(const struct step *step)
{
    struct str path = url_path(step->seed);
    struct str target = url_path(step->to);
    bool has_own_root =
        scope_same_host(step->root, step->seed) || str_equal(url_path(step->from), path);
    return has_own_root && url_path(step->root).len == 1 && folder_of(path).len == 1 &&
           path.len > 1 && str_find(path, '.') == path.len && !str_equal(target, path) &&
           !continues(target, path, ".");
}

/* Sets `prefix` to the folder that the seed stands for, as far as this redirect reveals it. */
static void find_prefix(const struct step *step, struct buf *prefix)
{
    if (proves_folder(step, step->seed) || names_top_folder(step)) {
        buf_printf(prefix, "%.*s/", STR_ARG(url_path(step->seed)));
    } else if (!scope_same_host(step->seed, step->from) && proves_folder(step, step->from)) {
        buf_printf(prefix, "%.*s/", STR_ARG(url_path(step->from)));
    } else {
        buf_add(prefix, url_path(step->root));
    }
}

static struct str first_label(const struct url *url)
{
    struct str host = scope_host(url);
    return str_cut(&host, '.');
}

/* Whether a folder of the prefix has become a host, as in /docs/ to docs.example.org. */
static bool became_host(const struct step *step, struct str prefix)
{
    struct str label = first_label(step->to);
    bool is_named = false;
    while (prefix.len && !is_named) {
        is_named = str_equal_nocase(str_cut(&prefix, '/'), label);
    }
    return is_named && !str_equal(label, first_label(step->root));
}

/* A login page is told in its query where to send the visitor back to. */
static bool has_return_address(const struct step *step)
{
    struct str query = url_query(step->to);
    return (str_find(query, '/') < query.len || str_contains_nocase(query, "%2F")) &&
           !str_equal(query, url_query(step->seed));
}

/* The folder on the target's host that takes the place of `prefix`, or absent if none may. */
static struct str find_new_prefix(const struct step *step, struct str prefix, bool is_leaf)
{
    struct str path = url_path(step->to);
    if (is_within(path, prefix) && (prefix.len > 1 || scope_same_host(step->root, step->to))) {
        return prefix;
    }
    if (!is_leaf && scope_same_host(step->seed, step->to) &&
        str_equal(path, url_path(step->seed))) {
        return folder_of(path); /* The chain has come back to its seed. */
    }
    /* Where a home page or a login page leads on to is not where the seed's pages are. */
    bool may_be_same_pages =
        !has_return_address(step) && (!is_leaf || continues(path, url_path(step->from), "/"));
    bool is_as_narrow = depth_of(path) + became_host(step, prefix) >= depth_of(prefix);
    return may_be_same_pages && is_as_narrow ? folder_of(path) : STR_NONE;
}

static void set_root(struct job *hop, const struct url *on, struct str folder)
{
    free(hop->root);
    hop->root = mem_printf("%.*s%.*s", STR_ARG(url_origin(on)), STR_ARG(folder));
}

static enum seed_scope_change move_prefix(const struct step *step, struct job *hop)
{
    struct buf prefix = {0};
    enum seed_scope_change change = SEED_SCOPE_KEPT;
    find_prefix(step, &prefix);
    struct str folder = find_new_prefix(step, buf_str(&prefix), hop->flags & JOB_LEAF);
    if (!folder.ptr) {
        set_root(hop, step->root, buf_str(&prefix));
        change = SEED_SCOPE_LEFT;
    } else if (!scope_same_host(step->root, step->to) || !str_equal(folder, url_path(step->root))) {
        set_root(hop, step->to, folder);
        change = SEED_SCOPE_MOVED;
    }
    buf_clear(&prefix);
    return change;
}

enum seed_scope_change seed_scope_follow(const struct settings *settings, const struct job *job,
                                         struct job *hop)
{
    struct url seed = {0};
    struct url root = {0};
    job_first_url(job, &seed);
    url_parse(&root, str_of(job->root), NULL);
    struct step step = {&seed, &job->url, &hop->url, &root};
    enum seed_scope_change change = SEED_SCOPE_KEPT;
    if (settings->scope == SCOPE_PREFIX) {
        change = move_prefix(&step, hop);
    } else if (!scope_contains(settings, &root, &hop->url)) {
        job_take_root(hop);
        change = SEED_SCOPE_MOVED;
    } else if (proves_folder(&step, &seed)) {
        job_take_root(hop); /* The scope may yet be set to `prefix`. */
    }
    hop->flags = change == SEED_SCOPE_LEFT ? hop->flags | JOB_LEAF : hop->flags & ~JOB_LEAF;
    url_clear(&seed);
    url_clear(&root);
    return change;
}
