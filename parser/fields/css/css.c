#include "parser/fields/css/css.h"

#include "common/core/base/mem.h"
#include "parser/fields/css/css_attribute.h"
#include "parser/fields/css/css_token.h"

struct parser {
    struct cursor *cursor;
    int compounds;
    int nesting;
    bool names_template; /* so far, and outside :not() */
};

enum argument {
    NO_ARGUMENT,
    POSITION,
    TEXT,
    SELECTORS,
    RELATIVE_SELECTORS,
};

/* With an argument, `xpath` is a call that the argument's translation and a ) complete. */
static const struct pseudo_class {
    const char *name;
    enum argument argument;
    const char *xpath;
} PSEUDO_CLASSES[] = {
    {"first-child", NO_ARGUMENT, "css-nth(0,0,0,1)"},
    {"last-child", NO_ARGUMENT, "css-nth(1,0,0,1)"},
    {"only-child", NO_ARGUMENT, "css-nth(0,0,0,1) and css-nth(1,0,0,1)"},
    {"first-of-type", NO_ARGUMENT, "css-nth(0,1,0,1)"},
    {"last-of-type", NO_ARGUMENT, "css-nth(1,1,0,1)"},
    {"only-of-type", NO_ARGUMENT, "css-nth(0,1,0,1) and css-nth(1,1,0,1)"},
    {"nth-child", POSITION, "css-nth(0,0,"},
    {"nth-last-child", POSITION, "css-nth(1,0,"},
    {"nth-of-type", POSITION, "css-nth(0,1,"},
    {"nth-last-of-type", POSITION, "css-nth(1,1,"},
    {"root", NO_ARGUMENT, "not(parent::*)"},
    {"scope", NO_ARGUMENT, "css-is-scope()"},
    {"empty", NO_ARGUMENT, "not(*[1] or text()[1])"},
    {"link", NO_ARGUMENT, "@href and (self::a or self::area)"},
    {"any-link", NO_ARGUMENT, "@href and (self::a or self::area)"},
    {"checked", NO_ARGUMENT, "self::input/@checked or self::option/@selected"},
    {"disabled", NO_ARGUMENT, "@disabled"},
    {"contains", TEXT, "contains(.,"},
    {"not", SELECTORS, "not("},
    {"is", SELECTORS, "("},
    {"where", SELECTORS, "("},
    {"has", RELATIVE_SELECTORS, "("},
};

static bool read_chain(struct parser *parser, enum css_combinator first, struct css_chain *chain);

static enum css_combinator take_combinator(struct cursor *cursor)
{
    enum css_combinator combinator = cursor_take(cursor, ">")   ? CSS_CHILD
                                     : cursor_take(cursor, "+") ? CSS_NEXT_SIBLING
                                     : cursor_take(cursor, "~") ? CSS_LATER_SIBLING
                                                                : CSS_DESCENDANT;
    cursor_skip_space(cursor);
    return combinator;
}

static bool at_extraction(const struct cursor *cursor)
{
    return *cursor->at == '@' || strncmp(cursor->at, "::", 2) == 0;
}

static bool read_selectors(struct parser *parser, bool relative, struct buf *out)
{
    struct cursor *cursor = parser->cursor;
    bool ok = ++parser->nesting <= CSS_MAX_NESTING || cursor_fail(cursor, "nested over 8 deep");
    for (bool more = true; ok && more;) {
        struct css_chain chain = {0};
        cursor_skip_space(cursor);
        ok = read_chain(parser, relative ? take_combinator(cursor) : CSS_DESCENDANT, &chain);
        if (ok && relative && !parser->names_template) {
            buf_add_text(&chain.compounds[chain.count - 1].predicates, "[not(css-in-template())]");
        }
        if (ok) {
            (relative ? css_chain_write_search : css_chain_write_match)(&chain, out);
        }
        css_chain_clear(&chain);
        more = cursor_take(cursor, ",");
        buf_add_text(out, more ? " or " : "");
    }
    parser->nesting--;
    return ok;
}

static bool read_argument(struct parser *parser, enum argument argument, struct buf *out)
{
    if (argument == POSITION) {
        int step;
        int offset;
        bool ok = css_token_nth(parser->cursor, &step, &offset);
        buf_printf(out, "%d,%d", step, offset);
        return ok;
    }
    if (argument == TEXT) {
        struct buf text = {0};
        bool ok = css_token_value(parser->cursor, ')', &text);
        css_chain_write_literal(out, buf_str(&text));
        buf_clear(&text);
        return ok;
    }
    return read_selectors(parser, argument == RELATIVE_SELECTORS, out);
}

static bool take_bracket(struct cursor *cursor, bool opening)
{
    cursor_skip_space(cursor);
    bool found = cursor_take(cursor, opening ? "(" : ")");
    if (found && opening) {
        cursor_skip_space(cursor);
    }
    return found || cursor_fail(cursor, opening ? "expected (" : "expected )");
}

/* Steps over `word` unless it is only the start of a longer name. */
static bool take_word(struct cursor *cursor, const char *word)
{
    struct cursor after = *cursor;
    bool found = cursor_take(&after, word) && !css_token_starts_name(&after);
    cursor->at = found ? after.at : cursor->at;
    return found;
}

static bool read_pseudo_class(struct parser *parser, struct buf *out)
{
    struct cursor *cursor = parser->cursor;
    struct cursor colon = *cursor;
    cursor->at++;
    const struct pseudo_class *pseudo = PSEUDO_CLASSES;
    while (!take_word(cursor, pseudo->name)) {
        if (++pseudo == PSEUDO_CLASSES + COUNT_OF(PSEUDO_CLASSES)) {
            return cursor_fail(&colon,
                               "unknown pseudo-class; a colon within a name is written \\:");
        }
    }
    buf_printf(out, "[%s", pseudo->xpath);
    bool named_template = parser->names_template;
    bool ok = pseudo->argument == NO_ARGUMENT ||
              (take_bracket(cursor, true) && read_argument(parser, pseudo->argument, out) &&
               take_bracket(cursor, false));
    buf_add_text(out, pseudo->argument == NO_ARGUMENT ? "]" : ")]");
    if (strcmp(pseudo->name, "not") == 0) {
        parser->names_template = named_template;
    }
    return ok;
}

static bool read_compound(struct parser *parser, struct css_compound *compound)
{
    struct cursor *cursor = parser->cursor;
    const char *start = cursor->at;
    if (++parser->compounds > CSS_MAX_COMPOUNDS) {
        return cursor_fail(cursor, "the selector has over 100 parts");
    }
    bool ok = cursor_take(cursor, "*") || !css_token_starts_name(cursor) ||
              css_token_lower_name(cursor, &compound->name);
    parser->names_template |= str_is(buf_str(&compound->name), "template");
    while (ok && *cursor->at && strchr(".#[:", *cursor->at) && !at_extraction(cursor)) {
        ok = *cursor->at == ':' ? read_pseudo_class(parser, &compound->predicates)
                                : css_attribute_read(cursor, compound);
    }
    if (!ok || cursor->at > start) {
        return ok;
    }
    if (at_extraction(cursor) && parser->nesting == 0) {
        if (compound->combinator == CSS_DESCENDANT) {
            compound->combinator = CSS_SELF_OR_DESCENDANT;
        }
        return true;
    }
    return cursor_fail(cursor, *cursor->at == '/' ? "expected a selector; XPath goes after xpath:"
                                                  : "expected a selector");
}

static bool read_chain(struct parser *parser, enum css_combinator first, struct css_chain *chain)
{
    struct cursor *cursor = parser->cursor;
    for (enum css_combinator next = first; read_compound(parser, css_chain_add(chain, next));) {
        bool spaced = cursor_skip_space(cursor);
        if (!*cursor->at || strchr(",)", *cursor->at) || (!spaced && !strchr(">+~", *cursor->at))) {
            return true;
        }
        next = take_combinator(cursor);
    }
    return false;
}

static bool read_extraction(struct cursor *cursor, struct css *css)
{
    struct buf name = {0};
    bool ok = true;
    if (take_word(cursor, "::text")) {
        css->takes_text = true;
    } else if (take_word(cursor, "::attr")) {
        ok = take_bracket(cursor, true) && css_token_value(cursor, ')', &name) &&
             take_bracket(cursor, false);
    } else if (cursor_take(cursor, "@")) {
        ok = css_token_name(cursor, &name);
    } else if (at_extraction(cursor)) {
        ok = cursor_fail(cursor, "expected ::text or ::attr(NAME)");
    }
    for (size_t i = 0; i < name.len; i++) {
        name.ptr[i] = ascii_lower(name.ptr[i]);
    }
    css->takes_attribute = name.ptr;
    cursor_skip_space(cursor);
    return ok;
}

static char *copy_unless_empty(const struct buf *text)
{
    return text->len ? mem_strdup(text->ptr) : NULL;
}

static void finish(struct css *css, struct css_chain *chain, bool in_item)
{
    if (in_item && chain->count > 1) {
        buf_add_text(&chain->compounds[0].predicates, "[css-in-scope()]");
    }
    struct buf xpath = {0};
    css_chain_write_match(chain, &xpath);
    css->xpath = buf_take(&xpath);

    const struct css_compound *subject = &chain->compounds[chain->count - 1];
    css->name = copy_unless_empty(&subject->name);
    css->attribute = copy_unless_empty(&subject->attribute);
    css->needle = copy_unless_empty(&subject->needle);
}

bool css_translate(struct css *css, struct cursor *cursor, bool in_item)
{
    *css = (struct css){0};
    struct parser parser = {.cursor = cursor};
    struct css_chain chain = {0};
    enum css_combinator first = CSS_DESCENDANT;
    cursor_skip_space(cursor);
    if (in_item && *cursor->at == '>') {
        buf_add_text(&css_chain_add(&chain, first)->predicates, "[css-is-scope()]");
        first = take_combinator(cursor);
    }
    bool ok = read_chain(&parser, first, &chain) && read_extraction(cursor, css) &&
              (!*cursor->at || *cursor->at == ',' ||
               cursor_fail(cursor, "unexpected character; within a name, put \\ before it"));
    if (ok) {
        finish(css, &chain, in_item);
        css->names_template = parser.names_template;
    }
    css_chain_clear(&chain);
    return ok;
}

void css_clear(struct css *css)
{
    free(css->xpath);
    free(css->takes_attribute);
    free(css->name);
    free(css->attribute);
    free(css->needle);
}
