#include "parser/fields/css/css_attribute.h"

#include "parser/fields/css/css_token.h"

/* The attributes whose values the HTML standard has selectors match in any letter case. */
static const char CASELESS[] =
    " accept accept-charset align alink axis bgcolor charset checked clear codetype color compact"
    " declare defer dir direction disabled enctype face frame hreflang http-equiv lang language"
    " link media method multiple nohref noresize noshade nowrap readonly rel rev rules scope"
    " scrolling selected shape target text type valign valuetype vlink ";

struct test {
    struct buf name;
    char relation; /* the operator's first character; ? if the attribute need only be there */
    struct buf value;
    bool any_case;
};

static bool is_caseless(const char *name)
{
    struct buf word = {0};
    buf_printf(&word, " %s ", name);
    bool found = strstr(CASELESS, buf_text(&word));
    buf_clear(&word);
    return found;
}

static bool read_comparison(struct cursor *cursor, struct test *test)
{
    test->relation = *cursor->at;
    cursor->at += test->relation && strchr("~|^$*!", test->relation) && cursor->at[1] == '=';
    if (!cursor_take(cursor, "=")) {
        return cursor_fail(cursor, "expected ] or one of = ~= |= ^= $= *= !=");
    }
    cursor_skip_space(cursor);
    if (!css_token_value(cursor, ']', &test->value)) {
        return false;
    }
    cursor_skip_space(cursor);
    test->any_case = cursor_take(cursor, "i") ||
                     (!cursor_take(cursor, "s") && is_caseless(buf_text(&test->name)));
    cursor_skip_space(cursor);
    return cursor_take(cursor, "]") ||
           cursor_fail(cursor, "expected ]; a value that has spaces needs quotes");
}

static bool read_test(struct cursor *cursor, struct test *test)
{
    char opener = *cursor->at++;
    if (opener != '[') {
        buf_add_text(&test->name, opener == '.' ? "class" : "id");
        test->relation = opener == '.' ? '~' : '=';
        return css_token_name(cursor, &test->value);
    }
    cursor_skip_space(cursor);
    if (!css_token_lower_name(cursor, &test->name)) {
        return false;
    }
    cursor_skip_space(cursor);
    test->relation = '?';
    return cursor_take(cursor, "]") || read_comparison(cursor, test);
}

static void add_test(struct css_compound *compound, const struct test *test)
{
    struct buf *out = &compound->predicates;
    bool negated = test->relation == '!';
    buf_add_text(out, negated ? "[not(css-attribute(" : "[css-attribute(");
    css_chain_write_literal(out, buf_str(&test->name));
    buf_printf(out, ",'%c%s',", negated ? '=' : test->relation, test->any_case ? "i" : "");
    css_chain_write_literal(out, buf_str(&test->value));
    buf_add_text(out, negated ? "))]" : ")]");
    if (!negated && compound->attribute.len == 0) {
        buf_add(&compound->attribute, buf_str(&test->name));
        buf_add(&compound->needle, test->any_case ? STR_NONE : buf_str(&test->value));
    }
}

bool css_attribute_read(struct cursor *cursor, struct css_compound *compound)
{
    struct test test = {0};
    bool ok = read_test(cursor, &test);
    if (ok) {
        add_test(compound, &test);
    }
    buf_clear(&test.name);
    buf_clear(&test.value);
    return ok;
}
