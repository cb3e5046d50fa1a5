/* Runs the steps of the content model on pages, with weights that train_content.py supplies.
 *
 * A request on standard input is three 32-bit numbers: a step, the bytes of HTML, and how many
 * chances follow. Then come the word scores, the chances as floats, and the HTML. The answer is its
 * length as a 32-bit number, and then what the step gives. */
#include <stdio.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "parser/content/furniture.h"
#include "parser/content/label.h"
#include "parser/content/model/choice.h"
#include "parser/content/model/context.h"
#include "parser/content/model/features.h"
#include "parser/content/model/model.h"
#include "parser/content/reveal.h"
#include "parser/content/write/plain.h"
#include "parser/dom/dom.h"

enum step {
    DESCRIBE, /* JSON of the blocks' texts and words, of the elements' words, and of the rules' text
               */
    FEATURES, /* the table's cells; with chances, those of their context too */
    CHOOSE,   /* the text that the chances choose */
};

static void add_places(struct buf *out, const struct words *words,
                       size_t (*place)(const struct words *, size_t))
{
    buf_add_char(out, '[');
    for (size_t i = 0; i < words->count; i++) {
        json_text_next(out);
        buf_add_int(out, (int64_t)place(words, i));
    }
    buf_add_text(out, "]]");
}

static void describe_blocks(struct buf *out, const struct blocks *blocks)
{
    const struct part *root = blocks->outline->root;
    struct buf *texts = mem_new((blocks->count + 1) * sizeof *texts);
    int32_t last = -1;
    for (const struct part *part = root; part < root->end; part = outline_next(part)) {
        last = part->letters && !part->dropped ? blocks->boxes[part - root].block : last;
        if (last >= 0 && !part->dropped) {
            buf_add(&texts[last],
                    part->text.ptr ? part->text
                    : element_is_block(part->element) || part->element->kind == ELEMENT_BREAK
                        ? STR(" ")
                        : STR_NONE);
        }
    }
    buf_add_text(out, "{\"blocks\":[");
    for (size_t i = 0; i < blocks->count; i++) {
        buf_add_text(out, i ? ",[" : "[");
        json_text_string(out, buf_str(&texts[i]));
        buf_add_char(out, ',');
        add_places(out, &blocks->items[i].words, words_text_place);
        buf_clear(&texts[i]);
    }
    free(texts);
}

static void describe_elements(struct buf *out, const struct blocks *blocks)
{
    const struct part *root = blocks->outline->root;
    buf_add_text(out, "],\"elements\":[");
    for (const struct part *part = root + 1; part < root->end; part++) {
        const struct box *box = &blocks->boxes[part - root];
        struct words words = {0};
        if (!part->text.ptr && !part->in_code && part->all.letters &&
            part->all.letters <= root->all.letters / 2) {
            words_of_names(&words, part);
        }
        if (words.count) {
            json_text_next(out);
            buf_printf(out, "[%d,%d,", box->first < box->end ? box->first : box->end - 1, box->end);
            add_places(out, &words, words_name_place);
        }
    }
    buf_add_text(out, "],\"rules\":");
}

static void add_features(struct buf *out, const struct blocks *blocks,
                         const struct selection *selection, const float *chances)
{
    struct table table = features_make(blocks, selection);
    if (chances) {
        context_add(&table, blocks, chances);
    }
    buf_add(out, (struct str){(const char *)table.cells,
                              table.rows * TABLE_COLUMNS * sizeof *table.cells});
    free(table.cells);
}

static void answer(struct buf *out, enum step step, struct outline *outline,
                   const struct word_scores *scores, const float *chances)
{
    struct blocks blocks;
    struct buf text = {0};
    reveal_content(outline);
    label_all(outline);
    furniture_drop(outline);
    int letters = outline->root->all.letters;
    struct selection selection = selection_make(outline);
    bool is_left_to_rules = !model_applies(outline, &selection, letters);
    plain_write(selection.content, &text);
    selection_undo(outline);
    blocks_init(&blocks, outline, scores);
    if (step == DESCRIBE) {
        describe_blocks(out, &blocks);
        describe_elements(out, &blocks);
        json_text_string(out, buf_str(&text));
        buf_printf(out, ",\"is_left_to_rules\":%s}", is_left_to_rules ? "true" : "false");
    } else if (step == FEATURES) {
        add_features(out, &blocks, &selection, chances);
    } else if (chances) {
        choice_apply(&blocks, &selection, chances);
        plain_write(outline->root, out);
    }
    buf_clear(&text);
    blocks_clear(&blocks);
}

static void *read_bytes(size_t count)
{
    void *bytes = mem_new(count + 1);
    if (fread(bytes, 1, count, stdin) != count) {
        abort();
    }
    return bytes;
}

int main(void)
{
    for (uint32_t head[3]; fread(head, sizeof head, 1, stdin) == 1;) {
        struct word_scores *scores = read_bytes(sizeof *scores);
        float *chances = read_bytes(head[2] * sizeof *chances);
        char *html = read_bytes(head[1]);
        xmlDocPtr doc = dom_parse((struct str){html, head[1]});
        struct outline outline;
        struct buf out = {0};
        outline_init(&outline, doc);
        answer(&out, (enum step)head[0], &outline, scores, head[2] ? chances : NULL);
        fwrite(&(uint32_t){(uint32_t)out.len}, sizeof(uint32_t), 1, stdout);
        fwrite(buf_text(&out), 1, out.len, stdout);
        fflush(stdout);
        buf_clear(&out);
        outline_clear(&outline);
        dom_free(doc);
        free(html);
        free(chances);
        free(scores);
    }
    return 0;
}
