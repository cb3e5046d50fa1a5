#include "parser/dom/dom.h"

#include "common/core/base/text.h"
#include "parser/dom/tree.h"

struct reader {
    struct str rest;
    struct tree tree;
    struct buf name;         /* room for a tag's */
    const xmlNode *noscript; /* while `rest` is limited to its content */
    struct str after_noscript;
};

static void add_text(struct reader *reader, struct str raw)
{
    tree_add_text(&reader->tree,
                  document_decode(&reader->tree.stack.document, raw, ENTITY_IN_TEXT));
}

/* A browser that runs scripts reads a noscript as text, so nothing within it affects the rest of
 * the page. Here its content is markup, but ends at the same place. */
static void enter_noscript(struct reader *reader)
{
    reader->noscript = stack_current(&reader->tree.stack)->node;
    reader->after_noscript = reader->rest;
    reader->rest = html_tag_cut_text(&reader->after_noscript, STR("noscript"));
}

static void leave_noscript(struct reader *reader)
{
    struct html_tag end_tag;
    tree_close_node(&reader->tree, reader->noscript);
    reader->noscript = NULL;
    reader->rest = reader->after_noscript;
    if (!reader->rest.len || !html_tag_next(&reader->rest, false, &end_tag)) {
        reader->rest = STR_NONE;
    }
}

/* What must be read differently right after the start tag of an HTML element. */
static void read_contents(struct reader *reader, const struct element *element)
{
    struct str *rest = &reader->rest;
    if (element->traits & ELEMENT_SKIPS_NEWLINE) {
        *rest = str_skip(*rest, str_starts(*rest, "\r"));
        *rest = str_skip(*rest, str_starts(*rest, "\n"));
    }
    if (element->traits & ELEMENT_TEXT_ONLY) {
        add_text(reader, html_tag_cut_text(rest, str_of(element->name)));
    } else if (element_is(element, "script")) {
        tree_add_text(&reader->tree, html_tag_cut_script(rest));
    } else if (element->traits & ELEMENT_RAW) {
        tree_add_text(&reader->tree, html_tag_cut_text(rest, str_of(element->name)));
    } else if (element_is(element, "noscript") && !reader->noscript) {
        enter_noscript(reader);
    } else if (element_is(element, "plaintext")) {
        tree_add_text(&reader->tree, *rest);
        *rest = STR_NONE;
    }
}

static void read_tag(struct reader *reader)
{
    struct html_tag tag;
    if (!html_tag_next(&reader->rest, false, &tag)) {
        reader->rest = STR_NONE;
        return;
    }
    const char *name = str_write_lower(tag.name, buf_reserve(&reader->name, tag.name.len));
    if (tag.is_end) {
        tree_close(&reader->tree, name);
        return;
    }
    const struct element *element = tree_open(&reader->tree, name, &tag);
    if (element) {
        read_contents(reader, element);
    }
}

/* Returns what precedes `end`, and takes both off `rest`. */
static struct str cut_through(struct str *rest, struct str end)
{
    const char *found = memmem(rest->ptr, rest->len, end.ptr, end.len);
    struct str before = found ? str_head(*rest, (size_t)(found - rest->ptr)) : *rest;
    *rest = str_skip(*rest, before.len + end.len);
    return before;
}

/* A comment ends at "-->", whose dashes may be those of "<!--", or at "--!>". */
static void read_comment(struct reader *reader)
{
    struct str *rest = &reader->rest;
    struct str text = str_skip(*rest, strlen("<!--"));
    for (*rest = text; rest->len;) {
        struct str piece = cut_through(rest, STR(">"));
        struct str inside = str_head(text, (size_t)(piece.ptr + piece.len - text.ptr));
        size_t closer = str_ends(inside, "--!") ? 3 : str_ends(inside, "--") ? 2 : 0;
        if (closer || !inside.len || str_is(inside, "-")) {
            text.len = closer ? inside.len - closer : 0;
            break;
        }
    }
    tree_add_comment(&reader->tree, text);
}

/* `rest` starts with '<'. */
static void read_markup(struct reader *reader)
{
    struct str *rest = &reader->rest;
    struct str name = str_skip(*rest, str_starts(*rest, "</") ? 2 : 1);
    if (name.len && ascii_is_alpha(name.ptr[0])) {
        read_tag(reader);
    } else if (str_starts(*rest, "<!--")) {
        read_comment(reader);
    } else if (str_starts(*rest, "<![CDATA[") && tree_is_in_foreign(&reader->tree)) {
        tree_add_text(&reader->tree, str_skip(cut_through(rest, STR("]]>")), strlen("<![CDATA[")));
    } else if (str_starts_nocase(*rest, "<!doctype")) {
        tree_add_doctype(&reader->tree, str_skip(cut_through(rest, STR(">")), strlen("<!doctype")));
    } else if (str_starts(*rest, "</>")) {
        *rest = str_skip(*rest, strlen("</>"));
    } else if (name.len && strchr("!?/", rest->ptr[1])) {
        *rest = str_skip(*rest, rest->ptr[1] == '?' ? 1 : 2);
        tree_add_comment(&reader->tree, cut_through(rest, STR(">")));
    } else {
        tree_add_text(&reader->tree, STR("<"));
        *rest = str_skip(*rest, 1);
    }
}

/* libxml2's strings are valid UTF-8, and end at a NUL. */
static struct str make_valid(struct str html, struct buf *copy)
{
    if (str_find(html, '\0') == html.len && text_is_utf8(html)) {
        return html;
    }
    while (html.ptr) {
        text_add_utf8(copy, str_cut(&html, '\0'));
        buf_add_text(copy, html.ptr ? "\uFFFD" : "");
    }
    return buf_str(copy);
}

xmlDocPtr dom_parse(struct str utf8_html)
{
    struct buf copy = {0};
    struct reader reader = {.rest = make_valid(utf8_html, &copy)};
    reader.rest = str_skip(reader.rest, str_starts(reader.rest, "\uFEFF") ? strlen("\uFEFF") : 0);
    tree_init(&reader.tree, reader.rest);
    while (reader.rest.len && reader.tree.stack.document.nodes < DOM_MAX_NODES) {
        size_t text_len = reader.rest.ptr[0] == '<' ? 0 : str_find(reader.rest, '<');
        if (text_len) {
            add_text(&reader, str_head(reader.rest, text_len));
            reader.rest = str_skip(reader.rest, text_len);
        } else {
            read_markup(&reader);
        }
        if (reader.noscript && !reader.rest.len) {
            leave_noscript(&reader);
        }
    }
    buf_clear(&reader.name);
    buf_clear(&copy);
    xmlDocPtr dom = tree_finish(&reader.tree);
    dom->properties = reader.rest.len ? dom->properties & ~XML_DOC_WELLFORMED
                                      : dom->properties | XML_DOC_WELLFORMED;
    return dom;
}

void dom_free(xmlDocPtr dom)
{
    document_free(dom);
}

const xmlNode *dom_form_of(const xmlNode *control)
{
    return control->_private;
}

bool dom_is_cut(const xmlDoc *dom)
{
    return !(dom->properties & XML_DOC_WELLFORMED);
}
