/* Whether a line goes on with the paragraph of an earlier one. A PDF does not say, so this is told
 * as a reader tells it: by type, spacing, indents, and lines that stop short. */
#pragma once

#include "parser/pdf/layout.h"

struct flow {
    const struct layout *layout;
    int pitch_percent; /* the usual step from one line to the next, against the font's size */
};

/* The layout has had its rows joined. */
struct flow flow_of(const struct layout *layout);

enum flow_position {
    FLOW_FIRST_LINE,
    FLOW_FIRST_OF_ITEM,
    FLOW_LATER_LINE,
};

/* `last` is the last line of a paragraph so far, and has that `position` in it. */
bool flow_continues(const struct flow *flow, const struct layout_line *last,
                    enum flow_position position, const struct layout_line *line);

bool flow_ends_sentence(struct str text);
