#include "parser/fields/css/css_chain.h"

#include "common/core/base/mem.h"

static const struct {
    const char *backward;
    const char *forward;
} AXES[] = {
    [CSS_DESCENDANT] = {"ancestor::", "descendant::"},
    [CSS_CHILD] = {"parent::", "child::"},
    [CSS_NEXT_SIBLING] = {"preceding-sibling::*[1]/self::", "following-sibling::*[1]/self::"},
    [CSS_LATER_SIBLING] = {"preceding-sibling::", "following-sibling::"},
    [CSS_SELF_OR_DESCENDANT] = {"ancestor-or-self::", "descendant-or-self::"},
};

struct css_compound *css_chain_add(struct css_chain *chain, enum css_combinator combinator)
{
    chain->compounds =
        mem_grow(chain->compounds, &chain->capacity, chain->count, sizeof *chain->compounds);
    chain->compounds[chain->count] = (struct css_compound){.combinator = combinator};
    return &chain->compounds[chain->count++];
}

void css_chain_clear(struct css_chain *chain)
{
    for (size_t i = 0; i < chain->count; i++) {
        buf_clear(&chain->compounds[i].name);
        buf_clear(&chain->compounds[i].predicates);
        buf_clear(&chain->compounds[i].attribute);
        buf_clear(&chain->compounds[i].needle);
    }
    free(chain->compounds);
    *chain = (struct css_chain){0};
}

/* XPath has no escapes, so an apostrophe is spliced in. */
void css_chain_write_literal(struct buf *out, struct str text)
{
    bool spliced = str_find(text, '\'') < text.len;
    buf_add_text(out, spliced ? "concat('" : "'");
    for (struct str rest = text; rest.ptr;) {
        buf_add(out, str_cut(&rest, '\''));
        buf_add_text(out, rest.ptr ? "',\"'\",'" : "");
    }
    buf_add_text(out, spliced ? "')" : "'");
}

static void write_test(const struct css_compound *compound, struct buf *out)
{
    const char *name = buf_text(&compound->name);
    if (ascii_is_alpha(*name) && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")]) {
        buf_add_text(out, name);
    } else if (*name) {
        buf_add_text(out, "*[name()=");
        css_chain_write_literal(out, str_of(name));
        buf_add_char(out, ']');
    } else {
        buf_add_char(out, '*');
    }
    buf_add(out, buf_str(&compound->predicates));
}

/* A table's rows are in a tbody even if the source has none, and "table > tr" is what one writes
 * from such a source. */
static bool may_skip_tbody(const struct css_compound *compound)
{
    return compound->combinator == CSS_CHILD && str_is(buf_str(&compound->name), "tr");
}

static void write_left_of(const struct css_chain *chain, size_t index, struct buf *out);

/* Appends a step along `axis` to compound `index`, and all that lies to the left of it. */
static void write_step(const struct css_chain *chain, size_t index, const char *axis,
                       struct buf *out)
{
    const struct css_compound *compound = &chain->compounds[index];
    buf_add_text(out, axis);
    write_test(compound, out);
    /* In "a b c", if the nearest b has no a above it then no b has: trying the others would make
     * the cost a power of the depth. [1] also lets libxml2 stop at the first that passes. */
    bool nearest_decides = index + 1 < chain->count && compound[1].combinator != CSS_CHILD &&
                           compound[0].combinator == compound[1].combinator;
    bool searches = index + 1 < chain->count && compound[1].combinator != CSS_CHILD;
    buf_add_text(out, nearest_decides ? "[1]" : "");
    write_left_of(chain, index, out);
    buf_add_text(out, searches && !nearest_decides ? "[1]" : "");
}

static void write_left_of(const struct css_chain *chain, size_t index, struct buf *out)
{
    if (index == 0) {
        return;
    }
    const struct css_compound *compound = &chain->compounds[index];
    buf_add_char(out, '[');
    if (may_skip_tbody(compound)) {
        write_step(chain, index - 1, "(..|parent::tbody/..)/self::", out);
    } else {
        write_step(chain, index - 1, AXES[compound->combinator].backward, out);
    }
    buf_add_char(out, ']');
}

void css_chain_write_match(const struct css_chain *chain, struct buf *out)
{
    write_step(chain, chain->count - 1, "self::", out);
}

void css_chain_write_search(const struct css_chain *chain, struct buf *out)
{
    for (size_t i = 0; i < chain->count; i++) {
        const struct css_compound *compound = &chain->compounds[i];
        buf_printf(out, "%s%s%s", i > 0 ? "[" : "", may_skip_tbody(compound) ? "(.|tbody)/" : "",
                   AXES[compound->combinator].forward);
        write_test(compound, out);
    }
    for (size_t i = 1; i < chain->count; i++) {
        buf_add_text(out, "[1]]");
    }
    buf_add_text(out, "[1]");
}
