#include "parser/render/shell.h"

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

bool shell_has_no_text(struct page *page)
{
    return count_text(page) < EMPTY_BYTES;
}
