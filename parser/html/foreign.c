#include "parser/html/foreign.h"

#include "common/core/base/mem.h"

/* HTML elements that end an svg or math element that was left open. */
static const char breakouts[][11] = {
    "b",      "big",  "blockquote", "body",  "br",   "center", "code",    "dd",   "div",
    "dl",     "dt",   "em",         "embed", "h1",   "h2",     "h3",      "h4",   "h5",
    "h6",     "head", "hr",         "i",     "img",  "li",     "listing", "menu", "meta",
    "nobr",   "ol",   "p",          "pre",   "ruby", "s",      "small",   "span", "strong",
    "strike", "sub",  "sup",        "table", "tt",   "u",      "ul",      "var",
};

/* Elements whose contents are in another language than themselves. */
static const struct transition {
    const char *name;
    enum foreign_language from;
    enum foreign_language to;
} transitions[] = {
    {"svg", FOREIGN_HTML, FOREIGN_SVG},    {"math", FOREIGN_HTML, FOREIGN_MATH},
    {"svg", FOREIGN_SVG, FOREIGN_SVG},     {"foreignobject", FOREIGN_SVG, FOREIGN_HTML},
    {"desc", FOREIGN_SVG, FOREIGN_HTML},   {"title", FOREIGN_SVG, FOREIGN_HTML},
    {"mi", FOREIGN_MATH, FOREIGN_HTML},    {"mo", FOREIGN_MATH, FOREIGN_HTML},
    {"mn", FOREIGN_MATH, FOREIGN_HTML},    {"ms", FOREIGN_MATH, FOREIGN_HTML},
    {"mtext", FOREIGN_MATH, FOREIGN_HTML},
};

static bool is_called(const struct html_tag *tag, const char *name)
{
    return ascii_lower(tag->name.ptr[0]) == name[0] && html_tag_name_is(tag->name, str_of(name));
}

static bool breaks_out(const struct html_tag *tag)
{
    for (size_t i = 0; i < COUNT_OF(breakouts); i++) {
        if (is_called(tag, breakouts[i])) {
            return true;
        }
    }
    return is_called(tag, "font") &&
           (html_tag_get(tag, STR("color")).ptr || html_tag_get(tag, STR("face")).ptr ||
            html_tag_get(tag, STR("size")).ptr);
}

static void enter(struct foreign *foreign, const struct html_tag *tag,
                  enum foreign_language language)
{
    if (!tag->self_closing && foreign->depth < FOREIGN_MAX_DEPTH) {
        foreign->levels[foreign->depth++] = (struct foreign_level){tag->name, language};
    }
}

static void open_element(struct foreign *foreign, const struct html_tag *tag,
                         enum foreign_language in)
{
    for (size_t i = 0; i < COUNT_OF(transitions); i++) {
        if (transitions[i].from == in && is_called(tag, transitions[i].name)) {
            enter(foreign, tag, transitions[i].to);
        }
    }
    if (in == FOREIGN_MATH && is_called(tag, "annotation-xml")) {
        struct str type = html_tag_get(tag, STR("encoding"));
        if (str_is_nocase(type, "text/html") || str_is_nocase(type, "application/xhtml+xml")) {
            enter(foreign, tag, FOREIGN_HTML);
        }
    }
}

static void close_element(struct foreign *foreign, const struct html_tag *tag)
{
    for (size_t depth = foreign->depth; depth-- > 0;) {
        if (str_equal_nocase(foreign->levels[depth].name, tag->name)) {
            foreign->depth = depth;
            return;
        }
    }
}

enum foreign_language foreign_track(struct foreign *foreign, const struct html_tag *tag)
{
    /* With no tree to consult, the end tag of such an element is taken to close an ancestor. */
    if (foreign_language(foreign) != FOREIGN_HTML && breaks_out(tag)) {
        while (foreign_language(foreign) != FOREIGN_HTML) {
            foreign->depth--;
        }
    }
    enum foreign_language language = foreign_language(foreign);
    if (tag->is_end) {
        close_element(foreign, tag);
    } else {
        open_element(foreign, tag, language);
    }
    return language;
}

struct str foreign_text(struct str rest)
{
    size_t len = str_find(rest, '<');
    struct str markup = str_skip(rest, len);
    if (str_starts(markup, "<![CDATA[")) {
        const char *close = memmem(markup.ptr, markup.len, "]]>", 3);
        len = close ? (size_t)(close - rest.ptr) : rest.len;
    }
    return str_head(rest, len);
}
