#include "common/core/http/charset.h"

#include <uchardet.h>

#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/http/html_tag.h"
#include "common/core/http/media.h"

#define UTF8 "UTF-8"

enum {
    LONGEST_LABEL = 24
};

/* The labels of the WHATWG Encoding standard, each between blanks. Browsers read several of them
 * as a superset, and iconv is given the superset's name. The labels of "replacement", for which a
 * browser shows nothing, count as unknown. */
static const struct encoding {
    const char *name;
    const char *labels;
} encodings[] = {
    {"UTF-8", " unicode-1-1-utf-8 unicode11utf8 unicode20utf8 utf8 utf-8 x-unicode20utf8 "},
    {"WINDOWS-1252",
     " ansi_x3.4-1968 ascii cp1252 cp819 csisolatin1 ibm819 iso-8859-1 iso-ir-100 iso8859-1 "
     "iso88591 iso_8859-1 iso_8859-1:1987 l1 latin1 us-ascii windows-1252 x-cp1252 "
     "x-user-defined "},
    {"IBM866", " 866 cp866 csibm866 ibm866 "},
    {"ISO-8859-2",
     " csisolatin2 iso-8859-2 iso-ir-101 iso8859-2 iso88592 iso_8859-2 iso_8859-2:1987 l2 "
     "latin2 "},
    {"ISO-8859-3",
     " csisolatin3 iso-8859-3 iso-ir-109 iso8859-3 iso88593 iso_8859-3 iso_8859-3:1988 l3 "
     "latin3 "},
    {"ISO-8859-4",
     " csisolatin4 iso-8859-4 iso-ir-110 iso8859-4 iso88594 iso_8859-4 iso_8859-4:1988 l4 "
     "latin4 "},
    {"ISO-8859-5",
     " csisolatincyrillic cyrillic iso-8859-5 iso-ir-144 iso8859-5 iso88595 iso_8859-5 "
     "iso_8859-5:1988 "},
    {"ISO-8859-6",
     " arabic asmo-708 csiso88596e csiso88596i csisolatinarabic ecma-114 iso-8859-6 "
     "iso-8859-6-e iso-8859-6-i iso-ir-127 iso8859-6 iso88596 iso_8859-6 iso_8859-6:1987 "},
    {"ISO-8859-7",
     " csisolatingreek ecma-118 elot_928 greek greek8 iso-8859-7 iso-ir-126 iso8859-7 iso88597 "
     "iso_8859-7 iso_8859-7:1987 sun_eu_greek "},
    {"ISO-8859-8",
     " csiso88598e csisolatinhebrew hebrew iso-8859-8 iso-8859-8-e iso-ir-138 iso8859-8 "
     "iso88598 iso_8859-8 iso_8859-8:1988 visual csiso88598i iso-8859-8-i logical "},
    {"ISO-8859-10", " csisolatin6 iso-8859-10 iso-ir-157 iso8859-10 iso885910 l6 latin6 "},
    {"ISO-8859-13", " iso-8859-13 iso8859-13 iso885913 "},
    {"ISO-8859-14", " iso-8859-14 iso8859-14 iso885914 "},
    {"ISO-8859-15", " csisolatin9 iso-8859-15 iso8859-15 iso885915 iso_8859-15 l9 "},
    {"ISO-8859-16", " iso-8859-16 "},
    {"KOI8-R", " cskoi8r koi koi8 koi8-r koi8_r "},
    {"KOI8-U", " koi8-ru koi8-u "},
    {"MACINTOSH", " csmacintosh mac macintosh x-mac-roman "},
    {"CP874", " dos-874 iso-8859-11 iso8859-11 iso885911 tis-620 windows-874 "},
    {"WINDOWS-1250", " cp1250 windows-1250 x-cp1250 "},
    {"WINDOWS-1251", " cp1251 windows-1251 x-cp1251 "},
    {"WINDOWS-1253", " cp1253 windows-1253 x-cp1253 "},
    {"WINDOWS-1254",
     " cp1254 csisolatin5 iso-8859-9 iso-ir-148 iso8859-9 iso88599 iso_8859-9 iso_8859-9:1989 "
     "l5 latin5 windows-1254 x-cp1254 "},
    {"WINDOWS-1255", " cp1255 windows-1255 x-cp1255 "},
    {"WINDOWS-1256", " cp1256 windows-1256 x-cp1256 "},
    {"WINDOWS-1257", " cp1257 windows-1257 x-cp1257 "},
    {"WINDOWS-1258", " cp1258 windows-1258 x-cp1258 "},
    {"MAC-CYRILLIC", " x-mac-cyrillic x-mac-ukrainian "},
    {"GB18030",
     " chinese csgb2312 csiso58gb231280 gb2312 gb_2312 gb_2312-80 gbk iso-ir-58 x-gbk gb18030 "},
    {"BIG5-HKSCS", " big5 big5-hkscs cn-big5 csbig5 x-x-big5 "},
    {"EUC-JP-MS", " cseucpkdfmtjapanese euc-jp x-euc-jp "},
    {"ISO-2022-JP", " csiso2022jp iso-2022-jp "},
    {"CP932", " csshiftjis ms932 ms_kanji shift-jis shift_jis sjis windows-31j x-sjis "},
    {"CP949",
     " cseuckr csksc56011987 euc-kr iso-ir-149 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601 "
     "ksc_5601 windows-949 "},
    {"UTF-16BE", " unicodefffe utf-16be "},
    {"UTF-16LE", " csunicode iso-10646-ucs-2 ucs-2 unicode unicodefeff utf-16le utf-16 "},
};

static const struct mark {
    const char *bytes;
    const char *encoding;
} marks[] = {{"\xEF\xBB\xBF", UTF8}, {"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}};

const char *charset_of_label(struct str label)
{
    char word[LONGEST_LABEL + 3] = " ";
    label = str_trim(label);
    if (label.len == 0 || label.len > LONGEST_LABEL) {
        return NULL;
    }
    for (size_t i = 0; i < label.len; i++) {
        if ((uint8_t)label.ptr[i] <= ' ') {
            return NULL;
        }
        word[i + 1] = ascii_lower(label.ptr[i]);
    }
    word[label.len + 1] = ' ';
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        if (strstr(encodings[i].labels, word)) {
            return encodings[i].name;
        }
    }
    return NULL;
}

static const struct mark *find_mark(struct str body)
{
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (str_starts(body, marks[i].bytes)) {
            return &marks[i];
        }
    }
    return NULL;
}

/* The value at the start of `text`: in quotes that close, or up to a blank or a semicolon. */
static struct str leading_value(struct str text)
{
    if (str_starts(text, "\"") || str_starts(text, "'")) {
        struct str rest = str_skip(text, 1);
        struct str value = str_cut(&rest, text.ptr[0]);
        return rest.ptr ? value : STR_NONE;
    }
    size_t len = 0;
    while (len < text.len && !ascii_is_space(text.ptr[len]) && text.ptr[len] != ';') {
        len++;
    }
    return str_head(text, len);
}

/* The encoding that `key`=label names somewhere in `text`, or NULL. */
static const char *assigned_encoding(struct str text, const char *key)
{
    for (text = str_trim(text); text.len > 0; text = str_skip(text, 1)) {
        if (str_starts_nocase(text, key)) {
            struct str after = str_trim(str_skip(text, strlen(key)));
            if (str_starts(after, "=")) {
                return charset_of_label(leading_value(str_trim(str_skip(after, 1))));
            }
        }
    }
    return NULL;
}

static const char *meta_encoding(const struct html_tag *meta)
{
    struct str label = html_tag_get(meta, STR("charset"));
    if (label.ptr) {
        return charset_of_label(label);
    }
    bool is_pragma = str_is_nocase(html_tag_get(meta, STR("http-equiv")), "content-type");
    return is_pragma ? assigned_encoding(html_tag_get(meta, STR("content")), "charset") : NULL;
}

/* Browsers start over when they meet a late declaration, so the search goes on through the head. */
static const char *prescan(struct str body)
{
    struct str rest = str_head(body, CHARSET_HEAD_BYTES);
    bool in_head = true;
    for (struct html_tag tag; (in_head || rest.ptr - body.ptr < CHARSET_PRESCAN_BYTES) &&
                              html_tag_next(&rest, false, &tag);) {
        bool is_meta = !tag.is_end && html_tag_name_is(tag.name, STR("meta"));
        const char *encoding = is_meta ? meta_encoding(&tag) : NULL;
        if (encoding) {
            return encoding;
        }
        in_head &= !html_tag_name_is(tag.name, STR("body"));
    }
    return NULL;
}

static const char *xml_encoding(struct str body)
{
    body = str_head(body, CHARSET_PRESCAN_BYTES);
    return str_starts(body, "<?xml") ? assigned_encoding(str_cut(&body, '>'), "encoding") : NULL;
}

const char *charset_find(struct str content_type, struct str body, bool html)
{
    const struct mark *mark = find_mark(body);
    const char *encoding =
        mark ? mark->encoding : charset_of_label(media_parameter(content_type, "charset"));
    if (encoding) {
        return encoding;
    }
    encoding = html ? prescan(body) : NULL;
    encoding = encoding ? encoding : xml_encoding(body);
    /* A declaration that could be read as ASCII is not in UTF-16, whatever it says. */
    return str_starts(str_of(encoding), "UTF-16") ? UTF8 : encoding;
}

const char *charset_guess(struct str body, struct buf *name)
{
    if (text_is_start_of_utf8(body)) {
        return UTF8;
    }
    uchardet_t detector = mem_check(uchardet_new());
    uchardet_handle_data(detector, body.ptr, body.len);
    uchardet_data_end(detector);
    buf_truncate(name, 0);
    buf_add_text(name, uchardet_get_charset(detector));
    uchardet_delete(detector);
    /* A guessed label means the same superset as a declared one. */
    const char *superset = charset_of_label(buf_str(name));
    return superset ? superset : name->len ? buf_text(name) : UTF8;
}

struct str charset_to_utf8(const char *encoding, struct str body, struct buf *scratch)
{
    const struct mark *mark = find_mark(body);
    if (mark && strcmp(mark->encoding, encoding) == 0) {
        body = str_skip(body, strlen(mark->bytes));
    }
    if (strcmp(encoding, UTF8) == 0) {
        return body;
    }
    buf_truncate(scratch, 0);
    return text_add_decoded(scratch, body, encoding) ? buf_str(scratch) : body;
}
