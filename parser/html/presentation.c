#include "parser/html/presentation.h"

#include "common/core/base/mem.h"

enum {
    BLOCK_BYTES = 64,
    CASE_BIT = 0x20,
};

/* What follows the '=' if an attribute called `name` could start `text`; else absent. */
static struct str value_after(struct str text, const char *name)
{
    struct str rest =
        str_starts_nocase(text, name) ? str_trim(str_skip(text, strlen(name))) : STR_NONE;
    return str_starts(rest, "=") ? str_trim(str_skip(rest, 1)) : STR_NONE;
}

/* A character reference may stand for anything. Giving up at a '=' keeps the search linear. */
static bool may_hold_url(struct str value)
{
    bool is_quoted = str_starts(value, "\"") || str_starts(value, "'");
    for (size_t i = is_quoted; i < value.len; i++) {
        char c = value.ptr[i];
        if (is_quoted ? c == value.ptr[0] : c == '>' || ascii_is_space(c)) {
            return false;
        }
        if (c == '(' || c == '@' || c == '&' || c == '=') {
            return true;
        }
    }
    return false;
}

/* The third and fourth letters of each name are a rare pair. */
static bool has_rare_pair(const char *at)
{
    char third = (char)(at[2] | CASE_BIT);
    char fourth = (char)(at[3] | CASE_BIT);
    return ((third == 'y') & (fourth == 'l')) | ((third == 'c') & (fourth == 'k'));
}

/* It has no branch, so that the compiler makes vector instructions of it. */
static bool block_has_rare_pair(const char *block)
{
    uint8_t found = 0;
    for (size_t i = 0; i < BLOCK_BYTES; i++) {
        found |= has_rare_pair(block + i);
    }
    return found;
}

static bool may_load_at(struct str text)
{
    return text.len > strlen("style") && has_rare_pair(text.ptr) &&
           (may_hold_url(value_after(text, "style")) || value_after(text, "background").ptr);
}

bool presentation_may_load(struct str html)
{
    for (html = str_trim(html); html.len; html = str_skip(html, BLOCK_BYTES)) {
        if (html.len >= BLOCK_BYTES + strlen("style") && !block_has_rare_pair(html.ptr)) {
            continue;
        }
        for (size_t i = 0; i < BLOCK_BYTES; i++) {
            if (may_load_at(str_skip(html, i))) {
                return true;
            }
        }
    }
    return false;
}

bool presentation_has_background(struct str element)
{
    static const char *const NAMES[] = {"body",  "table", "thead", "tbody",
                                        "tfoot", "tr",    "td",    "th"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (str_is_nocase(element, NAMES[i])) {
            return true;
        }
    }
    return false;
}
