#include "parser/html/relation.h"

#include "common/core/base/mem.h"
#include "common/core/http/html_tag.h"

#define WORD(literal, relation)                                                                    \
    {                                                                                              \
        {literal, sizeof(literal) - 1}, relation                                                   \
    }

static const struct {
    struct str word;
    enum relation relation;
} WORDS[] = {
    WORD("stylesheet", RELATION_ASSET),       WORD("preload", RELATION_ASSET),
    WORD("modulepreload", RELATION_ASSET),    WORD("icon", RELATION_ASSET),
    WORD("apple-touch-icon", RELATION_ASSET), WORD("apple-touch-icon-precomposed", RELATION_ASSET),
    WORD("mask-icon", RELATION_ASSET),        WORD("manifest", RELATION_ASSET),
    WORD("alternate", RELATION_ALTERNATE),    WORD("next", RELATION_SEQUENCE),
    WORD("prev", RELATION_SEQUENCE),          WORD("previous", RELATION_SEQUENCE),
    WORD("nofollow", RELATION_NOFOLLOW),      WORD("canonical", RELATION_CANONICAL),
};

static unsigned relation_of(struct str word)
{
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (html_tag_name_is(word, WORDS[i].word)) {
            return WORDS[i].relation;
        }
    }
    return 0;
}

unsigned relation_read(struct str rel)
{
    unsigned relations = 0;
    while (rel.len) {
        size_t len = 0;
        while (len < rel.len && !ascii_is_space(rel.ptr[len]) && rel.ptr[len] != ',') {
            len++;
        }
        relations |= relation_of(str_head(rel, len));
        rel = str_skip(rel, len + 1);
    }
    return relations;
}

bool relation_is_page(unsigned relations, struct str hreflang, struct str type)
{
    /* Feeds, too, are alternates that may name a language. */
    bool is_translation = relations & RELATION_ALTERNATE && hreflang.len &&
                          (!type.len || str_contains_nocase(type, "html"));
    return !(relations & RELATION_ASSET) && (relations & RELATION_SEQUENCE || is_translation);
}
