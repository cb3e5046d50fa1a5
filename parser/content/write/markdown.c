#include "parser/content/write/markdown.h"

#include <stdio.h>

#include "common/core/base/mem.h"
#include "parser/content/write/escape.h"
#include "parser/content/write/grid.h"
#include "parser/content/write/image.h"
#include "parser/content/write/inline.h"
#include "parser/content/write/line_prefix.h"
#include "parser/content/write/plain.h"

enum {
    LARGEST_ITEM_NUMBER = 999999999, /* CommonMark allows nine digits */
    LONGEST_LANGUAGE = 32,
    MOST_WRAPPERS = 9,
};

struct writer {
    const struct url *base;
    size_t url_bytes; /* taken from the base so far */
    struct style style;
    struct inline_writer inlines;
    struct buf block; /* the lines of the block being made */
    struct line_prefix prefix;
};

static void write_part(struct writer *writer, const struct part *part);

static void write_children(struct writer *writer, const struct part *part)
{
    for (const struct part *child = part + 1; child < part->end; child = child->end) {
        write_part(writer, child);
    }
}

static void end_block(struct writer *writer)
{
    inline_take(&writer->inlines, &writer->block);
    if (writer->block.len) {
        line_prefix_write(&writer->prefix, buf_str(&writer->block));
        buf_truncate(&writer->block, 0);
    }
}

/* Adds the inside of `part` to the block, with any blocks in it run together. */
static void add_as_one_line(struct writer *writer, const struct part *part,
                            enum escape_context context)
{
    writer->inlines.context = context;
    write_children(writer, part);
    inline_take(&writer->inlines, &writer->block);
    writer->inlines.context = ESCAPE_IN_PARAGRAPH;
}

/* A link that spans blocks is written again in each, so it is counted as it is written. */
static struct style current_style(const struct writer *writer)
{
    struct style style = writer->style;
    style.link = writer->inlines.link_bytes > MARKDOWN_MAX_URL_BYTES ? NULL : style.link;
    return style;
}

static bool resolve(struct writer *writer, struct url *url, struct str reference)
{
    if (!reference.ptr || !writer->base || writer->url_bytes > MARKDOWN_MAX_URL_BYTES) {
        return false;
    }
    writer->url_bytes += url_href(writer->base).len;
    return url_parse(url, reference, writer->base);
}

/* A crawler's URLs have no fragment, but a reader needs it. */
static void add_link_target(struct buf *target, const struct url *url, struct str href)
{
    struct str fragment = str_skip(str_trim(href), str_find(str_trim(href), '#'));
    buf_add(target, url_href(url));
    buf_add(target, fragment.len > 1 ? str_head(fragment, URL_MAX_BYTES) : STR_NONE);
}

static void write_link(struct writer *writer, const struct part *part)
{
    struct str href = outline_attribute(part, "href");
    struct url url = {0};
    struct buf target = {0};
    const char *outer = writer->style.link;
    if (resolve(writer, &url, href)) {
        add_link_target(&target, &url, href);
        writer->style.link = target.ptr;
    }
    write_children(writer, part);
    inline_end_link(&writer->inlines);
    writer->style.link = outer;
    buf_clear(&target);
    url_clear(&url);
}

static void write_image(struct writer *writer, const struct part *part)
{
    struct str source = image_source(part->node);
    struct url url = {0};
    if (!writer->base && outline_attribute(part, "alt").len) {
        inline_add_space(&writer->inlines);
        inline_add_text(&writer->inlines, outline_attribute(part, "alt"), writer->style);
        inline_add_space(&writer->inlines);
    } else if (source.len && resolve(writer, &url, source)) {
        inline_add_image(&writer->inlines, outline_attribute(part, "alt"), buf_text(&url.text),
                         current_style(writer));
    }
    url_clear(&url);
}

static void write_styled(struct writer *writer, const struct part *part)
{
    struct style outer = writer->style;
    enum element_kind kind = part->element->kind;
    writer->style.emphasis |= kind == ELEMENT_EMPHASIS;
    writer->style.strong |= kind == ELEMENT_STRONG;
    writer->style.struck |= node_is_struck(part->node);
    writer->style.code |= kind == ELEMENT_CODE;
    write_children(writer, part);
    writer->style = outer;
}

static void write_heading(struct writer *writer, const struct part *part)
{
    size_t level = (size_t)(part->element->name[1] - '0');
    buf_add(&writer->block, str_skip(STR("###### "), 6 - level));
    add_as_one_line(writer, part, ESCAPE_IN_HEADING);
    if (writer->block.len == level + 1) {
        buf_truncate(&writer->block, 0);
    }
}

/* HTML's convention is class="language-c". Sphinx has "highlight-c", and GitHub
 * "highlight-source-c". */
static struct str language_in(struct str classes)
{
    static const char *const PREFIXES[] = {"language-", "lang-", "highlight-source-", "highlight-"};
    while (classes.len) {
        struct str name = attribute_cut_word(&classes);
        for (size_t i = 0; i < COUNT_OF(PREFIXES) && name.len <= LONGEST_LANGUAGE; i++) {
            struct str rest = str_skip(name, strlen(PREFIXES[i]));
            if (str_starts(name, PREFIXES[i]) && !str_is(rest, "default") &&
                !str_is(rest, "none") &&
                strspn(rest.ptr, "abcdefghijklmnopqrstuvwxyz0123456789+#-") == rest.len) {
                return rest;
            }
        }
    }
    return STR_NONE;
}

/* A wrapper with text of its own is no longer the code's. */
static struct str find_language(const struct part *pre)
{
    struct str language = language_in(pre[1].classes);
    const struct part *part = pre;
    for (int i = 0;
         !language.len && part && i < MOST_WRAPPERS && part->all.letters == pre->all.letters; i++) {
        language = language_in(part->classes);
        part = part->parent;
    }
    return language;
}

static void write_preformatted(struct writer *writer, const struct part *part)
{
    struct buf code = {0};
    plain_write_verbatim(part, &code);
    if (code.len) {
        escape_fence(&writer->block, buf_str(&code));
        buf_add(&writer->block, find_language(part));
        buf_printf(&writer->block, "\n%s\n", code.ptr);
        escape_fence(&writer->block, buf_str(&code));
    }
    buf_clear(&code);
}

static void write_prefixed(struct writer *writer, const struct part *part, const char *marker)
{
    line_prefix_push(&writer->prefix, marker);
    write_children(writer, part);
    end_block(writer);
    line_prefix_pop_to(&writer->prefix, writer->prefix.depth - 1);
}

static int64_t number_from(const struct part *part, const char *attribute, int64_t otherwise)
{
    int64_t number = 0;
    bool given = str_to_int(outline_attribute(part, attribute), &number);
    return given && number >= 0 && number <= LARGEST_ITEM_NUMBER ? number : otherwise;
}

static int64_t count_items(const struct part *list)
{
    int64_t count = 0;
    for (const struct part *child = list + 1; child < list->end; child = child->end) {
        count += child->element->kind == ELEMENT_ITEM;
    }
    return count;
}

/* An item stays open until the next, and so takes in a term's definitions, or a sublist that was
 * put beside its item. That makes a definition list a list of terms: CommonMark has no other. */
static void write_list(struct writer *writer, const struct part *list)
{
    int depth = writer->prefix.depth;
    bool descends = outline_attribute(list, "reversed").ptr;
    int64_t number = number_from(list, "start", descends ? count_items(list) : 1);
    for (const struct part *child = list + 1; child < list->end; child = child->end) {
        if (!child->dropped &&
            (child->element->kind == ELEMENT_ITEM || child->element->kind == ELEMENT_TERM)) {
            char marker[LINE_PREFIX_MARKER_SIZE] = "- ";
            if (element_is(list->element, "ol")) {
                number = number_from(child, "value", number);
                snprintf(marker, sizeof marker, "%d. ", (int)number);
                number += descends ? -(number > 0) : number < LARGEST_ITEM_NUMBER;
            }
            end_block(writer);
            line_prefix_pop_to(&writer->prefix, depth);
            line_prefix_push(&writer->prefix, marker);
        }
        write_part(writer, child);
    }
    end_block(writer);
    line_prefix_pop_to(&writer->prefix, depth);
}

static void add_row(struct writer *writer, const struct grid *grid)
{
    buf_add_text(&writer->block, writer->block.len ? "\n|" : "|");
    for (int column = 0; column < grid->columns; column++) {
        buf_add_char(&writer->block, ' ');
        if (grid->cells[column] && !grid->cells[column]->dropped) {
            add_as_one_line(writer, grid->cells[column], ESCAPE_IN_CELL);
        }
        buf_add_text(&writer->block, " |");
    }
}

/* GFM demands a header row, so a table without one gets an empty one. */
static void write_grid(struct writer *writer, struct grid *grid)
{
    for (const struct part *child = grid->table + 1; child < grid->table->end; child = child->end) {
        if (child->element->kind == ELEMENT_CAPTION) {
            write_part(writer, child);
        }
    }
    if (grid->headed) {
        grid_next_row(grid);
    }
    add_row(writer, grid);
    buf_add_text(&writer->block, "\n|");
    for (int column = 0; column < grid->columns; column++) {
        buf_add_text(&writer->block, " --- |");
    }
    while (grid_next_row(grid)) {
        add_row(writer, grid);
    }
}

static void write_block(struct writer *writer, const struct part *part)
{
    struct grid grid;
    enum element_kind kind = part->element->kind;
    end_block(writer);
    if (kind == ELEMENT_HEADING) {
        write_heading(writer, part);
    } else if (kind == ELEMENT_PREFORMATTED) {
        write_preformatted(writer, part);
    } else if (kind == ELEMENT_QUOTE) {
        write_prefixed(writer, part, "> ");
    } else if (kind == ELEMENT_LIST) {
        write_list(writer, part);
    } else if (kind == ELEMENT_TABLE && grid_init(&grid, part)) {
        write_grid(writer, &grid);
    } else if (kind == ELEMENT_RULE && writer->prefix.any_block) {
        buf_add_text(&writer->block, "***");
    } else {
        write_children(writer, part);
    }
    end_block(writer);
}

/* As deep as DOM_MAX_DEPTH. */
static void write_part(struct writer *writer, const struct part *part)
{
    struct inline_writer *inlines = &writer->inlines;
    if (part->dropped) {
        return;
    }
    if (part->text.ptr) {
        struct style style = current_style(writer);
        style.code |= part->is_tex;
        inline_add_text(inlines, part->text, style);
    } else if (part->element->kind == ELEMENT_LINK) {
        write_link(writer, part);
    } else if (part->element->kind == ELEMENT_IMAGE) {
        write_image(writer, part);
    } else if (part->element->kind == ELEMENT_BREAK) {
        if (!inline_add_break(inlines)) {
            end_block(writer);
        }
    } else if (!element_is_block(part->element)) {
        write_styled(writer, part);
    } else if (inlines->context != ESCAPE_IN_PARAGRAPH) {
        inline_add_space(inlines);
        write_children(writer, part);
        inline_add_space(inlines);
    } else {
        write_block(writer, part);
    }
}

void markdown_write(const struct part *root, const struct url *base, struct buf *out)
{
    struct writer writer = {.base = base, .prefix.out = out};
    write_part(&writer, root);
    end_block(&writer);
    inline_clear(&writer.inlines);
    buf_clear(&writer.block);
}
