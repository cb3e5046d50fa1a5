#include "common/core/settings/loosening.h"

static bool is_raised(int64_t earlier, int64_t later)
{
    return earlier != SETTING_NONE && (later == SETTING_NONE || later > earlier);
}

/* Whether `list` has a pattern that `others` lack. */
static bool has_another(const json_t *list, const json_t *others)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        bool is_shared = false;
        for (size_t j = 0; j < json_array_size(others); j++) {
            is_shared |= json_equal(json_array_get(list, i), json_array_get(others, j)) != 0;
        }
        if (!is_shared) {
            return true;
        }
    }
    return false;
}

static bool raises_a_limit(const struct settings *a, const struct settings *b)
{
    return is_raised(a->max_pages, b->max_pages) || is_raised(a->max_depth, b->max_depth) ||
           is_raised(a->max_host_pages, b->max_host_pages) ||
           b->max_url_length > a->max_url_length || b->max_series > a->max_series ||
           b->max_segment_repeats > a->max_segment_repeats ||
           b->max_query_variants > a->max_query_variants;
}

static void compare_host(struct loosening *found, const struct settings *a,
                         const struct settings *b)
{
    found->loosens |= settings_obeys_nofollow(a) && !settings_obeys_nofollow(b);
    found->loosens |= a->learn_traps && !b->learn_traps;
    found->cuts_later |= b->max_body > a->max_body || b->max_file > a->max_file;
}

static void compare_hosts_of(struct loosening *found, const struct settings *named,
                             const struct settings *earlier, const struct settings *later)
{
    const char *key;
    json_t *index;
    json_object_foreach (named->host_index, key, index) {
        compare_host(found, settings_for_key(earlier, str_of(key)),
                     settings_for_key(later, str_of(key)));
    }
}

struct loosening loosening_find(const struct settings *earlier, const struct settings *later)
{
    static const int WIDTHS[] = {
        [SCOPE_PREFIX] = 0, [SCOPE_HOST] = 1, [SCOPE_DOMAIN] = 2, [SCOPE_ANY] = 3};
    struct loosening found = {
        .loosens = raises_a_limit(earlier, later) ||
                   has_another(earlier->exclude, later->exclude) ||
                   /* A link that a cap has stopped is no longer missing once it is excluded. */
                   has_another(later->exclude, earlier->exclude) ||
                   (earlier->include &&
                    (!later->include || has_another(later->include, earlier->include))),
        .widens = WIDTHS[later->scope] > WIDTHS[earlier->scope] ||
                  later->assets > earlier->assets ||
                  has_another(later->download, earlier->download),
    };
    compare_host(&found, earlier, later);
    compare_hosts_of(&found, earlier, earlier, later);
    compare_hosts_of(&found, later, earlier, later);
    return found;
}
