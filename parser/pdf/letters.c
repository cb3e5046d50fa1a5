#include "parser/pdf/letters.h"

#include <unicode/ubidi.h>
#include <uninorm.h>
#include <unistr.h>

#include "common/core/base/mem.h"

enum {
    SOFT_HYPHEN = 0xAD,
    DOTLESS_I = 0x131,
    BULLET = 0x2022,
    REPLACEMENT = 0xFFFD,
    LEAST_SPACED_LETTERS = 5,
    LONGEST_UTF8 = 4
};

/* TeX's older fonts draw an accent, and then its letter beneath it. */
static const struct {
    ucs4_t alone, combining;
} ACCENTS[] = {
    {0xA8, 0x308},  {0xAF, 0x304},  {0xB4, 0x301},  {0xB8, 0x327},  {0x2C6, 0x302}, {0x2C7, 0x30C},
    {0x2D8, 0x306}, {0x2D9, 0x307}, {0x2DA, 0x30A}, {0x2DC, 0x303}, {0x2DD, 0x30B},
};

static ucs4_t combining_form_of(ucs4_t c)
{
    for (size_t i = 0; c >= ACCENTS[0].alone && i < COUNT_OF(ACCENTS); i++) {
        if (ACCENTS[i].alone == c) {
            return ACCENTS[i].combining;
        }
    }
    return 0;
}

ucs4_t letters_take(struct str *text)
{
    ucs4_t c;
    *text = str_skip(*text, (size_t)u8_mbtouc(&c, (const uint8_t *)text->ptr, text->len));
    return c;
}

ucs4_t letters_first(struct str text)
{
    return text.len ? letters_take(&text) : 0;
}

ucs4_t letters_last(struct str text)
{
    ucs4_t c = 0;
    if (text.len) {
        u8_prev(&c, (const uint8_t *)text.ptr + text.len, (const uint8_t *)text.ptr);
    }
    return c;
}

size_t letters_count(struct str text)
{
    return u8_mbsnlen((const uint8_t *)text.ptr, text.len);
}

bool letters_have_any(struct str text, bool (*is_wanted)(ucs4_t))
{
    while (text.len) {
        if (is_wanted(letters_take(&text))) {
            return true;
        }
    }
    return false;
}

/* Thai and Lao; the punctuation, kana and ideographs of Chinese and Japanese; full-width forms. */
bool letters_need_no_space(ucs4_t c)
{
    return (c >= 0xE00 && c <= 0xEFF) || (c >= 0x2E80 && c <= 0x9FFF) ||
           (c >= 0xFF00 && c <= 0xFF9F);
}

/* Ligatures, the joined forms of Arabic letters, and radicals that fonts share with ideographs. */
static bool is_presentation_form(ucs4_t c)
{
    return (c >= 0xFB00 && c <= 0xFDFF) || (c >= 0xFE70 && c <= 0xFEFC) ||
           (c >= 0x2F00 && c <= 0x2FD5);
}

/* Word processors take their bullets from the private codes of Symbol and Wingdings. */
static bool is_private_bullet(ucs4_t c)
{
    return c == 0xF0B7 || c == 0xF0A7 || c == 0xF0D8 || c == 0xF0FC;
}

static bool is_meaningless(ucs4_t c)
{
    return c == REPLACEMENT ||
           uc_is_general_category_withtable(c, UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Co);
}

static void add_character(struct buf *out, ucs4_t c)
{
    uint8_t *room = (uint8_t *)buf_reserve(out, LONGEST_UTF8);
    buf_commit(out, (size_t)u8_uctomb(room, c, LONGEST_UTF8));
}

static void add_plain_form(struct buf *out, ucs4_t c)
{
    size_t count;
    uint32_t *plain = mem_check(u32_normalize(UNINORM_NFKC, &c, 1, NULL, &count));
    for (size_t i = 0; i < count; i++) {
        add_character(out, plain[i]);
    }
    free(plain);
}

/* If `c` is the accent of the letter that `rest` begins with, takes that and returns the two as
 * one. Otherwise returns `c`. */
static ucs4_t take_accented(ucs4_t c, struct str *rest)
{
    ucs4_t accent = combining_form_of(c);
    ucs4_t letter = accent ? letters_first(*rest) : 0;
    ucs4_t both = letter ? uc_composition(letter == DOTLESS_I ? 'i' : letter, accent) : 0;
    if (both) {
        letters_take(rest);
    }
    return both ? both : c;
}

static void add_gap(struct buf *out, size_t spaces, bool has_tab, enum letters_spacing spacing)
{
    if (spacing == LETTERS_KEEP_SPACES) {
        buf_printf(out, "%*s", (int)spaces, "");
    } else if (has_tab || spaces > (spacing == LETTERS_CLOSE_UP)) {
        buf_add_char(out, has_tab ? '\t' : ' ');
    }
}

size_t letters_add(struct buf *out, struct str drawn, enum letters_spacing spacing)
{
    size_t start = out->len;
    size_t dropped = 0;
    size_t spaces = 0;
    bool has_tab = false;
    while (drawn.len) {
        ucs4_t c = letters_take(&drawn);
        c = is_private_bullet(c) ? BULLET : take_accented(c, &drawn);
        if (uc_is_property_white_space(c)) {
            spaces++;
            has_tab |= c == '\t';
        } else if (is_meaningless(c)) {
            dropped++;
        } else if (c != SOFT_HYPHEN || !str_trim(str_head(drawn, LONGEST_UTF8)).len) {
            if (spaces && out->len > start) {
                add_gap(out, spaces, has_tab, spacing);
            }
            spaces = 0;
            has_tab = false;
            (is_presentation_form(c) ? add_plain_form : add_character)(out, c);
        }
    }
    return dropped;
}

/* Letters in the order of the alphabet are an index or the head of a table. */
bool letters_are_spaced_out(struct str drawn)
{
    size_t count = 0;
    bool is_sorted = true;
    for (ucs4_t last = 0; drawn.len;) {
        ucs4_t c = letters_take(&drawn);
        if (c != ' ' && drawn.len && drawn.ptr[0] != ' ') {
            return false;
        }
        if (uc_is_alpha(c)) {
            is_sorted &= c >= last;
            last = c;
            count++;
        }
    }
    return count >= LEAST_SPACED_LETTERS && !is_sorted;
}

static bool runs_leftwards(ucs4_t c)
{
    return c >= 0x590 && (uc_bidi_class(c) == UC_BIDI_R || uc_bidi_class(c) == UC_BIDI_AL);
}

bool letters_run_leftwards(struct str text)
{
    int64_t lead = 0;
    while (text.len) {
        ucs4_t c = letters_take(&text);
        lead += runs_leftwards(c) ? 1 : uc_is_alpha(c) ? -1 : 0;
    }
    return lead > 0;
}

void letters_add_in_reading_order(struct buf *out, struct str line)
{
    if (!letters_have_any(line, runs_leftwards)) {
        buf_add(out, line);
        return;
    }
    size_t count;
    UErrorCode status = U_ZERO_ERROR;
    uint16_t *drawn = mem_check(u8_to_u16((const uint8_t *)line.ptr, line.len, NULL, &count));
    uint16_t *read = mem_resize(NULL, count + 1, sizeof *read);
    UBiDi *bidi = mem_check(ubidi_open());
    ubidi_setReorderingMode(bidi, UBIDI_REORDER_INVERSE_LIKE_DIRECT);
    ubidi_setPara(bidi, drawn, (int32_t)count, letters_run_leftwards(line), NULL, &status);
    /* Some PDFs name a bracket by its shape, and others by whether it opens. */
    bool is_by_shape = str_find(line, '(') < str_find(line, ')');
    int32_t written = ubidi_writeReordered(bidi, read, (int32_t)count + 1,
                                           is_by_shape ? UBIDI_DO_MIRRORING : 0, &status);
    for (size_t at = 0; U_SUCCESS(status) && at < (size_t)written;) {
        ucs4_t c;
        at += (size_t)u16_mbtouc(&c, read + at, (size_t)written - at);
        add_character(out, c);
    }
    ubidi_close(bidi);
    free(read);
    free(drawn);
}
