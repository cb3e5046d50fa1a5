#include "parser/content/write/line_prefix.h"

#include <stdio.h>

void line_prefix_push(struct line_prefix *prefix, const char *marker)
{
    if (prefix->depth < LINE_PREFIX_MAX_DEPTH) {
        snprintf(prefix->markers[prefix->depth], LINE_PREFIX_MARKER_SIZE, "%s", marker);
    }
    prefix->depth++;
}

void line_prefix_pop_to(struct line_prefix *prefix, int depth)
{
    prefix->depth = depth;
    prefix->begun = prefix->begun < prefix->depth ? prefix->begun : prefix->depth;
}

static void write_line(struct line_prefix *prefix, int depth, struct str line)
{
    struct buf *out = prefix->out;
    size_t start = out->len;
    for (int level = 0; level < depth && level < LINE_PREFIX_MAX_DEPTH; level++) {
        struct str marker = str_of(prefix->markers[level]);
        bool indents = level < prefix->begun && marker.ptr[0] != '>';
        buf_add(out, indents ? str_head(STR("            "), marker.len) : marker);
    }
    while (!line.len && out->len > start && out->ptr[out->len - 1] == ' ') {
        buf_truncate(out, out->len - 1);
    }
    buf_add(out, line);
    buf_add_char(out, '\n');
    prefix->begun = depth;
}

/* The marker of the list item that the next block would begin, or NULL. */
static const char *new_item(const struct line_prefix *prefix)
{
    bool begins = prefix->begun < prefix->depth && prefix->depth <= LINE_PREFIX_MAX_DEPTH;
    return begins && prefix->markers[prefix->begun][0] != '>' ? prefix->markers[prefix->begun]
                                                              : NULL;
}

/* Short lines deep in a list would otherwise multiply a page's size by the margin's width. */
static bool charge_markers(struct line_prefix *prefix, struct str lines)
{
    size_t width = 0;
    for (int level = 0; level < prefix->depth && level < LINE_PREFIX_MAX_DEPTH; level++) {
        width += strlen(prefix->markers[level]);
    }
    for (; lines.ptr; str_cut(&lines, '\n')) {
        prefix->bytes += width;
    }
    return prefix->bytes <= LINE_PREFIX_MAX_BYTES;
}

void line_prefix_write(struct line_prefix *prefix, struct str lines)
{
    int depth = charge_markers(prefix, lines) ? prefix->depth : 0;
    /* A list that starts at another number than 1 cannot interrupt a paragraph. */
    const char *item = depth ? new_item(prefix) : NULL;
    bool nests = prefix->begun == prefix->last_depth;
    bool tight = item && prefix->after_item && (!nests || *item == '-' || strcmp(item, "1. ") == 0);
    if (prefix->any_block && !tight) {
        write_line(prefix, depth ? prefix->begun : 0, STR(""));
    }
    while (lines.ptr) {
        write_line(prefix, depth, str_cut(&lines, '\n'));
    }
    prefix->any_block = true;
    prefix->after_item = item != NULL;
    prefix->last_depth = depth;
}
