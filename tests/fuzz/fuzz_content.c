#include <jansson.h>
#include <stdlib.h>

#include "common/core/base/text.h"
#include "parser/content/content.h"
#include "parser/content/metadata.h"
#include "parser/dom/dom.h"

static void check_printable(struct buf *out)
{
    for (size_t i = 0; i < out->len; i++) {
        if ((unsigned char)out->ptr[i] < ' ' && out->ptr[i] != '\n' && out->ptr[i] != '\t') {
            abort();
        }
    }
    if (!text_is_utf8(buf_str(out))) {
        abort();
    }
    buf_clear(out);
}

static void check_json_line(struct buf *out)
{
    json_t *value = json_loadb(out->ptr, out->len, JSON_DECODE_INT_AS_REAL, NULL);
    if (!value || strchr(out->ptr, '\n')) {
        abort();
    }
    json_decref(value);
    buf_clear(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct url base = {0};
    url_parse(&base, STR("http://a.test/d/p"), NULL);
    xmlDocPtr doc = dom_parse((struct str){(const char *)data, size});
    struct buf text = {0};
    struct buf markdown = {0};
    struct buf json = {0};
    content_write(doc, &(struct content_options){.base = &base}, &text, &markdown);
    static struct conventions_cache cache;
    metadata_write(doc, &base, &cache, &json);
    check_printable(&text);
    check_printable(&markdown);
    check_json_line(&json);
    dom_free(doc);
    url_clear(&base);
    return 0;
}
