/* Reads the input as CSS. Each URL in it must read the same once it has been escaped again. */
#include <stdlib.h>

#include "parser/html/style.h"

static bool survives_escaping(struct str url)
{
    struct buf css = {0};
    struct buf scratch = {0};
    buf_add_text(&css, "url(\\61 ");
    style_add_escaped(&css, url);
    buf_add_char(&css, ')');
    struct style_reader reader = {.rest = buf_str(&css)};
    struct str again = style_unescape(style_next_url(&reader), &scratch);
    bool is_same = str_equal(str_skip(again, 1), url) || str_find(url, '\0') < url.len;
    buf_clear(&css);
    buf_clear(&scratch);
    return is_same;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str css = {(const char *)data, size};
    struct style_reader reader = {.rest = css};
    struct buf scratch = {0};
    for (struct str raw; (raw = style_next_url(&reader)).ptr;) {
        if (!survives_escaping(style_unescape(raw, &scratch))) {
            abort();
        }
    }
    style_to_utf8(STR_NONE, css, &scratch);
    buf_clear(&scratch);
    return 0;
}
