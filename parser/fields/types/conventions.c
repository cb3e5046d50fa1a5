#include "parser/fields/types/conventions.h"

#include <unicase.h>
#include <unicode/ucurr.h>
#include <unicode/udat.h>
#include <unicode/unum.h>
#include <unicode/ures.h>
#include <unicode/ustring.h>

#include "common/core/base/mem.h"

enum {
    LONGEST_NAME = 64
};

void conventions_add_folded(struct buf *out, struct str text)
{
    size_t len = 0;
    uint8_t *folded =
        u8_casefold((const uint8_t *)text.ptr, text.len, NULL, UNINORM_NFC, NULL, &len);
    buf_add(out, (struct str){(const char *)folded, folded ? len : 0});
    free(folded);
}

/* For a language that it lacks, ICU would take the locale of this process's environment. */
static bool read_tag(char id[ULOC_FULLNAME_CAPACITY], struct str tag)
{
    UErrorCode status = U_ZERO_ERROR;
    char *text =
        str_dup(str_head(tag.ptr ? str_trim(tag) : STR(""), sizeof(struct conventions){0}.tag));
    for (char *at = text; (at = strchr(at, '_'));) {
        *at = '-';
    }
    int32_t len = uloc_forLanguageTag(text, id, ULOC_FULLNAME_CAPACITY, NULL, &status);
    free(text);
    if (status != U_ZERO_ERROR || len == 0) {
        return false;
    }
    ures_close(ures_open(NULL, id, &status));
    return U_SUCCESS(status) && status != U_USING_DEFAULT_WARNING;
}

bool conventions_knows(struct str tag)
{
    char id[ULOC_FULLNAME_CAPACITY];
    return read_tag(id, tag);
}

static struct str to_utf8(char out[4 * LONGEST_NAME], const UChar *text, int32_t len)
{
    UErrorCode status = U_ZERO_ERROR;
    u_strToUTF8(out, 4 * LONGEST_NAME, &len, text, len, &status);
    return (struct str){out, status == U_ZERO_ERROR ? (size_t)len : 0};
}

static void learn_marks(struct conventions *conventions, const char *id)
{
    UErrorCode status = U_ZERO_ERROR;
    UChar decimal[LONGEST_NAME] = {0};
    UChar group[LONGEST_NAME] = {0};
    UNumberFormat *format = unum_open(UNUM_DECIMAL, NULL, 0, id, NULL, &status);
    unum_getSymbol(format, UNUM_DECIMAL_SEPARATOR_SYMBOL, decimal, LONGEST_NAME, &status);
    unum_getSymbol(format, UNUM_GROUPING_SEPARATOR_SYMBOL, group, LONGEST_NAME, &status);
    unum_close(format);
    conventions->decimal_mark = decimal[0];
    conventions->group_mark = group[0];
}

static void learn_months(json_t *months, const UDateFormat *format, UDateFormatSymbolType type)
{
    struct buf folded = {0};
    for (int32_t month = 0; month < 12; month++) {
        UErrorCode status = U_ZERO_ERROR;
        UChar wide[LONGEST_NAME];
        char bytes[4 * LONGEST_NAME];
        int32_t len = udat_getSymbols(format, type, month, wide, LONGEST_NAME, &status);
        struct str name = to_utf8(bytes, wide, U_SUCCESS(status) ? len : 0);
        /* Catalan has "de gener". */
        const char *space = memrchr(name.ptr, ' ', name.len);
        name = str_skip(name, space ? (size_t)(space - name.ptr) + 1 : 0);
        buf_truncate(&folded, 0);
        conventions_add_folded(&folded, str_cut(&name, '.'));
        json_object_set_new(months, buf_text(&folded), json_integer(month + 1));
    }
    buf_clear(&folded);
}

/* Returns the order of the locale's short dates. */
static char learn_dates(json_t *months, char id[ULOC_FULLNAME_CAPACITY])
{
    static const UDateFormatSymbolType TYPES[] = {
        UDAT_MONTHS, UDAT_SHORT_MONTHS, UDAT_STANDALONE_MONTHS, UDAT_STANDALONE_SHORT_MONTHS};
    UErrorCode status = U_ZERO_ERROR;
    UChar pattern[LONGEST_NAME + 1] = {0};
    uloc_setKeywordValue("calendar", "gregorian", id, ULOC_FULLNAME_CAPACITY, &status);
    UDateFormat *format = udat_open(UDAT_NONE, UDAT_SHORT, id, u"UTC", -1, NULL, 0, &status);
    if (U_FAILURE(status)) {
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        learn_months(months, format, TYPES[i]);
    }
    udat_toPattern(format, false, pattern, LONGEST_NAME, &status);
    udat_close(format);
    const UChar *first = u_strpbrk(pattern, u"dMy");
    return ascii_lower((char)(first ? *first : 0));
}

static void note_sign(json_t *signs, struct str sign, const char *code)
{
    const char *known = json_string_value(json_object_getn(signs, sign.ptr, sign.len));
    if (sign.len && sign.len <= CONVENTIONS_LONGEST_SIGN) {
        json_object_setn_new(signs, sign.ptr, sign.len,
                             json_string(!known || strcmp(known, code) == 0 ? code : ""));
    }
}

/* Adds the signs that `currencies` lacks. */
static void learn_signs(json_t *currencies, const char *id, UCurrNameStyle style)
{
    UErrorCode status = U_ZERO_ERROR;
    json_t *signs = json_object();
    UEnumeration *codes = ucurr_openISOCurrencies(UCURR_COMMON | UCURR_NON_DEPRECATED, &status);
    for (const char *code; (code = uenum_next(codes, NULL, &status));) {
        UChar wide[4] = {0};
        char bytes[4 * LONGEST_NAME];
        int32_t len = 0;
        u_charsToUChars(code, wide, 3);
        const UChar *sign = ucurr_getName(wide, id, style, NULL, &len, &(UErrorCode){U_ZERO_ERROR});
        note_sign(signs, to_utf8(bytes, sign, sign ? len : 0), code);
        note_sign(signs, str_of(code), code);
    }
    uenum_close(codes);
    json_object_update_missing_new(currencies, signs);
}

static struct conventions *make(struct str tag)
{
    struct conventions *conventions = mem_new(sizeof *conventions);
    char id[ULOC_FULLNAME_CAPACITY];
    char english[ULOC_FULLNAME_CAPACITY] = "en";
    snprintf(conventions->tag, sizeof conventions->tag, "%.*s", STR_ARG(tag));
    conventions->months = json_object();
    conventions->currencies = json_object();
    learn_dates(conventions->months, english);
    bool is_known = read_tag(id, tag);
    if (is_known) {
        learn_marks(conventions, id);
        learn_signs(conventions->currencies, id, UCURR_SYMBOL_NAME);
        conventions->date_order = learn_dates(conventions->months, id);
    }
    /* International English gives a bare sign only to a currency that has it to itself. */
    learn_signs(conventions->currencies, "en_001", UCURR_SYMBOL_NAME);
    learn_signs(conventions->currencies, "en_001", UCURR_NARROW_SYMBOL_NAME);
    return conventions;
}

static void conventions_free(struct conventions *conventions)
{
    if (conventions) {
        json_decref(conventions->months);
        json_decref(conventions->currencies);
        free(conventions);
    }
}

const struct conventions *conventions_find(struct conventions_cache *cache, struct str tag)
{
    tag = str_head(tag, sizeof cache->known[0]->tag - 1);
    for (size_t i = 0; i < CONVENTIONS_CACHED && cache->known[i]; i++) {
        if (str_is(tag, cache->known[i]->tag)) {
            return cache->known[i];
        }
    }
    struct conventions **place = &cache->known[cache->next++ % CONVENTIONS_CACHED];
    conventions_free(*place);
    *place = make(tag);
    return *place;
}

void conventions_cache_clear(struct conventions_cache *cache)
{
    for (size_t i = 0; i < CONVENTIONS_CACHED; i++) {
        conventions_free(cache->known[i]);
    }
    *cache = (struct conventions_cache){0};
}
