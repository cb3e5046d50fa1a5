#include "common/core/http/header.h"

#include "common/core/base/mem.h"

bool header_next(struct str *rest, struct str *name, struct str *value)
{
    while (rest->ptr) {
        struct str line = str_cut(rest, '\n');
        *name = str_cut(&line, ':');
        if (line.ptr && name->len && str_find(*name, ' ') == name->len) {
            *value = str_trim(line);
            return true;
        }
    }
    return false;
}

struct str header_find(struct str block, const char *name)
{
    struct str wanted = str_of(name);
    for (struct str found, value; header_next(&block, &found, &value);) {
        if (str_equal_nocase(found, wanted)) {
            return value;
        }
    }
    return STR_NONE;
}

void header_join(struct str block, const char *name, struct buf *out)
{
    size_t start = out->len;
    for (struct str found, value; header_next(&block, &found, &value);) {
        if (str_is_nocase(found, name)) {
            buf_add_text(out, out->len > start ? ", " : "");
            buf_add(out, value);
        }
    }
}

void header_add(struct buf *block, struct str name, struct str value)
{
    buf_add(block, name);
    buf_add(block, STR(": "));
    buf_add(block, value);
    buf_add(block, STR("\r\n"));
}

bool header_is_token(struct str text)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (!ascii_is_alpha(c) && !ascii_is_digit(c) && !(c && strchr("!#$%&'*+-.^_`|~", c))) {
            return false;
        }
    }
    return text.len > 0;
}

bool header_check(struct str name, struct str value, struct error *err)
{
    if (!header_is_token(name)) {
        return error_set(err, "a header's name must be one word, with no blank or line break");
    }
    if (str_is_nocase(name, "Content-Length") || str_is_nocase(name, "Transfer-Encoding")) {
        return error_set(err, "%.*s follows from the body; leave it out", STR_ARG(name));
    }
    for (size_t i = 0; i < value.len; i++) {
        if ((unsigned char)value.ptr[i] < ' ' && value.ptr[i] != '\t') {
            return error_set(err, "the value of %.*s holds a line break or a control character",
                             STR_ARG(name));
        }
    }
    return true;
}

bool header_is_secret(struct str name)
{
    static const char *const HARMLESS[] = {"Cache-Control", "DNT",    "From",  "Host",
                                           "Origin",        "Pragma", "Range", "User-Agent"};
    for (size_t i = 0; i < COUNT_OF(HARMLESS); i++) {
        if (str_is_nocase(name, HARMLESS[i])) {
            return false;
        }
    }
    return !str_starts_nocase(name, "Accept") && !str_starts_nocase(name, "Content-") &&
           !str_starts_nocase(name, "If-");
}
