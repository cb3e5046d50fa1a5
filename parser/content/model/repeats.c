#include "parser/content/model/repeats.h"

#include "common/core/base/mem.h"

enum {
    LEAST_RUN_LETTERS = 80 /* the entries of a list may well have a place or a price in common */
};

static uint64_t mix(uint64_t digest, struct str text)
{
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = (uint8_t)text.ptr[i];
        digest = c > ' ' ? (digest ^ c) * 0x100000001B3 : digest;
    }
    return digest;
}

/* Twins are found by a sample of their text, so this reads the whole text, and where its
 * links lead. A block that is not kept, or has no twin, gets 0. */
static uint64_t *digest_twins(const struct blocks *blocks, const bool *is_kept)
{
    uint64_t *digests = mem_new(blocks->count * sizeof *digests);
    bool *has_twin = mem_new(blocks->count * sizeof *has_twin);
    for (size_t i = 0; i < blocks->count; i++) {
        has_twin[blocks->items[i].twin] |= is_kept[i] && blocks->items[i].twin != (int32_t)i;
    }
    const struct part *root = blocks->outline->root;
    const struct part *link = NULL; /* until its first text */
    for (const struct part *part = root; part < root->end; part = outline_next(part)) {
        link = part->element->kind == ELEMENT_LINK ? part : link;
        if (!part->letters || part->dropped) {
            continue;
        }
        int32_t index = blocks->boxes[part - root].block;
        if (is_kept[index] && has_twin[blocks->items[index].twin]) {
            struct str href = link && part->in_link ? outline_attribute(link, "href") : STR_NONE;
            digests[index] = mix(mix(digests[index], href), part->text);
        }
        link = NULL;
    }
    free(has_twin);
    return digests;
}

static bool is_quoted(const struct blocks *blocks, size_t index)
{
    return blocks_box(blocks, index)->within >> BOX_QUOTE & 1;
}

static bool may_drop(const struct blocks *blocks, size_t index, bool only_in_quotes)
{
    enum element_kind kind = blocks_part(blocks, index)->element->kind;
    return is_quoted(blocks, index) ||
           (!only_in_quotes && kind != ELEMENT_PREFORMATTED && kind != ELEMENT_CELL);
}

/* A run that follows other text may say something of that text, as the features that two products
 * share do. So it is a copy only if it is quoted, or repeats the block just before it. */
void repeats_drop(const struct blocks *blocks, bool only_in_quotes, bool *is_kept)
{
    uint64_t *digests = digest_twins(blocks, is_kept);
    uint64_t *earlier = mem_new(blocks->count * sizeof *earlier); /* at the first of the twins */
    uint64_t before_run = 0;
    size_t first = 0;
    int letters = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        const struct block *block = &blocks->items[i];
        if (!is_kept[i]) {
            continue;
        }
        if (!digests[i] || digests[i] != earlier[block->twin] ||
            !may_drop(blocks, i, only_in_quotes)) {
            before_run = earlier[block->twin] = digests[i];
            first = i + 1;
            letters = 0;
            continue;
        }
        letters += block->letters;
        bool is_copy = is_quoted(blocks, i) || digests[i] == before_run;
        for (; is_copy && letters >= LEAST_RUN_LETTERS && first <= i; first++) {
            is_kept[first] = false;
        }
    }
    free(earlier);
    free(digests);
}
