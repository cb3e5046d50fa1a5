#include "parser/render/shell.h"

#include <xxhash.h>

#include "common/core/base/mem.h"
#include "common/core/http/html_tag.h"

/* Of the pages with scripts in WCXB's development split, none that holds its content has under a
 * thousand characters. A title and a `noscript` notice come to about two hundred. */
enum {
    SHORT_BYTES = 1000,
    EMPTY_BYTES = 250,
    FEW_LINKS = 10,
    BOX_BITS = 4096
};

static size_t count_text(struct page *page)
{
    visible_text_read(&page->visible, page->scanner.html);
    return page->visible.text.len;
}

enum shell_likeness shell_judge(struct page *page)
{
    if (!page->scanner.has_scripts) {
        return SHELL_WITHOUT_SCRIPTS;
    }
    size_t bytes = count_text(page);
    return bytes < EMPTY_BYTES ? SHELL_EMPTY : bytes < SHORT_BYTES ? SHELL_SHORT : SHELL_FULL;
}

bool shell_is_obvious(struct page *page)
{
    return page->scanner.count <= FEW_LINKS && shell_judge(page) == SHELL_EMPTY;
}

bool shell_says_not_found(struct page *page)
{
    static const char *const WORDS[] = {"404 ", "not found", "no such", "not exist", "no longer"};
    bool says = false;
    for (size_t i = 0, bytes = count_text(page); bytes < SHORT_BYTES && i < COUNT_OF(WORDS); i++) {
        says |= str_contains_nocase(buf_str(&page->visible.text), WORDS[i]);
    }
    return says;
}

static uint64_t digest_source(const struct html_tag *script)
{
    struct str source = html_tag_get(script, STR("src"));
    struct str name = str_cut(&source, '?');
    while (str_find(name, '/') < name.len) { /* Pages of any depth share a script. */
        str_cut(&name, '/');
    }
    return XXH3_64bits(name.ptr, name.len);
}

/* A bit for each way of adding to the page that the script names. */
static uint64_t find_writing(struct str script)
{
    static const char *const WORDS[] = {
        "innerHTML", "textContent", "insertAdjacent", "createElement",  ".append",
        ".html(",    ".href",       "fetch(",         "XMLHttpRequest", "document.write",
    };
    uint64_t found = 0;
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        found |= (uint64_t)(memmem(script.ptr, script.len, WORDS[i], strlen(WORDS[i])) != NULL)
                 << i;
    }
    return found;
}

static bool is_custom_element(const struct html_tag *tag)
{
    return str_find(tag->name, '-') < tag->name.len;
}

/* `rest` is what follows the start tag. */
static bool is_empty_box(const struct html_tag *tag, struct str rest)
{
    static const char *const NAMES[] = {"div", "section", "aside", "nav",  "ul",
                                        "ol",  "tbody",   "p",     "span", "table"};
    while (rest.len && ascii_is_space(rest.ptr[0])) {
        rest = str_skip(rest, 1);
    }
    if (!str_starts(rest, "</")) {
        return false;
    }
    bool is_box = is_custom_element(tag);
    for (size_t i = 0; !is_box && i < COUNT_OF(NAMES); i++) {
        is_box = html_tag_name_is(tag->name, str_of(NAMES[i]));
    }
    return is_box;
}

static uint64_t digest_letters(uint64_t sum, struct str text)
{
    for (size_t i = 0; i < text.len; i++) {
        sum = ascii_is_alpha(text.ptr[i]) ? sum * 31 + (uint64_t)text.ptr[i] : sum;
    }
    return sum;
}

/* Of what a script would find the element by; 0 if there is nothing. The id or class of an empty
 * `span` mostly makes it an anchor or an icon. */
static uint64_t digest_box(const struct html_tag *tag)
{
    uint64_t sum = is_custom_element(tag) ? digest_letters(0, tag->name) : 0;
    for (size_t i = 0; i < tag->count; i++) {
        struct str name = tag->attributes[i].name;
        if (str_starts_nocase(name, "data-") || str_starts_nocase(name, "hx-")) {
            sum = digest_letters(sum, name);
        } else if ((html_tag_name_is(name, STR("id")) || html_tag_name_is(name, STR("class"))) &&
                   !html_tag_name_is(tag->name, STR("span"))) {
            sum = digest_letters(sum, tag->attributes[i].value);
        }
    }
    return sum;
}

struct shell_digests shell_digest(const struct page *page)
{
    uint64_t scripts = 0;
    uint64_t signs[1 + BOX_BITS / 64] = {0}; /* sets, so that neither order nor number counts */
    struct html_tag tag;
    for (struct str rest = page->scanner.html; html_tag_next(&rest, false, &tag);) {
        if (!tag.is_end && html_tag_name_is(tag.name, STR("script"))) {
            struct str type = html_tag_get(&tag, STR("type"));
            struct str text = html_tag_cut_script(&rest);
            scripts += str_contains_nocase(type, "ld+json") ? 0 : digest_source(&tag);
            signs[0] |= !text.len || str_contains_nocase(type, "json") ? 0 : find_writing(text);
        } else if (!tag.is_end && is_empty_box(&tag, rest)) {
            uint64_t box = digest_box(&tag);
            uint64_t bit = XXH3_64bits(&box, sizeof box) % BOX_BITS;
            signs[1 + bit / 64] |= (uint64_t)(box != 0) << bit % 64;
        }
    }
    return (struct shell_digests){scripts, XXH3_64bits(signs, sizeof signs)};
}

bool shell_has_no_text(struct page *page)
{
    return count_text(page) < EMPTY_BYTES;
}
