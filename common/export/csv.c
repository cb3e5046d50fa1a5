#include "common/export/csv.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"

/* East Asian spreadsheets take the full-width forms too. */
static const char *const FORMULA_STARTS[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};

/* Such as -3, -1,299.50 or -2e-5. */
static bool is_negative_number(const char *text)
{
    if (text[0] != '-' || !ascii_is_digit(text[text[1] == '.' ? 2 : 1])) {
        return false;
    }
    text += 1 + strspn(text + 1, "0123456789.,");
    if (ascii_lower(*text) != 'e') {
        return !*text;
    }
    text += text[1] == '-' || text[1] == '+' ? 2 : 1;
    return *text && !text[strspn(text, "0123456789")];
}

static bool could_be_formula(const struct buf *text)
{
    struct str trimmed = str_trim(buf_str(text));
    for (size_t i = 0; i < COUNT_OF(FORMULA_STARTS); i++) {
        if (str_starts(trimmed, FORMULA_STARTS[i])) {
            return !is_negative_number(buf_text(text));
        }
    }
    return buf_text(text)[0] == '\t' || buf_text(text)[0] == '\r';
}

/* Control characters would act on a terminal, and a NUL ends some readers' input. */
static void blank_controls(struct buf *text)
{
    for (size_t i = 0; i < text->len; i++) {
        unsigned char c = (unsigned char)text->ptr[i];
        if (c == 0xC2 && (unsigned char)text->ptr[i + 1] < 0xA0) {
            text->ptr[i] = text->ptr[i + 1] = ' ';
        } else if ((c < 0x20 && c != '\t' && c != '\n' && c != '\r') || c == 0x7F) {
            text->ptr[i] = ' ';
        }
    }
}

/* Empties `text`, for the next cell. */
static void add_cell(struct buf *out, struct buf *text, size_t index, size_t count)
{
    blank_controls(text);
    /* Some locales split on semicolons or tabs, and readers skip a line that is blank. */
    bool quoted = strpbrk(buf_text(text), "\",;\t\r\n") || (count == 1 && text->len == 0);
    buf_add_text(out, quoted ? "\"" : "");
    buf_add_text(out, could_be_formula(text) ? "'" : "");
    for (struct str rest = buf_str(text); rest.ptr;) {
        buf_add(out, str_cut(&rest, '"'));
        buf_add_text(out, rest.ptr ? "\"\"" : "");
    }
    buf_add_text(out, quoted ? "\"" : "");
    buf_add_text(out, index + 1 < count ? "," : "\r\n");
    buf_truncate(text, 0);
}

void csv_add_header(struct buf *out, const char *const *titles, size_t count)
{
    struct buf text = {0};
    for (size_t i = 0; i < count; i++) {
        buf_add_text(&text, titles[i]);
        add_cell(out, &text, i, count);
    }
    buf_clear(&text);
}

static bool is_flat_array(struct str json)
{
    bool flat = str_starts(json, "[");
    for (struct str element; flat && json_text_element(&json, &element);) {
        flat = element.ptr[0] != '[' && element.ptr[0] != '{';
    }
    return flat;
}

static void add_plain(struct buf *text, struct str json)
{
    if (!json_text_unquote(text, json) && !str_is(json, "null")) {
        json_text_compact(text, json);
    }
}

void csv_add_readable(struct buf *text, struct str json)
{
    if (!is_flat_array(json)) {
        add_plain(text, json);
        return;
    }
    const char *separator = "";
    for (struct str element; json_text_element(&json, &element); separator = " | ") {
        buf_add_text(text, separator);
        add_plain(text, element);
    }
}

void csv_add_row(struct buf *out, const struct str *values, size_t count)
{
    struct buf text = {0};
    for (size_t i = 0; i < count; i++) {
        csv_add_readable(&text, values[i]);
        add_cell(out, &text, i, count);
    }
    buf_clear(&text);
}
