#include "parser/links/link_header.h"

/* Takes off the text up to the first `separator` outside quotes, and that separator. */
static struct str cut_outside_quotes(struct str *rest, char separator)
{
    bool is_quoted = false;
    size_t len = 0;
    for (; len < rest->len && (is_quoted || rest->ptr[len] != separator); len++) {
        is_quoted ^= rest->ptr[len] == '"';
        len += is_quoted && rest->ptr[len] == '\\';
    }
    struct str text = str_head(*rest, len);
    *rest = str_skip(*rest, len + 1);
    return text;
}

/* Escapes stay as they are, since no value that matters here has a reason to hold one. */
static struct str unquote(struct str value)
{
    if (str_starts(value, "\"")) {
        value = str_skip(value, 1);
        value.len -= str_ends(value, "\"");
    }
    return value;
}

static void read_parameter(struct link_header_entry *entry, struct str text)
{
    size_t equals = str_find(text, '=');
    struct str name = str_trim(str_head(text, equals));
    struct str *value = str_is_nocase(name, "rel")        ? &entry->rel
                        : str_is_nocase(name, "hreflang") ? &entry->hreflang
                        : str_is_nocase(name, "type")     ? &entry->type
                        : str_is_nocase(name, "anchor")   ? &entry->anchor
                                                          : NULL;
    if (value && !value->ptr) {
        *value = unquote(str_trim(str_skip(text, equals + 1)));
    }
}

bool link_header_next(struct str *rest, struct link_header_entry *entry)
{
    while ((*rest = str_trim(*rest)).len && !str_starts(*rest, "<")) {
        cut_outside_quotes(rest, ',');
    }
    size_t end = str_find(*rest, '>');
    if (end == rest->len) {
        return false;
    }
    *entry = (struct link_header_entry){.target = str_skip(str_head(*rest, end), 1)};
    *rest = str_skip(*rest, end + 1);
    for (struct str parameters = cut_outside_quotes(rest, ','); parameters.len;) {
        read_parameter(entry, cut_outside_quotes(&parameters, ';'));
    }
    return true;
}
