/* Takes the input through what a page meets, and holds the fast paths to the plain ones. */
#include <stdlib.h>

#include "common/core/http/charset.h"
#include "common/core/http/media.h"
#include "parser/html/directive.h"
#include "parser/html/relation.h"
#include "parser/links/link_header.h"
#include "tests/unit/support/scan_compare.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str html = {(const char *)data, size};
    struct str body = html;
    struct str header = str_cut(&body, '\n');
    media_classify(header, body);
    media_is_obvious_download(header);
    directive_forbids(header, STR("trawl"), "nofollow");
    directive_read_refresh(header, &(struct directive_refresh){0});
    struct link_header_entry entry;
    for (struct str rest = html; link_header_next(&rest, &entry);) {
        relation_is_page(relation_read(entry.rel), entry.hreflang, entry.type);
    }
    struct buf name = {0};
    bool has_encoding = charset_find(header, body, true) || *charset_guess(body, &name);
    buf_clear(&name);
    if (!has_encoding || !fast_paths_agree(html, size % 2)) {
        abort();
    }
    return 0;
}
