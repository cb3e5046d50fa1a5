#include "parser/content/model/features.h"

#include <assert.h>
#include <sys/param.h>

#include "common/core/base/mem.h"
#include "parser/content/label.h"
#include "parser/content/model/claims.h"

enum {
    WIDER_LEVELS = 3
};

/* The blocks that have the same path, such as the names in a list of products. */
struct group {
    int count, last;
    int letters, linked, kept;
    int text_score;                   /* the sum */
    int repeats, sentences, numbered; /* blocks that repeat another, end in a stop, have digits */
};

/* What is worked out for each block before any row is written. */
struct note {
    int text_score, least_word, most_word;
    int before;         /* letters in earlier blocks */
    int heading;        /* the last block before it that is one, or -1 */
    int chapter;        /* the last of the two highest levels, up to itself */
    int chapters;       /* how many of those there have been */
    int twins;          /* at the first of them */
    struct group group; /* at its first block */
};

struct page {
    const struct blocks *blocks;
    const struct selection *selection;
    struct claims claims;
    struct note *notes;
    int title; /* the block that is most like the page's title */
    int discussion_letters, prose_outside_discussion, prices, largest_group;
};

static void score_text(struct note *note, const struct block *block,
                       const struct word_scores *scores)
{
    int sum = 0;
    for (size_t i = 0; i < block->words.count; i++) {
        int score = (int)scores->text[words_text_place(&block->words, i)];
        sum += score;
        note->least_word = MIN(note->least_word, score);
        note->most_word = MAX(note->most_word, score);
    }
    note->text_score = 2 * sum / MAX((int)block->words.count, 1);
}

static int heading_level(const struct part *part)
{
    return part->element->kind == ELEMENT_HEADING ? part->element->name[1] - '0' : 0;
}

static void join_group(struct group *group, const struct block *block, int index, int text_score)
{
    group->count++;
    group->last = index;
    group->letters += block->letters;
    group->linked += block->linked;
    group->kept += block->is_kept ? block->letters : 0;
    group->text_score += text_score;
    group->repeats += block->twin != index;
    group->sentences += block->last == '.';
    group->numbered += block->digits > 0;
}

static void note_blocks(struct page *page)
{
    const struct blocks *blocks = page->blocks;
    const struct part *root = blocks->outline->root;
    int before = 0;
    int heading = -1;
    int chapter = -1;
    int chapters = 0;
    int best = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        const struct block *block = &blocks->items[i];
        struct note *note = &page->notes[i];
        struct group *group = &page->notes[block->group].group;
        const struct part *text = &root[block->first_text];
        int level = heading_level(blocks_part(blocks, i));
        score_text(note, block, blocks->scores);
        note->before = before;
        note->heading = heading;
        before += block->letters;
        heading = level ? (int)i : heading;
        chapter = level == 1 || level == 2 ? (int)i : chapter;
        chapters += level == 1 || level == 2;
        note->chapter = chapter;
        note->chapters = chapters;
        join_group(group, block, (int)i, note->text_score);
        page->notes[block->twin].twins++;
        page->discussion_letters +=
            blocks_box(blocks, i)->label == LABEL_DISCUSSION ? block->letters : 0;
        page->prose_outside_discussion +=
            blocks_box(blocks, i)->label < LABEL_DISCUSSION ? blocks_part(blocks, i)->own.prose : 0;
        page->prices +=
            block->digits && block->letters < 30 && strpbrk(text->text.ptr, "$\xA3\xAC");
        page->largest_group = MAX(page->largest_group, group->letters);
        int likeness = level ? (level == 1 ? 8 : 1) +
                                   2 * MIN(claims_count(page->claims.title, &block->words), 5)
                             : 0;
        page->title = likeness > best ? (int)i : page->title;
        best = MAX(best, likeness);
    }
}

static void add_text(struct row *row, const struct page *page, size_t index)
{
    const struct block *block = &page->blocks->items[index];
    const struct note *note = &page->notes[index];
    const struct part *part = blocks_part(page->blocks, index);
    enum element_kind kind = part->element->kind;
    float words = (float)block->words.count;
    row_add_amount(row, block->letters, 1024);
    row_add(row, (int)block->words.count);
    row_add_share(row, (float)block->linked, (float)block->letters);
    row_add_share(row, (float)block->emphasized, (float)block->letters);
    row_add_share(row, (float)block->code, (float)block->letters);
    row_add_count(row, block->links);
    row_add_count(row, block->pieces);
    row_add_share(row, (float)block->digits, (float)block->seen);
    row_add_share(row, (float)block->capitals, (float)block->seen);
    row_add_count(row, block->stops);
    row_add_flag(row, block->last == '.' || block->last == '!');
    row_add_flag(row, block->last == ':');
    row_add_flag(row, block->last == '?');
    row_add_signed(row, note->text_score);
    row_add_signed(row, note->least_word);
    row_add_signed(row, note->most_word);
    row_add_flag(row, kind == ELEMENT_PARAGRAPH);
    row_add_flag(row, kind == ELEMENT_HEADING);
    row_add_flag(row, kind == ELEMENT_ITEM);
    row_add_flag(row, kind == ELEMENT_CELL || kind == ELEMENT_TERM || kind == ELEMENT_DEFINITION);
    row_add_flag(row, heading_level(part) == 1);
    row_add_flag(row, block->twin != (int32_t)index);
    row_add_count(row, page->notes[block->twin].twins - 1);
    row_add_share(row, (float)claims_count(page->claims.title, &block->words), words);
    row_add_share(row, (float)claims_count(page->claims.description, &block->words), words);
}

static void add_markup(struct row *row, const struct page *page, size_t index)
{
    const struct blocks *blocks = page->blocks;
    const struct part *root = blocks->outline->root;
    const struct box *own = blocks_box(blocks, index);
    const struct box *inner = &blocks->boxes[root[blocks->items[index].first_text].parent - root];
    row_add_signed(row, own->name);
    row_add_signed(row, inner->name);
    row_add_signed(row, own->least_name);
    row_add_signed(row, own->most_name);
    row_add_signed(row, own->name_sum / 3);
    row_add_flag(row, own->label == LABEL_ACCESSORY);
    row_add_flag(row, own->label == LABEL_DISCUSSION);
    row_add_flag(row, own->label == LABEL_BOILERPLATE);
    row_add_amount(row, own->depth, 32);
    row_add_count(row, own->alike);
    for (unsigned kind = 0; kind < BOX_KINDS; kind++) {
        row_add_flag(row, own->within >> kind & 1);
    }
    const struct box *box = own;
    for (int level = 0; level < WIDER_LEVELS; level++) {
        int name_sum = box->name_sum;
        box = &blocks->boxes[box->wider];
        row_add_letters(row, box->all.letters);
        row_add_blocks(row, box->end - box->first);
        row_add_share(row, (float)box->all.linked, (float)box->all.letters);
        row_add_share(row, (float)box->all.prose, (float)box->all.letters);
        row_add_share(row, (float)box->all.prose, (float)blocks->boxes[0].all.prose);
        row_add_signed(row, (name_sum - box->name_sum) / 2);
        row_add_count(row, box->alike);
    }
}

/* How much of the page the smallest element has that holds both the block and `other`. */
static void add_nearness(struct row *row, const struct blocks *blocks, size_t index,
                         const struct part *other)
{
    const struct part *root = blocks->outline->root;
    int32_t at = blocks->items[index].part;
    int steps = 0;
    for (; other && at && steps < UINT8_MAX && !outline_contains(&root[at], other); steps++) {
        at = blocks->boxes[at].wider;
    }
    row_add_count(row, other ? steps : 0);
    row_add_share(row, (float)blocks->boxes[other ? at : 0].all.letters,
                  (float)blocks->boxes[0].all.letters);
}

static void add_place(struct row *row, const struct page *page, size_t index)
{
    const struct blocks *blocks = page->blocks;
    const struct note *note = &page->notes[index];
    const struct note *heading =
        note->heading < 0 ? &(struct note){0} : &page->notes[note->heading];
    int from_title = note->before - page->notes[page->title].before;
    row_add_flag(row, blocks->items[index].is_kept);
    row_add_share(row, (float)index, (float)blocks->count);
    row_add_share(row, (float)note->before, (float)blocks->boxes[0].all.letters);
    row_add_letters(row, from_title < 0 ? 0 : from_title + 1);
    row_add_count(row, MAX(page->title - (int)index, 0));
    row_add_blocks(row, MAX((int)index - page->title, 0));
    add_nearness(row, blocks, index, blocks_part(blocks, (size_t)page->title));
    add_nearness(row, blocks, index, page->selection->main_block);
    row_add_signed(row, heading->text_score);
    row_add_signed(row, heading->least_word);
    row_add_blocks(row, (int)index - note->heading);
    const struct note *chapter = note->chapter < 0 ? heading : &page->notes[note->chapter];
    row_add_signed(row, chapter->text_score);
    row_add_signed(row, chapter->least_word);
    row_add_count(row, MAX(note->chapters - page->notes[page->title].chapters, 0));
    for (int side = -1; side <= 1; side += 2) {
        size_t next = (size_t)MAX(MIN((int)index + side, (int)blocks->count - 1), 0);
        row_add_letters(row, blocks->items[next].letters);
        row_add_share(row, (float)blocks->items[next].linked, (float)blocks->items[next].letters);
        row_add_signed(row, page->notes[next].text_score);
    }
}

static void add_group(struct row *row, const struct page *page, size_t index)
{
    int first = page->blocks->items[index].group;
    const struct group *group = &page->notes[first].group;
    row_add_signed(row, group->text_score / group->count);
    row_add_blocks(row, group->count);
    row_add_letters(row, group->letters / group->count);
    row_add_share(row, (float)group->linked, (float)group->letters);
    row_add_share(row, (float)group->kept, (float)group->letters);
    row_add_share(row, (float)group->letters, (float)page->largest_group);
    row_add_share(row, (float)group->repeats, (float)group->count);
    row_add_share(row, (float)group->sentences, (float)group->count);
    row_add_share(row, (float)group->numbered, (float)group->count);
    row_add_blocks(row, 4 * (group->last - first) / group->count);
    row_add_share(row, (float)(page->notes[group->last].before - page->notes[first].before),
                  (float)page->blocks->boxes[0].all.letters);
}

/* The columns that are the same in every row. */
static void add_page(struct row *row, const struct page *page)
{
    const struct amount *all = &page->blocks->boxes[0].all;
    row_add_letters(row, all->prose);
    row_add_share(row, (float)page->selection->letters, (float)all->letters);
    row_add_share(row, (float)page->discussion_letters, (float)all->letters);
    row_add_share(row, (float)page->selection->code, (float)page->selection->letters);
    row_add_letters(row, page->prose_outside_discussion);
    row_add_blocks(row, page->prices);
    row_add_amount(row, (int)page->blocks->count, 1024);
    row_add_count(row, MAX(page->claims.depth, 0));
    row_add(row, page->claims.slug_words);
    row_add_share(
        row,
        (float)(page->selection->main_block
                    ? page->blocks->boxes[page->selection->main_block - page->blocks->outline->root]
                          .all.prose
                    : 0),
        (float)all->prose);
    row_add_flag(row, page->selection->is_article);
    row_add_flag(row, page->selection->content->is_main || page->selection->content->in_section);
    for (unsigned kind = 0; kind < CLAIM_KINDS; kind++) {
        row_add_flag(row, page->claims.kinds >> kind & 1);
    }
}

struct table features_make(const struct blocks *blocks, const struct selection *selection)
{
    struct table table = {mem_new(blocks->count * TABLE_COLUMNS * sizeof *table.cells),
                          blocks->count};
    struct page page = {blocks, selection, claims_read(blocks->outline->doc),
                        .notes = mem_new(blocks->count * sizeof *page.notes)};
    int16_t common[TABLE_OWN_COLUMNS];
    struct row row = {common};
    note_blocks(&page);
    add_page(&row, &page);
    size_t common_count = (size_t)(row.at - common);
    for (size_t i = 0; i < blocks->count; i++) {
        memcpy(table_row(&table, i, 0).at, common, common_count * sizeof *common);
        row = table_row(&table, i, common_count);
        add_text(&row, &page, i);
        add_markup(&row, &page, i);
        add_place(&row, &page, i);
        add_group(&row, &page, i);
        assert(row.at <= table_row(&table, i, TABLE_OWN_COLUMNS).at);
    }
    free(page.notes);
    return table;
}
