#include "parser/render/shell.h"

#include <xxhash.h>

#include "common/core/base/mem.h"
#include "common/core/http/html_tag.h"

/* Of the pages with scripts in WCXB's development split, none that holds its content has under a
 * thousand characters. A title and a `noscript` notice come to about two hundred. */
enum {
    SHORT_BYTES = 1000,
    EMPTY_BYTES = 250,
    FEW_LINKS = 10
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

uint64_t shell_digest_scripts(const struct page *page)
{
    uint64_t sum = 0;
    struct html_tag tag;
    for (struct str rest = page->scanner.html; html_tag_next(&rest, false, &tag);) {
        if (!tag.is_end && html_tag_name_is(tag.name, STR("script"))) {
            struct str source = html_tag_get(&tag, STR("src"));
            struct str name = str_cut(&source, '?');
            while (str_find(name, '/') < name.len) { /* Pages of any depth share a script. */
                str_cut(&name, '/');
            }
            html_tag_cut_script(&rest);
            if (!str_contains_nocase(html_tag_get(&tag, STR("type")), "ld+json")) {
                sum += XXH3_64bits(name.ptr, name.len);
            }
        }
    }
    return sum;
}

bool shell_has_no_text(struct page *page)
{
    return count_text(page) < EMPTY_BYTES;
}
