#include "common/core/refresh/difference.h"

#include "common/core/base/json_text.h"

struct str difference_member(struct str object, struct str name)
{
    for (struct str key, value; json_text_member(&object, &key, &value);) {
        if (str_equal(key, name)) {
            return value;
        }
    }
    return STR_NONE;
}

static struct str shortest(struct str json)
{
    bool is_decimal = json.len && (ascii_is_digit(json.ptr[0]) || json.ptr[0] == '-') &&
                      str_find(json, '.') < json.len && !str_contains_nocase(json, "e");
    while (is_decimal && str_ends(json, "0")) {
        json.len--;
    }
    json.len -= is_decimal && str_ends(json, ".");
    return json.ptr ? json : STR("null");
}

bool difference_is_none(struct str was, struct str is)
{
    return str_equal(shortest(was), shortest(is));
}

void difference_add_cell(struct buf *out, struct str json)
{
    struct buf text = {0};
    json_text_next(out);
    if (!json_text_unquote(&text, json) || strlen(buf_text(&text)) < text.len) {
        buf_truncate(&text, 0);
        buf_add(&text, json);
    }
    if (json.ptr && !str_is(json, "null")) {
        json_text_string(out, buf_str(&text));
    } else {
        buf_add(out, STR("null"));
    }
    buf_clear(&text);
}

static void add_one(struct buf *out, struct str name, struct str was, struct str is)
{
    if (!difference_is_none(was, is)) {
        json_text_next(out);
        buf_add_char(out, '[');
        difference_add_cell(out, (struct str){name.ptr - 1, name.len + 2});
        difference_add_cell(out, was);
        difference_add_cell(out, is);
        buf_add_char(out, ']');
    }
}

void difference_add_all(struct buf *out, struct str before, struct str now,
                        enum difference_reach reach)
{
    struct str name;
    struct str value;
    for (struct str rest = now; json_text_member(&rest, &name, &value);) {
        struct str was = difference_member(before, name);
        if (was.ptr || reach == DIFFERENCE_OF_ALL) {
            add_one(out, name, was, value);
        }
    }
    while (reach == DIFFERENCE_OF_ALL && json_text_member(&before, &name, &value)) {
        if (!difference_member(now, name).ptr) {
            add_one(out, name, value, STR_NONE);
        }
    }
}
