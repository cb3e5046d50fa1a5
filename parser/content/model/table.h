/* The features of a page's blocks: a byte for each block in each column. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    TABLE_LANES = 16, /* blocks that the trees take at once */
    TABLE_MOST_COLUMNS = 192
};

struct table {
    uint8_t *cells;
    size_t rows;
    size_t stride;  /* from one column to the next; a multiple of TABLE_LANES */
    size_t columns; /* that are filled */
};

/* Writes one block's features, from the first column that is not filled. */
struct row {
    uint8_t *at;
    size_t stride;
};

static inline struct row table_row(const struct table *table, size_t index)
{
    return (struct row){table->cells + table->columns * table->stride + index, table->stride};
}

/* Counts the columns that `row` has filled. */
static inline void table_extend(struct table *table, struct row row)
{
    table->columns = (size_t)(row.at - table->cells) / table->stride;
}

static inline void row_add(struct row *row, int value)
{
    *row->at = (uint8_t)(value < 0 ? 0 : value > UINT8_MAX ? UINT8_MAX : value);
    row->at += row->stride;
}

/* For a value that may be negative. */
static inline void row_add_signed(struct row *row, int value)
{
    row_add(row, value + 128);
}

static inline void row_add_share(struct row *row, float part, float whole)
{
    row_add(row, whole > 0 && part < whole ? (int)(UINT8_MAX * part / whole)
                 : whole > 0               ? UINT8_MAX
                                           : 0);
}

/* Eight steps for each doubling. */
static inline void row_add_amount(struct row *row, int amount)
{
    int doublings = amount < 16 ? 0 : 28 - __builtin_clz((unsigned)amount);
    row_add(row, 8 * doublings + (amount >> doublings));
}
