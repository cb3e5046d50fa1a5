#include "parser/fields/types/tokens.h"

#include <unicode/uchar.h>
#include <unistr.h>

enum {
    MARGIN = 6
};

static enum token_kind kind_of(UChar32 c)
{
    return u_isdigit(c)                                     ? TOKEN_DIGITS
           : U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_M_MASK) ? TOKEN_WORD
                                                            : TOKEN_MARK;
}

bool tokens_read(struct tokens *tokens, struct str text)
{
    *tokens = (struct tokens){.at = tokens->room + MARGIN};
    struct token *last = tokens->at - 1;
    bool is_spaced = false;
    for (size_t len = 0; text.len; text = str_skip(text, len)) {
        ucs4_t c;
        len = (size_t)u8_mbtouc(&c, (const uint8_t *)text.ptr, text.len);
        enum token_kind kind = kind_of((UChar32)c);
        if (u_isUWhiteSpace((UChar32)c) || u_charType((UChar32)c) == U_FORMAT_CHAR) {
            is_spaced |= u_isUWhiteSpace((UChar32)c) != 0;
            continue;
        }
        if (is_spaced || kind != last->kind || kind == TOKEN_MARK) {
            if (tokens->count++ == TOKENS_MOST) {
                return false;
            }
            *++last = (struct token){
                .kind = kind, .text = {text.ptr, 0}, .first = c, .follows_space = is_spaced};
        }
        size_t digits = strlen(last->digits);
        if (kind == TOKEN_DIGITS && digits == TOKENS_MOST_DIGITS) {
            return false;
        }
        last->digits[digits] =
            (char)(kind == TOKEN_DIGITS ? '0' + u_charDigitValue((UChar32)c) : 0);
        last->text.len = (size_t)(text.ptr - last->text.ptr) + len;
        is_spaced = false;
    }
    return true;
}

bool token_is_mark(const struct token *token, const char *marks)
{
    return token->kind == TOKEN_MARK && token->first &&
           u8_strchr((const uint8_t *)marks, token->first);
}
