#include "parser/content/write/grid.h"

enum {
    LONGEST_UNHEADED_CELL_LETTERS = 400,
    LONGEST_ROW_SPAN = 65534,
};

static int read_span(const struct part *cell, const char *attribute, int most)
{
    int64_t span = 1;
    if (!str_to_int(str_trim(outline_attribute(cell, attribute)), &span) || span < 1) {
        return 1;
    }
    return span < most ? (int)span : most;
}

/* A cell for which no column is left makes `columns` exceed the limit. */
static void place_cells(struct grid *grid, const struct part *row)
{
    int column = 0;
    for (const struct part *cell = row + 1; cell < row->end; cell = cell->end) {
        if (cell->element->kind != ELEMENT_CELL) {
            continue;
        }
        while (column < GRID_MAX_COLUMNS && grid->covered_rows[column]) {
            column++;
        }
        grid->columns = column < grid->columns ? grid->columns : column + 1;
        if (column == GRID_MAX_COLUMNS) {
            return;
        }
        grid->cells[column] = cell;
        int rows = read_span(cell, "rowspan", LONGEST_ROW_SPAN);
        for (int n = read_span(cell, "colspan", GRID_MAX_COLUMNS - column); n > 0; n--) {
            grid->covered_rows[column++] = rows;
        }
    }
}

bool grid_next_row(struct grid *grid)
{
    const struct part *row = grid->next;
    while (row < grid->table->end && (row->dropped || row->element->kind != ELEMENT_ROW)) {
        row = outline_next(row);
    }
    if (row == grid->table->end) {
        return false;
    }
    for (int column = 0; column < GRID_MAX_COLUMNS; column++) {
        grid->cells[column] = NULL;
        grid->covered_rows[column] -= grid->covered_rows[column] > 0;
    }
    place_cells(grid, row);
    grid->next = row->end;
    return true;
}

/* Stops at the first table within, so that nested tables are not each searched in full. */
static bool contains_structure(const struct part *table, bool headed)
{
    for (const struct part *part = table + 1; part < table->end; part = outline_next(part)) {
        enum element_kind kind = part->element->kind;
        bool prose = kind == ELEMENT_HEADING || kind == ELEMENT_LIST || kind == ELEMENT_QUOTE ||
                     (kind == ELEMENT_CELL && part->all.letters > LONGEST_UNHEADED_CELL_LETTERS);
        bool lines = kind == ELEMENT_PREFORMATTED;
        if (kind == ELEMENT_TABLE || lines || (prose && !headed)) {
            return true;
        }
    }
    return false;
}

static bool is_header(const struct grid *grid)
{
    for (int column = 0; column < GRID_MAX_COLUMNS; column++) {
        const struct part *cell = grid->cells[column];
        if (cell && cell->all.letters && !element_is(cell->element, "th") &&
            !element_is(cell->parent->parent->element, "thead")) {
            return false;
        }
    }
    return true;
}

static int count_row_letters(const struct grid *grid)
{
    int letters = 0;
    for (int column = 0; column < GRID_MAX_COLUMNS; column++) {
        letters += grid->cells[column] ? grid->cells[column]->all.letters : 0;
    }
    return letters;
}

bool grid_init(struct grid *grid, const struct part *table)
{
    if (contains_structure(table, true) ||
        attribute_has_word(table->node, "role", "presentation")) {
        return false;
    }
    struct grid trial = {.table = table, .next = table + 1};
    int stray_letters = table->all.letters;
    for (const struct part *child = table + 1; child < table->end; child = child->end) {
        stray_letters -= child->element->kind == ELEMENT_CAPTION ? child->all.letters : 0;
    }
    int rows = 0;
    for (; grid_next_row(&trial); rows++) {
        trial.headed = rows ? trial.headed : is_header(&trial);
        stray_letters -= count_row_letters(&trial);
    }
    *grid = (struct grid){
        .table = table, .next = table + 1, .columns = trial.columns, .headed = trial.headed};
    return rows > 1 && grid->columns > 0 && (grid->columns > 1 || grid->headed) &&
           grid->columns <= GRID_MAX_COLUMNS && !stray_letters &&
           (grid->headed || !contains_structure(table, false));
}
