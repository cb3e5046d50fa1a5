#include "parser/content/streamed.h"

#include "common/core/base/mem.h"
#include "parser/dom/attribute.h"

void streamed_clear(struct streamed *streamed)
{
    free(streamed->parts);
}

/* The number of an id such as "S:1f", if its letter is one of `letters`; else absent. */
static struct str number_of(struct str id, const char *letters)
{
    size_t colon = str_find(id, ':');
    bool is_one = colon > 0 && colon < id.len && strchr(letters, id.ptr[colon - 1]);
    return is_one ? str_skip(id, colon + 1) : STR_NONE;
}

void streamed_note(struct streamed *streamed, const xmlNode *node, struct str id)
{
    if (number_of(id, "S").len) {
        streamed->parts = mem_grow(streamed->parts, &streamed->capacity, streamed->count,
                                   sizeof *streamed->parts);
        streamed->parts[streamed->count++] =
            (struct streamed_part){number_of(id, "S"), node, false};
    }
}

static int by_number(const void *a, const void *b)
{
    return strcmp(((const struct streamed_part *)a)->number.ptr,
                  ((const struct streamed_part *)b)->number.ptr);
}

void streamed_sort(struct streamed *streamed)
{
    if (streamed->count) {
        qsort(streamed->parts, streamed->count, sizeof *streamed->parts, by_number);
    }
}

static struct streamed_part *find(const struct streamed *streamed, struct str number)
{
    return streamed->count && number.len
               ? bsearch(&(struct streamed_part){.number = number}, streamed->parts,
                         streamed->count, sizeof *streamed->parts, by_number)
               : NULL;
}

/* What stands in for a part lasts until the comment that closes its boundary. */
static const xmlNode *end_of_boundary(const xmlNode *node)
{
    for (int open = 1; open > 0 && node->next;) {
        node = node->next;
        struct str comment =
            str_of(node->type == XML_COMMENT_NODE ? (const char *)node->content : "");
        open += str_starts(comment, "$") - str_is(comment, "/$");
    }
    return node;
}

const xmlNode *streamed_take(struct streamed *streamed, const xmlNode *placeholder,
                             const xmlNode **last)
{
    struct str id = attribute_get(placeholder, "id");
    struct streamed_part *part = find(streamed, number_of(id, "BP"));
    if (!part || part->is_taken) {
        return NULL;
    }
    part->is_taken = true;
    /* A page that has lost its comments does not say where the stand-in ends. */
    bool is_bounded = placeholder->prev && placeholder->prev->type == XML_COMMENT_NODE;
    *last = number_of(id, "B").len && is_bounded ? end_of_boundary(placeholder) : placeholder;
    return part->node;
}

bool streamed_pass(struct streamed *streamed, struct str id)
{
    struct streamed_part *part = find(streamed, number_of(id, "S"));
    bool was_taken = part && part->is_taken;
    if (part) {
        part->is_taken = true;
    }
    return was_taken;
}
