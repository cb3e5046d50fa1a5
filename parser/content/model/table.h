/* The features of a page's blocks: a row for each block, with a number from 0 to 255 in each
 * column. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Multiples of 8, for vector instructions. Columns that no feature fills are 0. */
enum {
    TABLE_OWN_COLUMNS = 120, /* see features.h */
    TABLE_COLUMNS = 160      /* with those of context.h */
};

struct table {
    int16_t *cells;
    size_t rows;
};

/* Writes one block's features, from left to right. */
struct row {
    int16_t *at;
};

static inline struct row table_row(const struct table *table, size_t index, size_t column)
{
    return (struct row){table->cells + index * TABLE_COLUMNS + column};
}

static inline void row_add(struct row *row, int value)
{
    *row->at++ = (int16_t)(value < 0 ? 0 : value > UINT8_MAX ? UINT8_MAX : value);
}

/* For a value that may be negative. */
static inline void row_add_signed(struct row *row, int value)
{
    row_add(row, value + 128);
}

static inline void row_add_flag(struct row *row, bool flag)
{
    *row->at++ = flag ? UINT8_MAX : 0;
}

static inline void row_add_share(struct row *row, float part, float whole)
{
    row_add(row, whole > 0 && part < whole ? (int)(UINT8_MAX * part / whole)
                 : whole > 0               ? UINT8_MAX
                                           : 0);
}

/* For a count in which the first few matter most: 4 is halfway. */
static inline void row_add_count(struct row *row, int count)
{
    row_add_share(row, (float)count, (float)count + 4);
}

/* Eight steps for each doubling, up to `most`. A network carries a trend on beyond the pages that
 * it has seen, and without a limit it would drop the end of a book. */
static inline void row_add_amount(struct row *row, int amount, int most)
{
    amount = amount < most ? amount : most;
    int doublings = amount < 16 ? 0 : 28 - __builtin_clz((unsigned)amount);
    row_add(row, 8 * doublings + (amount >> doublings));
}

static inline void row_add_letters(struct row *row, int letters)
{
    row_add_amount(row, letters, 16384);
}

static inline void row_add_blocks(struct row *row, int blocks)
{
    row_add_amount(row, blocks, 128);
}
