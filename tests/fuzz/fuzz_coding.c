/* The input's first line is the Content-Encoding, and the rest is the body. */
#include <stdlib.h>

#include "common/core/http/coding.h"

enum {
    MAX_BYTES = 100000
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str body = {(const char *)data, size};
    struct str labels = str_cut(&body, '\n');
    struct coding *coding = coding_new();
    struct error err = {""};
    struct str decoded;
    enum coding_result result = coding_decode(coding, labels, body, MAX_BYTES, &decoded, &err);
    if (decoded.len > MAX_BYTES || (result == CODING_DAMAGED) != (err.text[0] != '\0')) {
        abort();
    }
    coding_free(coding);
    return 0;
}
