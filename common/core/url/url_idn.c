/* International host names. libidn2 applies the rules for registering a name, which are stricter
 * than the URL standard's, so it is given only the labels that need it, one at a time. */
#include <idn2.h>
#include <unictype.h>
#include <unistr.h>

#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/url/url_internal.h"

enum {
    /* Room for the longest name in DNS, in characters of four bytes. */
    IDN_MAX_BYTES = 1024,
    IGNORED = 0,
};

/* The dots, and the mappings that UTS 46 changed in Unicode 15.1 and 16, so that a host has one
 * canonical form whichever tables libidn2 was built with. */
static const struct {
    ucs4_t first, last, to;
} MAPPINGS[] = {
    {0x3002, 0x3002, '.'},      {0xFF0E, 0xFF0E, '.'},       {0xFF61, 0xFF61, '.'},
    {0x04C0, 0x04C0, 0x04CF},   {0x10A0, 0x10C5, 0x2D00},    {0x1E9E, 0x1E9E, 0x00DF},
    {0x2132, 0x2132, 0x214E},   {0x2183, 0x2183, 0x2184},    {0x2F868, 0x2F868, 0x36FC},
    {0x2F874, 0x2F874, 0x5F53}, {0x2F91F, 0x2F91F, 0x243AB}, {0x2F95F, 0x2F95F, 0x7AEE},
    {0x2F9BF, 0x2F9BF, 0x45D7}, {0x115F, 0x1160, IGNORED},   {0x17B4, 0x17B5, IGNORED},
    {0x180E, 0x180E, IGNORED},  {0x2061, 0x2063, IGNORED},   {0x206A, 0x206F, IGNORED},
    {0x3164, 0x3164, IGNORED},  {0xFFA0, 0xFFA0, IGNORED},   {0x1D173, 0x1D17A, IGNORED},
};

static ucs4_t map_character(ucs4_t c)
{
    for (size_t i = 0; i < COUNT_OF(MAPPINGS); i++) {
        if (c >= MAPPINGS[i].first && c <= MAPPINGS[i].last) {
            return MAPPINGS[i].to == IGNORED ? IGNORED : MAPPINGS[i].to + c - MAPPINGS[i].first;
        }
    }
    return c;
}

static void add_mapped(struct buf *out, struct str domain)
{
    while (domain.len) {
        ucs4_t c;
        int len = u8_mbtouc(&c, (const uint8_t *)domain.ptr, domain.len);
        domain = str_skip(domain, (size_t)len);
        c = map_character(c);
        if (c != IGNORED) {
            buf_commit(out, (size_t)u8_uctomb((uint8_t *)buf_reserve(out, 4), c, 4));
        }
    }
}

/* Transitional processing would turn the four deviation characters into another name, and it
 * leaves out the checks on right-to-left text. */
static bool is_safe_in_transition(const char *label)
{
    ucs4_t c;
    for (const uint8_t *at = (const uint8_t *)label; (at = u8_next(&c, at));) {
        int direction = uc_bidi_class(c);
        if (c == 0x00DF || c == 0x03C2 || c == 0x200C || c == 0x200D || direction == UC_BIDI_R ||
            direction == UC_BIDI_AL || direction == UC_BIDI_AN) {
            return false;
        }
    }
    return true;
}

static bool add_label(struct buf *out, struct str label)
{
    if (text_is_ascii(label) && !str_starts_nocase(label, "xn--")) {
        buf_add(out, label);
        return true;
    }
    char *text = str_dup(label);
    char *ascii = NULL;
    int result = idn2_to_ascii_8z(text, &ascii, IDN2_NONTRANSITIONAL);
    /* Browsers take symbols and emoji, which libidn2 allows only in its transitional mode. */
    if (result == IDN2_DISALLOWED && is_safe_in_transition(text)) {
        result = idn2_to_ascii_8z(text, &ascii, IDN2_TRANSITIONAL);
    }
    buf_add_text(out, ascii);
    idn2_free(ascii);
    free(text);
    return result == IDN2_OK;
}

bool url_add_idn(struct buf *out, struct str domain)
{
    if (text_is_ascii(domain)) {
        buf_add(out, domain);
        return true;
    }
    if (domain.len > IDN_MAX_BYTES || str_find(domain, '\0') < domain.len) {
        return false;
    }
    struct buf mapped = {0};
    bool valid = true;
    add_mapped(&mapped, domain);
    for (struct str rest = buf_str(&mapped); valid && rest.ptr;) {
        valid = add_label(out, str_cut(&rest, '.'));
        buf_add(out, rest.ptr ? STR(".") : STR_NONE);
    }
    buf_clear(&mapped);
    return valid;
}
