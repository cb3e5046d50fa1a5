#include "parser/content/write/image.h"

#include "common/core/base/mem.h"

/* Sizes are listed from the smallest by custom. */
static struct str last_candidate(struct str srcset)
{
    struct str last = STR_NONE;
    for (struct str each; (each = directive_cut_srcset(&srcset)).ptr;) {
        last = each;
    }
    return last;
}

static bool is_address(struct str source)
{
    return source.len && !str_starts(source, "data:");
}

/* The same picture for a browser without scripts. */
static struct str source_in_noscript(const xmlNode *image)
{
    xmlNode *next = xmlNextElementSibling((xmlNode *)image);
    const xmlNode *other = node_is(next, "noscript") ? xmlFirstElementChild(next) : NULL;
    bool is_same = node_is(other, "img") && !str_is(attribute_get(other, "width"), "1") &&
                   str_equal(attribute_get(other, "alt"), attribute_get(image, "alt"));
    return is_same ? str_trim(attribute_get(other, "src")) : STR_NONE;
}

struct str image_source(const xmlNode *image)
{
    const struct str sources[] = {
        str_trim(attribute_get(image, "data-src")),
        str_trim(attribute_get(image, "data-lazy-src")),
        str_trim(attribute_get(image, "data-original")),
        source_in_noscript(image),
        last_candidate(attribute_get(image, "data-srcset")),
        str_trim(attribute_get(image, "src")),
        last_candidate(attribute_get(image, "srcset")),
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (is_address(sources[i])) {
            return sources[i];
        }
    }
    return STR_NONE;
}
