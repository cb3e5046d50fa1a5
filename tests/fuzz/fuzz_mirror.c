/* Takes the first line for a URL, whose file name must be safe, and the whole for a page. No link
 * that the scanner finds in its copy may still depend on where the page was. */
#include <stdlib.h>

#include "cli/mirror/file_name.h"
#include "cli/mirror/page_copy.h"
#include "parser/html/scanner.h"

static const char *on_find(void *context, const struct url *url)
{
    (void)context;
    return str_ends(url_path(url), ".png") ? "a.test/i/local.png" : NULL;
}

static bool has_good_name(const struct url *url, struct str type)
{
    struct buf name = {0};
    file_name_of(&name, url, type);
    bool is_good = file_name_is_safe(buf_str(&name)) && file_name_suits(buf_str(&name), type) &&
                   !strpbrk(buf_text(&name), "\t\n");
    buf_clear(&name);
    return is_good;
}

/* Whether each URL that the page loads is the local file, or needs no base. */
static bool is_relinked(struct str copy, const struct url *base)
{
    struct scanner scanner = {0};
    struct url url = {0};
    bool is_good = true;
    scanner_read(&scanner, copy, true, STR("trawl"));
    for (size_t i = 0; is_good && i < scanner.count; i++) {
        struct str href = scanner.links[i].href;
        is_good = !href.len || href.ptr[0] == '#' || str_starts(href, "i/local.png") ||
                  url_parse(&url, href, NULL) || !url_parse(&url, href, base);
    }
    url_clear(&url);
    scanner_clear(&scanner);
    return is_good;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str html = {(const char *)data, size};
    struct url base = {0};
    struct url named = {0};
    struct buf copy = {0};
    struct relink relink = {.find = on_find, .name = STR("a.test/page.html"), .base = &base};
    url_parse(&base, STR("https://a.test/page"), NULL);
    bool is_good = !url_parse(&named, str_head(html, str_find(html, '\n')), &base) ||
                   (has_good_name(&named, STR("text/html")) && has_good_name(&named, STR_NONE));
    page_copy_write(&relink, html, PAGE_COPY_IS_RENDERED | PAGE_COPY_IS_XHTML, &copy);
    buf_truncate(&copy, 0);
    page_copy_write(&relink, html, 0, &copy);
    if (!is_good || !is_relinked(buf_str(&copy), &base)) {
        abort();
    }
    relink_clear(&relink);
    buf_clear(&copy);
    url_clear(&base);
    url_clear(&named);
    return 0;
}
