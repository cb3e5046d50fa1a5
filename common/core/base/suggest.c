#include "common/core/base/suggest.h"

#include <sys/param.h>

enum {
    LONGEST_WORD = 40
};

/* Edit distance, in which two swapped neighbours count as one edit. */
static size_t distance(struct str a, struct str b)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + (ascii_lower(a.ptr[i - 1]) != b.ptr[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1]) {
                best = MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = best;
        }
    }
    return cost[a.len][b.len];
}

const char *suggest_nearest(struct str word, const char *const *names, size_t count)
{
    const char *nearest = NULL;
    word = str_head(word, LONGEST_WORD);
    size_t near = word.len / 3 + 1;
    size_t least = near + 1;
    for (size_t i = 0; i < count; i++) {
        struct str name = str_head(str_of(names[i]), LONGEST_WORD);
        size_t edits = distance(word, name);
        if (word.len > 3 && name.ptr && memmem(name.ptr, name.len, word.ptr, word.len)) {
            edits = MIN(edits, near); /* "depth" for "max-depth" */
        }
        if (edits < least) {
            least = edits;
            nearest = names[i];
        }
    }
    return nearest;
}

bool suggest_error(struct error *err, const char *what, struct str word, const char *const *names,
                   size_t count)
{
    const char *nearest = suggest_nearest(word, names, count);
    word = str_head(word, 2 * LONGEST_WORD);
    if (!nearest) {
        return error_set(err, "unknown %s \"%.*s\"", what, STR_ARG(word));
    }
    return error_set(err, "unknown %s \"%.*s\"; did you mean \"%s\"?", what, STR_ARG(word),
                     nearest);
}
