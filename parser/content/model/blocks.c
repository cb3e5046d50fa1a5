#include "parser/content/model/blocks.h"

#include <sys/param.h>

#include "common/core/base/mem.h"

enum {
    MOST_SEEN_BYTES = 160,
    END_BYTES = 8,
    LONGEST_LINE_LETTERS = 50,
    LARGEST_NAME = 2000
};

static uint32_t mix(uint32_t digest, struct str text)
{
    for (size_t i = 0; i < text.len; i++) {
        digest =
            ascii_is_digit(text.ptr[i]) ? digest : (digest ^ (uint8_t)text.ptr[i]) * 0x01000193;
    }
    return digest;
}

static unsigned kinds_of(const struct part *part)
{
    static const char *const NAMES[BOX_KINDS] = {
        "nav", "header", "footer", "aside",      "main",    "article", "form",
        "li",  "table",  "figure", "blockquote", "section", "details"};
    for (unsigned kind = 0; element_is_block(part->element) && kind < BOX_KINDS; kind++) {
        if (element_is(part->element, NAMES[kind])) {
            return 1U << kind | (unsigned)part->is_main << BOX_MAIN;
        }
    }
    return (unsigned)part->is_main << BOX_MAIN;
}

static int score_names(const struct blocks *blocks, const struct part *part)
{
    struct words words;
    int least = 0;
    int most = 0;
    words_of_names(&words, part);
    for (size_t i = 0; i < words.count; i++) {
        int score = (int)blocks->scores->names[words_name_place(&words, i)];
        least = MIN(least, score);
        most = MAX(most, score);
    }
    return least + most;
}

/* A wrapper of half the page says little about any one block. */
static void open_box(struct blocks *blocks, const struct part *part)
{
    const struct part *root = blocks->outline->root;
    struct box *box = &blocks->boxes[part - root];
    const struct box *outer = &blocks->boxes[part->parent - root];
    struct str classes = part->classes;
    int name = score_names(blocks, part);
    bool is_wrapper = part->all.letters > root->all.letters / 2;
    *box = (struct box){
        .all = part->all,
        .block = -1,
        .first = (int32_t)blocks->count,
        .wider =
            outer->all.letters > part->all.letters ? (int32_t)(part->parent - root) : outer->wider,
        .path =
            mix(mix(outer->path + 1, str_of(part->element->name)), attribute_cut_word(&classes)),
        .within = (uint16_t)(outer->within | kinds_of(part)),
        .depth = (uint16_t)(outer->depth + 1),
        .name = (int16_t)name,
        .least_name = (int16_t)(is_wrapper ? 0 : MIN(outer->least_name, name)),
        .most_name = (int16_t)(is_wrapper ? 0 : MAX(outer->most_name, name)),
        .name_sum =
            (int16_t)(is_wrapper ? 0
                                 : MAX(MIN(outer->name_sum + name, LARGEST_NAME), -LARGEST_NAME)),
        .label = (uint8_t)(is_wrapper ? 0 : MAX(outer->label, part->label)),
    };
}

static void count_characters(struct block *block, struct str text)
{
    text = str_head(text, (size_t)(MOST_SEEN_BYTES - block->seen));
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        block->digits += ascii_is_digit(c);
        block->digest = ascii_is_digit(c) ? block->digest * 31 + (uint8_t)c : block->digest;
        block->capitals += c >= 'A' && c <= 'Z';
        block->stops += c == '.' || c == '?' || c == '!';
    }
    block->seen += (int)text.len;
}

static void add_text(struct blocks *blocks, const struct part *part, const struct part *unit)
{
    const struct part *root = blocks->outline->root;
    struct box *owner = &blocks->boxes[unit - root];
    if (owner->block < 0) {
        blocks->items =
            mem_grow(blocks->items, &blocks->capacity, blocks->count, sizeof *blocks->items);
        owner->block = (int32_t)blocks->count++;
        blocks->items[owner->block] =
            (struct block){.part = (int32_t)(unit - root), .first_text = (int32_t)(part - root)};
    }
    struct block *block = &blocks->items[owner->block];
    struct str text = str_trim(part->text);
    enum element_kind kind = part->parent->element->kind;
    blocks->boxes[part - root].block = owner->block;
    block->letters += part->letters;
    block->linked += part->in_link ? part->letters : 0;
    block->links += part->in_link;
    block->is_kept |= part->was_kept;
    block->code += part->in_code ? part->letters : 0;
    block->emphasized += kind == ELEMENT_STRONG || kind == ELEMENT_EMPHASIS ? part->letters : 0;
    block->pieces++;
    block->last = text.ptr[text.len - 1];
    count_characters(block, text);
    for (size_t i = text.len - MIN(text.len, END_BYTES); i < text.len; i++) {
        block->digest = block->digest * 31 + (uint8_t)text.ptr[i];
    }
    words_add_text(&block->words, text);
}

static void read_parts(struct blocks *blocks)
{
    const struct part *root = blocks->outline->root;
    const struct part *pre = NULL;
    blocks->boxes[0] = (struct box){.all = root->all, .block = -1};
    for (const struct part *part = root + 1; part < root->end;) {
        if (!part->all.letters) {
            part = part->end;
            continue;
        }
        pre = pre && part < pre->end                        ? pre
              : part->element->kind == ELEMENT_PREFORMATTED ? part
                                                            : NULL;
        if (part->text.ptr) {
            add_text(blocks, part, pre ? pre : part->block);
        } else if (!part->in_code || part == pre || element_is_block(part->element)) {
            open_box(blocks, part);
        } else {
            blocks->boxes[part - root] = blocks->boxes[part->parent - root];
        }
        part++;
    }
}

/* Finds, for each of many keys, the first index that had it. */
struct firsts {
    struct first {
        uint32_t key;
        int32_t index; /* from 1 */
    } * slots;
    size_t mask;
};

static struct firsts firsts_new(size_t most)
{
    size_t size = 16;
    while (size < 2 * most) {
        size *= 2;
    }
    return (struct firsts){mem_new(size * sizeof(struct first)), size - 1};
}

/* Gives up after a few places, so that a page made to collide takes no longer. */
static int32_t firsts_find(struct firsts *firsts, uint32_t key, int32_t index)
{
    for (size_t i = 0; i < 16; i++) {
        struct first *slot = &firsts->slots[((key * 0x9E3779B1 >> 8) + i) & firsts->mask];
        if (!slot->index) {
            *slot = (struct first){key, index + 1};
        }
        if (slot->key == key) {
            return slot->index - 1;
        }
    }
    return index;
}

static void group_blocks(struct blocks *blocks)
{
    struct firsts groups = firsts_new(blocks->count);
    struct firsts twins = firsts_new(blocks->count);
    for (size_t i = 0; i < blocks->count; i++) {
        struct block *block = &blocks->items[i];
        /* Short lines that differ in a number, such as "3 days ago", come from one template. */
        block->digest = block->letters > LONGEST_LINE_LETTERS ? block->digest : 0;
        block->digest += (uint32_t)block->letters;
        for (size_t w = 0; w < block->words.count; w++) {
            block->digest = block->digest * 31 + block->words.digests[w];
        }
        block->group = firsts_find(&groups, blocks_box(blocks, i)->path, (int32_t)i);
        block->twin = firsts_find(&twins, block->digest, (int32_t)i);
    }
    free(groups.slots);
    free(twins.slots);
}

/* Siblings are alike in runs, so that each is compared with one other. */
static void close_boxes(struct blocks *blocks)
{
    const struct part *root = blocks->outline->root;
    for (const struct part *part = root->end - 1; part >= root; part--) {
        struct box *box = &blocks->boxes[part - root];
        if (!part->all.letters) {
            continue;
        }
        box->end = MAX(box->end, box->block + 1);
        if (part->parent) {
            struct box *outer = &blocks->boxes[part->parent - root];
            outer->end = MAX(outer->end, box->end);
        }
        const struct box *last = NULL;
        for (const struct part *child = part + 1; child < part->end; child = child->end) {
            struct box *own = &blocks->boxes[child - root];
            if (child->all.letters && !child->text.ptr) {
                own->alike = last && last->path == own->path ? last->alike + 1 : 1;
                last = own;
            }
        }
    }
}

void blocks_init(struct blocks *blocks, struct outline *outline, const struct word_scores *scores)
{
    size_t parts = (size_t)(outline->root->end - outline->root);
    *blocks = (struct blocks){
        .outline = outline, .scores = scores, .boxes = mem_new(parts * sizeof *blocks->boxes)};
    read_parts(blocks);
    close_boxes(blocks);
    group_blocks(blocks);
}

void blocks_clear(struct blocks *blocks)
{
    free(blocks->boxes);
    free(blocks->items);
}
