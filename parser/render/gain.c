#include "parser/render/gain.h"

#include <xxhash.h>

#include "common/core/base/mem.h"
#include "common/core/policy/scope.h"
#include "parser/duplicates/digests.h"
#include "parser/duplicates/steady_text.h"
#include "parser/html/entity.h"

/* Scripts add a few words to most pages, such as the label of a button that copies code. */
enum {
    LEAST_NEW_BYTES = 150,
    LEAST_NEW_SHARE = 20
};

static int by_value(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void add(struct gain *gain, struct str part)
{
    gain->digests = mem_grow(gain->digests, &gain->capacity, gain->count, sizeof *gain->digests);
    gain->digests[gain->count++] = XXH3_64bits(part.ptr, part.len);
}

static bool has(const struct gain *gain, struct str part)
{
    uint64_t digest = XXH3_64bits(part.ptr, part.len);
    return gain->count && bsearch(&digest, gain->digests, gain->count, sizeof digest, by_value);
}

static bool is_in_word(char c)
{
    return ascii_is_alpha(c) || ascii_is_digit(c) || (unsigned char)c >= 0x80;
}

/* Empty at the end. */
static struct str cut_word(struct str *rest)
{
    size_t len = 0;
    while (rest->len && !is_in_word(rest->ptr[0])) {
        *rest = str_skip(*rest, 1);
    }
    while (len < rest->len && is_in_word(rest->ptr[len])) {
        len++;
    }
    struct str word = str_head(*rest, len);
    *rest = str_skip(*rest, len);
    return word;
}

/* The page's lines, less its menus, clocks and tokens. */
static struct str read_text(struct page *page, const struct stage_job *stage_job)
{
    visible_text_read(&page->visible, page->scanner.html);
    buf_truncate(&page->text, 0);
    steady_text_add(&page->text, buf_str(&page->visible.text), url_path(&stage_job->job.url));
    return entity_decode(buf_str(&page->text), ENTITY_IN_TEXT, &page->scratch);
}

static uint64_t digest_values(const struct record *record)
{
    static const enum record_key KEYS[] = {RECORD_TITLE, RECORD_FIELDS, RECORD_ITEMS,
                                           RECORD_LOCATION};
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        struct str value = record_get(record, KEYS[i]);
        sum = XXH3_64bits_withSeed(value.ptr, value.len, sum);
    }
    return sum;
}

void gain_note_sent(struct gain *gain, struct page *page, const struct stage_job *stage_job)
{
    struct str text = read_text(page, stage_job);
    gain->count = 0;
    gain->values = digest_values(&stage_job->record);
    for (struct str word; (word = cut_word(&text)).len;) {
        add(gain, word);
    }
    add(gain, url_href(&stage_job->job.url));
    for (size_t i = 0; i < page->links.count; i++) {
        add(gain, url_href(&page->links.items[i].url));
    }
    qsort(gain->digests, gain->count, sizeof *gain->digests, by_value);
}

static bool has_new_text(const struct gain *gain, struct str text)
{
    size_t new_bytes = 0;
    for (struct str rest = text; rest.len;) {
        struct str line = str_cut(&rest, '\n');
        size_t before = new_bytes;
        for (struct str words = line, word; (word = cut_word(&words)).len;) {
            new_bytes += has(gain, word) ? 0 : word.len;
        }
        if (new_bytes > before && digests_is_price(line)) {
            return true;
        }
    }
    return new_bytes >= LEAST_NEW_BYTES || new_bytes * LEAST_NEW_SHARE > text.len;
}

bool gain_is_found(const struct gain *gain, struct page *page, const struct stage_job *stage_job)
{
    const int64_t with_text =
        RECORD_BIT(RECORD_TEXT) | RECORD_BIT(RECORD_MARKDOWN) | RECORD_BIT(RECORD_BODY);
    for (size_t i = 0; i < page->links.count; i++) {
        const struct link *link = &page->links.items[i];
        if (!(link->traits & LINK_IS_ASSET) && scope_same_host(&link->url, &stage_job->job.url) &&
            !has(gain, url_href(&link->url))) {
            return true;
        }
    }
    bool keeps_only_values =
        page->is_extracted && page->extracted.tried.len && !(stage_job->record.kept & with_text);
    return digest_values(&stage_job->record) != gain->values ||
           (!keeps_only_values && has_new_text(gain, read_text(page, stage_job)));
}

void gain_clear(struct gain *gain)
{
    free(gain->digests);
    *gain = (struct gain){0};
}
