/* Scores the main text against scrapinghub/article-extraction-benchmark, by its authors' method. */
#include "tests/unit/support/unit.h"

#include <jansson.h>
#include <libdeflate.h>
#include <unictype.h>
#include <unistr.h>
#include <xxhash.h>

#include "common/core/base/mem.h"
#include "parser/content/content.h"
#include "parser/dom/dom.h"

enum {
    RUN_WORDS = 4,
    LARGEST_FILE_BYTES = 4 * 1024 * 1024,
};

/* The hashes of a text's four-word runs, sorted. */
struct runs {
    uint64_t *hashes;
    size_t count;
};

struct score {
    double precision;
    double recall;
    int pages;
};

static void read_gzip(const char *name, struct buf *out)
{
    struct buf packed = {0};
    conformance_read(name, &packed);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    size_t len = 0;
    assert_int_equal(libdeflate_gzip_decompress(decompressor, packed.ptr, packed.len,
                                                buf_reserve(out, LARGEST_FILE_BYTES),
                                                LARGEST_FILE_BYTES, &len),
                     LIBDEFLATE_SUCCESS);
    buf_commit(out, len);
    libdeflate_free_decompressor(decompressor);
    buf_clear(&packed);
}

static int compare_hashes(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Words are Python's \w+. */
static struct runs find_runs(const char *text)
{
    struct runs runs = {mem_resize(NULL, strlen(text) + 1, sizeof(uint64_t)), 0};
    uint64_t window[RUN_WORDS] = {0};
    size_t words = 0;
    ucs4_t c = ' ';
    for (const uint8_t *at = (const uint8_t *)text, *word = at, *next; at; at = next) {
        next = u8_next(&c, at);
        if (c == '_' ||
            uc_is_general_category_withtable(c, UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_N)) {
            continue;
        }
        if (at > word) {
            memmove(window, window + 1, sizeof window - sizeof window[0]);
            window[RUN_WORDS - 1] = XXH3_64bits(word, (size_t)(at - word));
            runs.hashes[runs.count] = XXH3_64bits(window, sizeof window);
            runs.count += ++words >= RUN_WORDS;
        }
        word = next;
    }
    qsort(runs.hashes, runs.count, sizeof runs.hashes[0], compare_hashes);
    return runs;
}

static struct score score_text(const char *text, const char *truth)
{
    struct runs found = find_runs(text);
    struct runs wanted = find_runs(truth);
    double shared = 0;
    for (size_t i = 0, j = 0; i < found.count && j < wanted.count;) {
        int order = compare_hashes(&found.hashes[i], &wanted.hashes[j]);
        shared += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    free(found.hashes);
    free(wanted.hashes);
    return (struct score){found.count ? shared / (double)found.count : 0,
                          wanted.count ? shared / (double)wanted.count : 0, 1};
}

static struct score score_page(const char *id, const json_t *truth)
{
    char name[100];
    snprintf(name, sizeof name, "articles/html/%s.html.gz", id);
    struct buf html = {0};
    struct buf text = {0};
    struct url base = {0};
    read_gzip(name, &html);
    assert_true(url_parse(&base, STR("http://a.test/"), NULL));
    xmlDocPtr doc = dom_parse(buf_str(&html));
    content_write(doc, &(struct content_options){.base = &base}, &text, NULL);
    struct score score =
        score_text(buf_text(&text), json_string_value(json_object_get(truth, "articleBody")));
    dom_free(doc);
    url_clear(&base);
    buf_clear(&text);
    buf_clear(&html);
    return score;
}

static struct score add_scores(struct score a, struct score b)
{
    return (struct score){a.precision + b.precision, a.recall + b.recall, a.pages + b.pages};
}

static double report_f1(const char *name, struct score sum)
{
    double precision = sum.precision / sum.pages;
    double recall = sum.recall / sum.pages;
    double f1 = 2 * precision * recall / (precision + recall);
    print_message("%s: %d pages, precision %.3f, recall %.3f, F1 %.3f\n", name, sum.pages,
                  precision, recall, f1);
    return f1;
}

TEST(the_score_counts_shared_runs_of_four_words)
{
    struct score score = score_text("a b, c é e", "a b c é x y z");
    assert_float_equal(score.precision, 0.5, 1e-6);
    assert_float_equal(score.recall, 0.25, 1e-6);
}

/* The model was trained on these pages, so this guards against a fault, such as features that no
 * longer match the weights. train_content.py measures the accuracy. */
TEST(main_text_scores_an_f1_of_at_least_97_percent)
{
    struct buf file = {0};
    read_gzip("articles/ground-truth.json.gz", &file);
    json_t *truths = json_loadb(file.ptr, file.len, 0, NULL);
    struct score sum = {0};
    for (void *at = json_object_iter(truths); at; at = json_object_iter_next(truths, at)) {
        sum = add_scores(sum, score_page(json_object_iter_key(at), json_object_iter_value(at)));
    }
    json_decref(truths);
    buf_clear(&file);
    assert_true(report_f1("articles", sum) >= 0.97);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_score_counts_shared_runs_of_four_words),
        cmocka_unit_test(main_text_scores_an_f1_of_at_least_97_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
