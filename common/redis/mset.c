#include "common/redis/mset.h"

#include "common/core/base/mem.h"

void mset_clear(struct mset *mset)
{
    free(mset->items);
    buf_clear(&mset->labels);
    buf_clear(&mset->head);
    *mset = (struct mset){0};
}

/* Each label begins by ending the word before it. */
void mset_add(struct mset *mset, struct str prefix, struct str name, struct str value)
{
    struct buf *labels = &mset->labels;
    buf_add(labels, STR("\r\n"));
    command_write_size(labels, '$', prefix.len + name.len);
    buf_add(labels, prefix);
    buf_add(labels, name);
    buf_add(labels, STR("\r\n"));
    command_write_size(labels, '$', value.len);
    mset->items = mem_grow(mset->items, &mset->capacity, mset->count, sizeof *mset->items);
    mset->items[mset->count++] = (struct mset_item){labels->len, value};
}

void mset_move(struct mset *mset, struct command *words)
{
    for (size_t i = 0, at = 0; i < mset->count; at = mset->items[i++].label_end) {
        struct str label = {mset->labels.ptr + at, mset->items[i].label_end - at};
        buf_add(&words->bytes, str_skip(label, strlen("\r\n")));
        buf_add(&words->bytes, mset->items[i].value);
        buf_add(&words->bytes, STR("\r\n"));
        words->count += 2;
    }
    mset_clear(mset);
}

struct str *mset_lay_out(struct mset *mset, struct str rest, size_t *count)
{
    if (!mset->head.len) {
        command_seal_words(&mset->head, "MULTI", NULL, NULL);
        command_write_size(&mset->head, '*', 1 + 2 * mset->count);
        buf_add(&mset->head, STR("$4\r\nMSET"));
    }
    struct str *parts = mem_resize(NULL, 2 * mset->count + 3, sizeof *parts);
    *count = 0;
    parts[(*count)++] = buf_str(&mset->head);
    for (size_t i = 0, at = 0; i < mset->count; at = mset->items[i++].label_end) {
        parts[(*count)++] = (struct str){mset->labels.ptr + at, mset->items[i].label_end - at};
        parts[(*count)++] = mset->items[i].value;
    }
    parts[(*count)++] = STR("\r\n");
    parts[(*count)++] = rest;
    return parts;
}
