/* Splits a short text into runs of digits, words and single marks, for the readers of types. */
#pragma once

#include "common/core/base/str.h"

enum {
    TOKENS_MOST = 96,
    TOKENS_MOST_DIGITS = 40
};

enum token_kind {
    TOKEN_END,
    TOKEN_DIGITS,
    TOKEN_WORD,
    TOKEN_MARK
};

struct token {
    enum token_kind kind;
    struct str text;
    uint32_t first;                      /* character */
    bool follows_space;                  /* of any kind, such as a no-break space */
    char digits[TOKENS_MOST_DIGITS + 1]; /* in ASCII, whatever their script */
};

/* A few TOKEN_END stand before `at[0]` and after the last, so a reader may look around freely. */
struct tokens {
    struct token *at;
    size_t count;
    struct token room[TOKENS_MOST + 12];
};

/* False if `text`, which the tokens borrow, has too many, or too long a number. */
bool tokens_read(struct tokens *tokens, struct str text);

/* Whether it is one of the characters in `marks`, which are UTF-8. */
bool token_is_mark(const struct token *token, const char *marks);
