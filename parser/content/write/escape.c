#include "parser/content/write/escape.h"

static bool is_alphanumeric(char c)
{
    return ascii_is_alpha(c) || ascii_is_digit(c);
}

/* Whether `rest`, which follows an ampersand, is or may yet become a character reference. */
static bool may_be_reference(struct str rest)
{
    size_t len = 0;
    while (len < rest.len && (is_alphanumeric(rest.ptr[len]) || rest.ptr[len] == '#')) {
        len++;
    }
    return len == rest.len || rest.ptr[len] == ';';
}

/* Whether the line so far could be the number of a list item. */
static bool follows_number(const struct buf *out)
{
    size_t at = out->len;
    while (at && ascii_is_digit(out->ptr[at - 1])) {
        at--;
    }
    return at < out->len && (at == 0 || out->ptr[at - 1] == '\n');
}

/* Only what could be read as markup is escaped, since people read Markdown as it is. */
static bool is_markup(const struct buf *out, struct str text, size_t at,
                      enum escape_context context)
{
    char before = (char)(out->len ? out->ptr[out->len - 1] : '\n');
    char after = (char)(at + 1 < text.len ? text.ptr[at + 1] : ' ');
    switch (text.ptr[at]) {
    case '\\':
    case '`':
    case '*':
    case '[':
    case ']':
    case '<':
    case '~':
    case '|':
        return true;
    case '_':
        return !is_alphanumeric(before) || !is_alphanumeric(after);
    case '&':
        return may_be_reference(str_skip(text, at + 1));
    case '#':
        return before == '\n' || (context == ESCAPE_IN_HEADING && before == ' ');
    case '>':
    case '-':
    case '+':
    case '=':
    case ':':
        return before == '\n' && context == ESCAPE_IN_PARAGRAPH;
    case '.':
    case ')':
        return context == ESCAPE_IN_PARAGRAPH && after == ' ' && follows_number(out);
    default:
        return false;
    }
}

static const bool MAY_BE_MARKUP[256] = {
    ['\\'] = true, ['`'] = true, ['*'] = true, ['['] = true, [']'] = true, ['<'] = true,
    ['~'] = true,  ['|'] = true, ['_'] = true, ['&'] = true, ['#'] = true, ['>'] = true,
    ['-'] = true,  ['+'] = true, ['='] = true, [':'] = true, ['.'] = true, [')'] = true,
};

void escape_text(struct buf *out, struct str text, enum escape_context context)
{
    for (size_t at = 0; at < text.len;) {
        size_t end = at + 1;
        while (end < text.len && !MAY_BE_MARKUP[(uint8_t)text.ptr[end]]) {
            end++;
        }
        if (is_markup(out, text, at, context)) {
            buf_add_char(out, '\\');
        }
        buf_add(out, (struct str){text.ptr + at, end - at});
        at = end;
    }
}

void escape_fence(struct buf *out, struct str code)
{
    size_t least = 3;
    size_t run = 0;
    for (size_t at = str_find(code, '`'); at < code.len; at++) {
        run = code.ptr[at] == '`' ? run + 1 : 0;
        least = run >= least ? run + 1 : least;
    }
    memset(buf_reserve(out, least), '`', least);
    buf_commit(out, least);
}

/* Blocks are parsed before code spans, so a span cannot shield what ends a cell or defines a link.
 * Code with a backtick in it, or right after one, is rare enough to be written as text too. */
static bool fits_span(const struct buf *out, struct str code, enum escape_context context)
{
    bool opens_with_bracket = out->len && out->ptr[0] == '[';
    return str_find(code, '`') == code.len && !str_ends(buf_str(out), "`") &&
           !(context == ESCAPE_IN_CELL && str_contains_nocase(code, "\\|")) &&
           !(opens_with_bracket && str_contains_nocase(code, "]:"));
}

void escape_code(struct buf *out, struct str code, enum escape_context context)
{
    if (!fits_span(out, code, context)) {
        escape_text(out, code, context);
        return;
    }
    buf_add_char(out, '`');
    for (size_t len; context == ESCAPE_IN_CELL && (len = str_find(code, '|')) < code.len;
         code = str_skip(code, len + 1)) {
        buf_add(out, str_head(code, len));
        buf_add(out, STR("\\|"));
    }
    buf_add(out, code);
    buf_add_char(out, '`');
}

void escape_destination(struct buf *out, const char *url)
{
    buf_add_char(out, '(');
    for (struct str rest = str_of(url); rest.len; rest = str_skip(rest, 1)) {
        unsigned char c = (unsigned char)rest.ptr[0];
        size_t plain = strspn(
            rest.ptr, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/.:-_#");
        if (plain) {
            buf_add(out, str_head(rest, plain));
            rest = str_skip(rest, plain - 1);
        } else if (c <= ' ' || c >= 0x7F || strchr("<>`|\\", c)) {
            buf_printf(out, "%%%02X", c);
        } else if (c == '&' && may_be_reference(str_skip(rest, 1))) {
            buf_add_text(out, "&amp;");
        } else {
            buf_add_text(out, c == '(' || c == ')' ? "\\" : "");
            buf_add_char(out, (char)c);
        }
    }
    buf_add_char(out, ')');
}
