#include "parser/content/model/words.h"

#include "parser/content/label.h"

#define FIRST_DIGEST 0x811C9DC5U

static uint32_t add_byte(uint32_t digest, char c)
{
    return (digest ^ (uint8_t)ascii_lower(c)) * 0x01000193;
}

static void add(struct words *words, uint32_t digest)
{
    words->digests[words->count++] = digest ^ digest >> 15;
}

static void add_names(struct words *words, struct str names)
{
    while (names.len && words->count < WORDS_MOST) {
        struct str word = label_cut_word(&names);
        uint32_t digest = FIRST_DIGEST;
        for (size_t i = 0; i < word.len; i++) {
            digest = add_byte(digest, word.ptr[i]);
        }
        if (word.len > 1) {
            add(words, digest);
        }
    }
}

void words_of_names(struct words *words, const struct part *element)
{
    static const char *const NAMING[] = {"id", "role", "itemprop", "data-testid", "aria-label"};
    words->count = 0;
    if (!element->element->name[0]) {
        add_names(words, str_of((const char *)element->node->name));
    }
    for (const xmlAttr *each = element->node->properties; each; each = each->next) {
        for (size_t i = 0; i < sizeof NAMING / sizeof *NAMING && each->children; i++) {
            if (each->name[0] == (xmlChar)NAMING[i][0] &&
                strcmp((const char *)each->name, NAMING[i]) == 0) {
                add_names(words, str_of((const char *)each->children->content));
            }
        }
    }
    add_names(words, element->classes);
}

static bool is_letter(char c)
{
    return ascii_is_alpha(c) || (uint8_t)c >= 0x80 || c == '$';
}

void words_add_text(struct words *words, struct str text)
{
    for (size_t at = 0; at < text.len && words->count < WORDS_MOST;) {
        uint32_t digest = FIRST_DIGEST;
        size_t start = at;
        while (at < text.len && is_letter(text.ptr[at])) {
            digest = add_byte(digest, text.ptr[at++]);
        }
        for (bool is_number = at == start;
             is_number && at < text.len && ascii_is_digit(text.ptr[at]);) {
            at++;
        }
        if (at > start) {
            add(words, digest);
        } else {
            at++;
        }
    }
}
