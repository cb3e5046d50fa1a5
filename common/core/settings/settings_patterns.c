#include "common/core/settings/settings_patterns.h"

#include "common/core/base/mem.h"

bool settings_patterns_compile(struct settings_patterns *patterns, const json_t *sources,
                               struct error *err)
{
    patterns->items = mem_resize(NULL, json_array_size(sources), sizeof *patterns->items);
    for (; patterns->count < json_array_size(sources); patterns->count++) {
        const json_t *source = json_array_get(sources, patterns->count);
        patterns->items[patterns->count] =
            pattern_new((struct str){json_string_value(source), json_string_length(source)}, err);
        if (!patterns->items[patterns->count]) {
            return false;
        }
    }
    return true;
}

bool settings_patterns_match(const struct settings_patterns *patterns, struct str subject)
{
    for (size_t i = 0; i < patterns->count; i++) {
        if (pattern_matches(patterns->items[i], subject)) {
            return true;
        }
    }
    return false;
}

void settings_patterns_clear(struct settings_patterns *patterns)
{
    for (size_t i = 0; i < patterns->count; i++) {
        pattern_free(patterns->items[i]);
    }
    free(patterns->items);
}
