#include "common/core/http/html_tag.h"

enum {
    SPACE = 1,
    SLASH = 2,
    CLOSE = 4,
    EQUALS = 8,
    ENDS_NAME = SPACE | SLASH | CLOSE,
};

static const uint8_t classes[256] = {
    [' '] = SPACE,  ['\t'] = SPACE, ['\n'] = SPACE, ['\f'] = SPACE,
    ['\r'] = SPACE, ['/'] = SLASH,  ['>'] = CLOSE,  ['='] = EQUALS,
};

static inline bool is_in(char c, unsigned class)
{
    return classes[(uint8_t)c] & class;
}

static inline const char *skip_while(const char *at, const char *end, unsigned class)
{
    while (at < end && is_in(*at, class)) {
        at++;
    }
    return at;
}

static inline const char *skip_until(const char *at, const char *end, unsigned class)
{
    while (at < end && !is_in(*at, class)) {
        at++;
    }
    return at;
}

static inline const char *find(const char *at, const char *end, char c)
{
    const char *found = memchr(at, c, (size_t)(end - at));
    return found ? found : end;
}

static inline struct str between(const char *from, const char *to)
{
    return (struct str){from, (size_t)(to - from)};
}

static inline const char *read_value(const char *at, const char *end, struct str *value)
{
    if (at < end && (*at == '"' || *at == '\'')) {
        const char *quote = find(at + 1, end, *at);
        *value = between(at + 1, quote);
        return quote + (quote < end);
    }
    *value = between(at, skip_until(at, end, SPACE | CLOSE));
    return at + value->len;
}

/* `at` is the name's first byte, which may even be '='. */
static inline const char *read_attribute(const char *at, const char *end,
                                         struct html_tag_attribute *attribute)
{
    attribute->name = between(at, skip_until(at + 1, end, ENDS_NAME | EQUALS));
    at = skip_while(at + attribute->name.len, end, SPACE);
    if (at == end || *at != '=') {
        attribute->value = between(at, at);
        return at;
    }
    return read_value(skip_while(at + 1, end, SPACE), end, &attribute->value);
}

bool html_tag_cut_attribute(struct str *rest, struct html_tag_attribute *attribute)
{
    const char *end = rest->ptr + rest->len;
    const char *at = skip_while(rest->ptr, end, SPACE | SLASH);
    if (at == end || *at == '>') {
        return false;
    }
    *rest = between(read_attribute(at, end, attribute), end);
    return true;
}

/* `at` is the name's first byte. Returns the closing '>', or `end` if the page breaks off. */
static const char *read_tag(const char *at, const char *end, struct html_tag *tag)
{
    tag->name = between(at, skip_until(at + 1, end, ENDS_NAME));
    const char *last = at + tag->name.len; /* the end of the last thing read */
    const char *more = last;
    size_t count = 0;
    while ((at = skip_while(last, end, SPACE | SLASH)) < end && *at != '>') {
        struct html_tag_attribute attribute;
        last = read_attribute(at, end, &attribute);
        if (count < HTML_TAG_SPLIT_ATTRIBUTES) {
            tag->attributes[count++] = attribute;
            more = last;
        }
    }
    tag->count = count;
    tag->more = between(more, last);
    tag->self_closing = at > last && at[-1] == '/';
    return at;
}

/* `start` follows "<!--". The opening dashes may serve as the closing ones, but not before '!'. */
static const char *comment_close(const char *start, const char *end)
{
    const char *at = find(start, end, '>');
    while (at < end && memcmp(at - 2, "--", 2) != 0 &&
           (at - start < 3 || memcmp(at - 3, "--!", 3) != 0)) {
        at = find(at + 1, end, '>');
    }
    return at;
}

/* `at` follows a '<' that opens no tag. Returns where to look for the next. */
static const char *skip_other_markup(const char *at, const char *end, bool foreign)
{
    struct str text = between(at, end);
    if (str_starts(text, "!--")) {
        return comment_close(at + 3, end);
    }
    if (foreign && str_starts(text, "![CDATA[")) {
        const char *close = memmem(at, text.len, "]]>", 3);
        return close ? close : end;
    }
    return *at == '!' || *at == '?' || *at == '/' ? find(at, end, '>') : at;
}

bool html_tag_next(struct str *rest, bool foreign, struct html_tag *tag)
{
    if (rest->len == 0) {
        return false;
    }
    const char *end = rest->ptr + rest->len;
    const char *at = rest->ptr;
    while (at < end && end - (at = *at == '<' ? at : find(at, end, '<')) > 2) {
        tag->is_end = at[1] == '/';
        const char *name = at + 1 + tag->is_end;
        if (!ascii_is_alpha(*name)) {
            at = skip_other_markup(at + 1, end, foreign);
        } else if ((at = read_tag(name, end, tag)) < end) {
            *rest = between(at + 1, end);
            return true;
        }
    }
    *rest = between(end, end);
    return false;
}

struct str html_tag_get(const struct html_tag *tag, struct str name)
{
    for (size_t i = 0; i < tag->count; i++) {
        if (html_tag_name_is(tag->attributes[i].name, name)) {
            return tag->attributes[i].value;
        }
    }
    struct html_tag_attribute attribute;
    for (struct str more = tag->more; more.len && html_tag_cut_attribute(&more, &attribute);) {
        if (html_tag_name_is(attribute.name, name)) {
            return attribute.value;
        }
    }
    return STR_NONE;
}

static bool is_name_at(const char *at, const char *end, struct str name)
{
    return (size_t)(end - at) > name.len && is_in(at[name.len], ENDS_NAME) &&
           str_equal_nocase((struct str){at, name.len}, name);
}

static bool is_end_tag_at(const char *at, const char *end, struct str name)
{
    return end - at > 2 && at[1] == '/' && is_name_at(at + 2, end, name);
}

static struct str cut_at(struct str *rest, const char *at)
{
    struct str text = between(rest->ptr, at);
    *rest = str_skip(*rest, text.len);
    return text;
}

struct str html_tag_cut_text(struct str *rest, struct str name)
{
    const char *end = rest->ptr + rest->len;
    const char *at = find(rest->ptr, end, '<');
    while (at < end && !is_end_tag_at(at, end, name)) {
        at = find(at + 1, end, '<');
    }
    return cut_at(rest, at);
}

struct str html_tag_cut_script(struct str *rest)
{
    const char *end = rest->ptr + rest->len;
    const char *at = rest->ptr;
    bool escaped = false; /* after "<!--" */
    bool nested = false;  /* and after "<script" too */
    for (const char *from = at; (at = find(from, end, '<')) < end; from = at + 1) {
        if (escaped && memmem(from, (size_t)(at - from), "-->", 3)) {
            escaped = nested = false;
        }
        if (is_end_tag_at(at, end, STR("script"))) {
            if (!nested) {
                break;
            }
            nested = false;
        } else if (escaped) {
            nested |= is_name_at(at + 1, end, STR("script"));
        } else {
            escaped = str_starts(between(at, end), "<!--");
        }
    }
    return cut_at(rest, at);
}
