#include "parser/page/link_text.h"

#include "common/core/base/mem.h"
#include "parser/dom/document.h"

/* Links can nest within tables. Without these limits each would read the rest of the page. */
enum {
    MOST_NODES = 100,
    MOST_BYTES_OF_NODE = 2048
};

static void add_words(struct buf *text, const char *words)
{
    for (size_t i = 0; words && words[i] && i < MOST_BYTES_OF_NODE; i++) {
        if (!ascii_is_space(words[i])) {
            buf_add_char(text, words[i]);
        } else if (text->len && text->ptr[text->len - 1] != ' ') {
            buf_add_char(text, ' ');
        }
    }
}

static bool parts_words(const xmlNode *node)
{
    if (!node || node->type != XML_ELEMENT_NODE) {
        return false;
    }
    const struct element *element = document_element_of(node);
    return element_is_block(element) || element->kind == ELEMENT_BREAK ||
           element->kind == ELEMENT_IMAGE;
}

static void add_node(struct buf *text, const xmlNode *node)
{
    if (parts_words(node) || parts_words(node->prev)) {
        add_words(text, " ");
    }
    if (!node_is_text(node)) {
        add_words(text, node_attribute(node, "alt"));
    } else if (!node_is(node->parent, "script") && !node_is(node->parent, "style")) {
        add_words(text, (const char *)node->content);
    }
}

static void shorten(struct buf *text)
{
    size_t len = LINK_TEXT_MAX_BYTES - strlen("…");
    while (len && (text->ptr[len] & 0xC0) == 0x80) {
        len--;
    }
    buf_truncate(text, len);
    buf_add_text(text, "…");
}

void link_text_read(struct buf *text, const xmlNode *element)
{
    static const char *const LABELS[] = {"aria-label", "title"};
    const xmlNode *node = element;
    buf_truncate(text, 0);
    /* What lies within an iframe or a video is shown only by a browser that lacks them. */
    size_t most = node_is(element, "a") ? MOST_NODES : 1;
    for (size_t i = 0; node && i < most && text->len <= LINK_TEXT_MAX_BYTES; i++) {
        add_node(text, node);
        node = node_next(node, element);
    }
    for (size_t i = 0; i < COUNT_OF(LABELS) && !text->len; i++) {
        add_words(text, node_attribute(element, LABELS[i]));
    }
    buf_truncate(text, str_trim(buf_str(text)).len);
    if (text->len > LINK_TEXT_MAX_BYTES) {
        shorten(text);
    }
}
