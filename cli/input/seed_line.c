#include "cli/input/seed_line.h"

#include "cli/input/user_text.h"
#include "common/core/base/mem.h"

static const struct {
    const char *open;
    const char *close;
} QUOTES[] = {{"\"", "\""}, {"'", "'"}, {"<", ">"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}};

static bool is_filler(char c)
{
    return c == ',' || c == ';' || ascii_is_space(c);
}

bool seed_line_is_idle(struct str line)
{
    size_t i = 0;
    while (i < line.len && (is_filler(line.ptr[i]) || line.ptr[i] == '"')) {
        i++;
    }
    return i == line.len || line.ptr[0] == '#' || str_starts(line, "\"#") ||
           str_starts(line, "// ") || user_text_is_fence(line);
}

static bool has_scheme(struct str text)
{
    return str_starts_nocase(text, "https://") || str_starts_nocase(text, "http://");
}

bool seed_line_starts_with_url(struct str text)
{
    if (has_scheme(text)) {
        return true;
    }
    text = str_skip(text, str_starts(text, "//") ? 2 : 0);
    size_t dots = 0;
    size_t digits = 0;
    size_t i = 0;
    for (; i < text.len && !strchr("/?#:", text.ptr[i]); i++) {
        if (is_filler(text.ptr[i]) || strchr("@\"'(){}", text.ptr[i])) {
            return false;
        }
        dots += text.ptr[i] == '.';
        digits += ascii_is_digit(text.ptr[i]) || text.ptr[i] == '-';
    }
    if (dots + digits == i) {
        return dots == 3;
    }
    bool has_port = i + 1 < text.len && text.ptr[i] == ':' && ascii_is_digit(text.ptr[i + 1]);
    return dots > 0 || has_port || text.ptr[0] == '[' ||
           str_is_nocase(str_head(text, i), "localhost");
}

/* In a query, a URL after a comma or a semicolon is more likely a parameter's value. */
static bool has_second_url(struct str text)
{
    bool in_query = false;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        in_query |= c == '?';
        if (is_filler(c) && (!in_query || ascii_is_space(c)) && has_scheme(str_skip(text, i + 1))) {
            return true;
        }
    }
    return false;
}

const char *seed_line_check(struct str text)
{
    if (!seed_line_starts_with_url(text)) {
        return "not an http or https URL";
    }
    return has_second_url(text) ? "more than one URL; give each a line of its own" : NULL;
}

static struct str without_comment(struct str line)
{
    for (size_t i = str_find(line, '#'); i < line.len;) {
        if (i > 0 && ascii_is_space(line.ptr[i - 1])) {
            return str_head(line, i);
        }
        i += 1 + str_find(str_skip(line, i + 1), '#');
    }
    return line;
}

static struct str without_empty_cells(struct str line)
{
    while (line.len && is_filler(line.ptr[0])) {
        line = str_skip(line, 1);
    }
    while (line.len && is_filler(line.ptr[line.len - 1])) {
        line.len--;
    }
    return user_text_trim(line);
}

static bool unquote(struct str *text)
{
    for (size_t i = 0; i < COUNT_OF(QUOTES); i++) {
        if (!str_starts(*text, QUOTES[i].open)) {
            continue;
        }
        struct str inside = str_skip(*text, strlen(QUOTES[i].open));
        if (str_ends(inside, QUOTES[i].close) && str_find(inside, '"') >= inside.len - 1) {
            *text = user_text_trim(str_head(inside, inside.len - strlen(QUOTES[i].close)));
            return true;
        }
    }
    return false;
}

const char *seed_line_narrow(struct str *line)
{
    *line = without_empty_cells(without_comment(*line));
    bool quoted = unquote(line);
    const char *problem = seed_line_check(*line);
    if (!problem && !quoted &&
        (str_find(*line, ' ') < line->len || str_find(*line, '\t') < line->len)) {
        return "text follows the URL; write a space in a URL as %20, or start a comment with #";
    }
    return problem;
}

bool seed_line_is_seed(struct str line)
{
    return str_starts(line, "{") || !seed_line_narrow(&line);
}
