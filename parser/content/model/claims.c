#include "parser/content/model/claims.h"

#include "common/core/base/mem.h"
#include "parser/dom/json_ld.h"

static void add_words(uint64_t *set, struct str text)
{
    for (int i = 0; i < 8 && text.len; i++) {
        struct words words = {0};
        struct str piece = str_head(text, 64 + str_find(str_skip(text, 64), ' '));
        words_add_text(&words, piece);
        for (size_t w = 0; w < words.count; w++) {
            set[words.digests[w] / 64 % CLAIMS_SET_SIZE] |= UINT64_C(1) << words.digests[w] % 64;
        }
        text = str_skip(text, piece.len);
    }
}

int claims_count(const uint64_t *set, const struct words *words)
{
    int count = 0;
    for (size_t w = 0; w < words->count; w++) {
        count += (int)(set[words->digests[w] / 64 % CLAIMS_SET_SIZE] >> words->digests[w] % 64 & 1);
    }
    return count;
}

/* Each is the end of a type's name, and `end` is what follows that in the text. */
static unsigned kinds_in(const char *text, const char *end)
{
    static const struct {
        const char *type;
        enum claim_kind kind;
    } TYPES[] = {
        {"Article", CLAIM_ARTICLE},
        {"BlogPosting", CLAIM_ARTICLE},
        {"NewsArticle", CLAIM_NEWS},
        {"Product", CLAIM_PRODUCT},
        {"DiscussionForumPosting", CLAIM_THREAD},
        {"QAPage", CLAIM_THREAD},
        {"ItemList", CLAIM_LIST},
        {"CollectionPage", CLAIM_LIST},
    };
    unsigned kinds = 0;
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        const char *at = strstr(text, TYPES[i].type);
        while (at && at[strlen(TYPES[i].type)] != end[0]) {
            at = strstr(at + 1, TYPES[i].type);
        }
        kinds |= (unsigned)(at != NULL) << TYPES[i].kind;
    }
    return kinds;
}

static void read_address(struct claims *claims, struct str url)
{
    static const struct {
        const char *start;
        enum claim_kind kind;
    } FOLDERS[] = {
        {"blog", CLAIM_ARTICLE},    {"article", CLAIM_ARTICLE}, {"product", CLAIM_PRODUCT},
        {"collection", CLAIM_SHOP}, {"categor", CLAIM_SHOP},    {"shop", CLAIM_SHOP},
        {"thread", CLAIM_THREAD},   {"topic", CLAIM_THREAD},    {"question", CLAIM_THREAD},
    };
    claims->depth = -2;
    for (url = str_cut(&url, '?'); url.len; claims->depth++) {
        struct str segment = str_cut(&url, '/');
        struct words words = {0};
        words_add_text(&words, segment);
        claims->slug_words = (int)words.count;
        for (size_t i = 0; claims->depth > 0 && url.len && i < COUNT_OF(FOLDERS); i++) {
            claims->kinds |= (unsigned)str_starts_nocase(segment, FOLDERS[i].start)
                             << FOLDERS[i].kind;
        }
    }
}

static void read_json_ld(struct claims *claims, const char *json)
{
    const char *product = strstr(json, "\"Product\"");
    const char *description = product ? strstr(product, "\"description\"") : NULL;
    claims->kinds |= kinds_in(json, "\"");
    if (description) {
        struct str rest = str_skip(str_of(description), strlen("\"description\""));
        str_cut(&rest, '"');
        add_words(claims->description, str_cut(&rest, '"'));
    }
}

static void read_meta(struct claims *claims, const xmlNode *meta)
{
    struct str content = attribute_get(meta, "content");
    struct str name = attribute_get(meta, node_attribute(meta, "property") ? "property" : "name");
    if (str_ends(name, "description")) {
        add_words(claims->description, content);
    } else if (str_is(name, "og:type")) {
        claims->kinds |= (unsigned)str_starts(content, "article") << CLAIM_ARTICLE |
                         (unsigned)str_starts(content, "product") << CLAIM_PRODUCT;
    }
}

struct claims claims_read(xmlDocPtr doc)
{
    struct claims claims = {0};
    bool has_title = false;
    for (const xmlNode *node = xmlDocGetRootElement(doc); node;
         node = node_next(node, (const xmlNode *)doc)) {
        if (node->type != XML_ELEMENT_NODE) {
            continue;
        }
        const char *type = node_attribute(node, "itemtype");
        if (type) {
            claims.kinds |= kinds_in(type, "");
        } else if (node_is(node, "meta")) {
            read_meta(&claims, node);
        } else if (node_is(node, "script") && json_ld_of_script(node).len) {
            read_json_ld(&claims, json_ld_of_script(node).ptr);
        } else if (node_is(node, "link") && str_is(attribute_get(node, "rel"), "canonical")) {
            read_address(&claims, attribute_get(node, "href"));
        } else if (!has_title && node_is(node, "title") && node->children) {
            add_words(claims.title, str_of((const char *)node->children->content));
            has_title = true;
        }
    }
    return claims;
}
