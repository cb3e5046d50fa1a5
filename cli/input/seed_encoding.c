#include "cli/input/seed_encoding.h"

#include "cli/input/user_text.h"
#include "common/core/base/text.h"

#define SAVE_THE_SHEET "save the sheet that holds the URLs as \"CSV UTF-8\""

static bool has_part(struct str bytes, const char *part)
{
    return memmem(bytes.ptr, bytes.len, part, strlen(part)) != NULL;
}

/* .xlsx and .ods are zip archives, which hold the names of their members unpacked. */
static bool check_not_a_workbook(struct str bytes, struct error *err)
{
    bool is_zip = str_starts(bytes, "PK\x03\x04");
    if (is_zip &&
        (has_part(bytes, "xl/workbook.") || has_part(bytes, "opendocument.spreadsheet"))) {
        return error_set(err, "the file is a workbook; " SAVE_THE_SHEET);
    }
    if (is_zip) {
        return error_set(
            err, "the file is a zip archive; unpack it, or if it is a workbook, " SAVE_THE_SHEET);
    }
    if (str_starts(bytes, "\xD0\xCF\x11\xE0")) {
        return error_set(err,
                         "the file is an .xls workbook or another Office file; " SAVE_THE_SHEET);
    }
    return true;
}

/* The character set that a byte order mark states, or NULL. */
static const char *marked_encoding(struct str bytes)
{
    if (str_equal(str_head(bytes, 4), STR("\xFF\xFE\0\0")) ||
        str_equal(str_head(bytes, 4), STR("\0\0\xFE\xFF"))) {
        return "UTF-32";
    }
    if (str_starts(bytes, "\xFF\xFE") || str_starts(bytes, "\xFE\xFF")) {
        return "UTF-16";
    }
    return str_starts(bytes, USER_TEXT_BYTE_ORDER_MARK) ? "UTF-8" : NULL;
}

/* Read in another character set, a byte order mark becomes letters, and so would all that is not
 * ASCII. A file with no mark agrees with any. */
static bool agrees_with_mark(struct str bytes, const char *encoding)
{
    const char *marked = marked_encoding(bytes);
    if (!marked) {
        return true;
    }
    size_t len = strcmp(marked, "UTF-8") == 0 ? 3 : strcmp(marked, "UTF-16") == 0 ? 2 : 4;
    struct buf mark = {0};
    enum text_decoding result = text_add_decoded_strictly(&mark, str_head(bytes, len), encoding);
    bool agrees = result == TEXT_UNKNOWN_ENCODING ||
                  (result == TEXT_DECODED &&
                   (mark.len == 0 || str_is(buf_str(&mark), USER_TEXT_BYTE_ORDER_MARK)));
    buf_clear(&mark);
    return agrees;
}

static bool decode(struct str *bytes, const char *encoding, struct buf *room, struct error *err)
{
    /* iconv would take an empty name for the locale's character set. */
    enum text_decoding result =
        *encoding ? text_add_decoded_strictly(room, *bytes, encoding) : TEXT_UNKNOWN_ENCODING;
    *bytes = buf_str(room);
    if (result == TEXT_UNKNOWN_ENCODING) {
        return error_set(err, "--encoding: \"%.60s\" is not a character set; iconv -l lists them",
                         encoding);
    }
    return result == TEXT_DECODED || error_set(err,
                                               "line %zu is not %.60s; give --encoding the "
                                               "character set that the file was saved in",
                                               user_text_last_line(*bytes), encoding);
}

bool seed_encoding_decode(struct str *bytes, const char *encoding, struct buf *room,
                          struct error *err)
{
    if (!check_not_a_workbook(*bytes, err)) {
        return false;
    }
    if (!agrees_with_mark(*bytes, encoding ? encoding : "UTF-8")) {
        const char *marked = marked_encoding(*bytes);
        return error_set(err, "the file is %s; read it with --encoding %s", marked, marked);
    }
    if (encoding && !decode(bytes, encoding, room, err)) {
        return false;
    }
    if (str_find(*bytes, '\0') < bytes->len) {
        return error_set(err, "the file has NUL bytes; if it is text, name its character set, as "
                              "in --encoding UTF-16LE, and if it is an archive, unpack it");
    }
    return user_text_open(bytes, err);
}
