/* Checks the text and the Markdown of a page's main content. */
#pragma once

#include "parser/content/content.h"
#include "parser/dom/dom.h"
#include "tests/unit/support/unit.h"

#define SENTENCE "The quick brown fox jumps over the lazy dog, and then it does so once more."
#define PROSE SENTENCE " " SENTENCE " " SENTENCE " " SENTENCE

static inline void convert(const char *html, struct buf *text, struct buf *markdown)
{
    struct url base = {0};
    assert_true(url_parse(&base, STR("http://a.test/d/p"), NULL));
    xmlDocPtr doc = dom_parse(str_of(html));
    content_write(doc, &(struct content_options){.base = &base}, text, markdown);
    dom_free(doc);
    url_clear(&base);
}

static inline void assert_text(const char *html, const char *expected)
{
    struct buf text = {0};
    convert(html, &text, NULL);
    assert_string_equal(buf_text(&text), expected);
    buf_clear(&text);
}

static inline void assert_markdown(const char *html, const char *expected)
{
    struct buf markdown = {0};
    convert(html, NULL, &markdown);
    assert_string_equal(buf_text(&markdown), expected);
    buf_clear(&markdown);
}
