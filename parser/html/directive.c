#include "parser/html/directive.h"

static bool is_any(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

#define BLANKS " \t\n\f\r"
#define DIGITS "0123456789"

static struct str skip_any(struct str text, const char *set)
{
    while (text.len && is_any(text.ptr[0], set)) {
        text = str_skip(text, 1);
    }
    return text;
}

static struct str cut_until_any(struct str *rest, const char *set)
{
    struct str word = str_head(*rest, 0);
    while (word.len < rest->len && !is_any(rest->ptr[word.len], set)) {
        word.len++;
    }
    *rest = str_skip(*rest, word.len);
    return word;
}

/* Takes `c`, and the blanks before it, off `rest` if it comes next. */
static bool take(struct str *rest, const char *c)
{
    struct str after = skip_any(*rest, BLANKS);
    bool found = str_starts(after, c);
    *rest = str_skip(after, found);
    return found;
}

bool directive_has_word(struct str list, const char *word)
{
    while ((list = skip_any(list, BLANKS ",")).len) {
        if (str_is_nocase(cut_until_any(&list, BLANKS ","), word)) {
            return true;
        }
    }
    return false;
}

/* `rest` is what follows the delay. */
static struct str refresh_url(struct str rest)
{
    if (!take(&rest, ";")) {
        take(&rest, ",");
    }
    rest = skip_any(rest, BLANKS);
    struct str after = str_skip(rest, strlen("url"));
    if (str_starts_nocase(rest, "url") && take(&after, "=")) {
        rest = skip_any(after, BLANKS);
    }
    if (take(&rest, "'") || take(&rest, "\"")) {
        rest = str_cut(&rest, rest.ptr[-1]);
    }
    return rest.len ? rest : STR_NONE;
}

/* The HTML standard's "shared declarative refresh steps". */
bool directive_read_refresh(struct str content, struct directive_refresh *refresh)
{
    content = skip_any(content, BLANKS);
    struct str rest = skip_any(content, DIGITS ".");
    if (rest.len == content.len || (rest.len && !is_any(rest.ptr[0], BLANKS ";,"))) {
        return false;
    }
    *refresh = (struct directive_refresh){.url = refresh_url(rest)};
    struct str seconds = str_head(content, content.len - skip_any(content, DIGITS).len);
    for (size_t i = 0; i < seconds.len && refresh->delay_s < INT32_MAX; i++) {
        refresh->delay_s = refresh->delay_s * 10 + (seconds.ptr[i] - '0');
    }
    return true;
}

struct str directive_cut_srcset(struct str *rest)
{
    *rest = skip_any(*rest, BLANKS ",");
    struct str url = cut_until_any(rest, BLANKS);
    if (str_ends(url, ",")) {
        while (str_ends(url, ",")) {
            url.len--;
        }
        return url;
    }
    /* Descriptors last until a comma outside parentheses. */
    for (cut_until_any(rest, ",("); str_starts(*rest, "("); cut_until_any(rest, ",(")) {
        cut_until_any(rest, ")");
    }
    return url.len ? url : STR_NONE;
}

/* Tells "somebot:" from "max-snippet:" and from the hours in the date of unavailable_after. */
static bool is_agent_name(struct str word)
{
    return word.len && (ascii_is_alpha(word.ptr[0]) || word.ptr[0] == '*') &&
           !str_starts_nocase(word, "max-") && !str_starts_nocase(word, "unavailable") &&
           !str_starts_nocase(word, "GMT");
}

bool directive_forbids(struct str directives, struct str agent_token, const char *rule)
{
    bool addressed = true;
    for (struct str rest = directives; (rest = skip_any(rest, BLANKS ",;")).len;) {
        struct str word = cut_until_any(&rest, BLANKS ",;:");
        if (!take(&rest, ":")) {
            if (addressed && (str_is_nocase(word, rule) || str_is_nocase(word, "none"))) {
                return true;
            }
        } else if (is_agent_name(word)) {
            addressed = str_equal_nocase(word, agent_token) || str_is(word, "*") ||
                        str_is_nocase(word, "robots");
        } else {
            /* The value of "max-image-preview: none" is no directive. */
            rest = skip_any(rest, BLANKS);
            cut_until_any(&rest, BLANKS ",;");
        }
    }
    return false;
}
