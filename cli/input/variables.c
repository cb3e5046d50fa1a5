#include "cli/input/variables.h"

#include <stdlib.h>

#include "common/core/base/buf.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static bool add_variable(struct buf *out, struct str name, struct error *err)
{
    char *own = str_dup(name);
    const char *value = getenv(own);
    buf_add_text(out, value);
    free(own);
    return value ||
           error_set(err,
                     "the environment has no variable %.*s; set it, or write $${ for a plain ${",
                     STR_ARG(str_head(name, 100)));
}

static bool expand_string(json_t *string, struct error *err)
{
    struct buf out = {0};
    bool ok = true;
    for (const char *at = json_string_value(string); ok && *at;) {
        size_t len = strncmp(at, "${", 2) == 0 ? strspn(at + 2, NAME_CHARACTERS) : 0;
        if (strncmp(at, "$${", 3) == 0) {
            buf_add_text(&out, "${");
            at += 3;
        } else if (len && at[2 + len] == '}') {
            ok = add_variable(&out, (struct str){at + 2, len}, err);
            at += len + 3;
        } else {
            buf_add_char(&out, *at++);
        }
    }
    ok = ok && (json_string_set(string, buf_text(&out)) == 0 ||
                error_set(err, "a variable of the environment is not UTF-8"));
    buf_clear(&out);
    return ok;
}

bool variables_expand(json_t *value, struct error *err)
{
    bool ok = !json_is_string(value) || expand_string(value, err);
    for (size_t i = 0; ok && i < json_array_size(value); i++) {
        ok = variables_expand(json_array_get(value, i), err);
    }
    for (void *at = json_object_iter(value); ok && at; at = json_object_iter_next(value, at)) {
        ok = variables_expand(json_object_iter_value(at), err);
    }
    return ok;
}
