/* The input is a field's text. As each type and in several languages, it gives JSON or nothing. */
#include "common/core/base/mem.h"
#include "parser/fields/types/typed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const LANGUAGES[] = {"", "en", "de-CH", "ja"};
    static struct conventions_cache cache;
    const struct conventions *conventions =
        conventions_find(&cache, str_of(LANGUAGES[size % COUNT_OF(LANGUAGES)]));
    for (enum typed_type type = TYPED_NUMBER; type <= TYPED_DATE; type++) {
        struct buf out = {0};
        bool is_read =
            typed_read(&out, type, (struct str){(const char *)data, size}, conventions, false);
        json_t *json = json_loads(buf_text(&out), JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
        if (is_read ? !json : out.len > 0) {
            abort();
        }
        json_decref(json);
        buf_clear(&out);
    }
    return 0;
}
