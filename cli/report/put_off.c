#include "cli/report/put_off.h"

#include <inttypes.h>

#include "cli/report/learned.h"
#include "cli/report/summary.h"
#include "common/core/base/mem.h"
#include "common/store/frontier.h"

static const struct put_off_reason REASONS[] = {
    {"depth", "it is deeper than max-depth", "raise --max-depth"},
    {"download", "its name shows it to be a download, and assets is off", "add --assets on"},
    {"exclude", "it matches an exclude pattern", "narrow --exclude, or give --exclude ''"},
    {"include", "it matches no include pattern", "widen --include, or give --include ''"},
    {"logout", "its name shows that it would end the crawl's login", "give it as a seed"},
    {"max_host_pages", "its host has reached max-host-pages", "raise --max-host-pages"},
    {"max_pages", "the crawl, or its host's share, has reached max-pages", "raise --max-pages"},
    {"nofollow", "it or its page is marked nofollow", "add --nofollow ignore"},
    {"query_variants", "its path has had max-query-variants different queries",
     "raise --max-query-variants"},
    {"repeats", "a segment of its path comes more often than max-segment-repeats",
     "raise --max-segment-repeats"},
    {"scope", "it is out of scope", "widen --scope"},
    {"series", "it is in a series, such as a calendar's, longer than max-series",
     "raise --max-series"},
    {"trap", "links like it have yielded nothing new", "add --learn-traps off"},
    {"url_length", "it is longer than max-url-length", "raise --max-url-length"},
};

const struct put_off_reason *put_off_find(struct str word)
{
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        if (str_is(word, REASONS[i].word)) {
            return &REASONS[i];
        }
    }
    return NULL;
}

static bool is_remembered(const char *word)
{
    return strcmp(word, "scope") != 0 && strcmp(word, "download") != 0 &&
           strcmp(word, "logout") != 0;
}

bool put_off_is_among(const json_t *skipped)
{
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        if (is_remembered(REASONS[i].word) && json_object_get(skipped, REASONS[i].word)) {
            return true;
        }
    }
    return false;
}

struct counts {
    int64_t by_reason[COUNT_OF(REASONS)];
    json_t *learned;
};

static void on_count(void *context, struct str word, int64_t count)
{
    struct counts *counts = context;
    const struct put_off_reason *reason = put_off_find(word);
    if (reason) {
        counts->by_reason[reason - REASONS] = count;
    } else if (str_starts(word, FOUND_LINK_TRAP)) {
        learned_count(counts->learned, word, count);
    }
}

json_t *put_off_read(struct store *store, struct error *err)
{
    struct counts found = {.learned = json_object()};
    if (!store_count_put_off(store, NULL, on_count, &found, err)) {
        json_decref(found.learned);
        return NULL;
    }
    json_t *reasons = json_array();
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        if (found.by_reason[i]) {
            json_array_append_new(reasons,
                                  json_pack("{ss sI ss ss}", "reason", REASONS[i].word, "links",
                                            (json_int_t)found.by_reason[i], "because",
                                            REASONS[i].because, "cure", REASONS[i].cure));
        }
    }
    return json_pack("{so so}", "reasons", reasons, "learned", found.learned);
}

void put_off_summarize(struct buf *out, struct buf *learned, struct store *store, const char *key,
                       json_t *skipped)
{
    struct counts found = {.learned = json_object()};
    const int64_t *counts = found.by_reason;
    const char *label = "put off";
    struct error err;
    bool ok = store_count_put_off(store, key, on_count, &found, &err);
    learned_summarize(learned, found.learned);
    json_decref(found.learned);
    if (!ok) {
        summary_add_row(out, label, "not known: %s", err.text);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        const char *word = REASONS[i].word;
        if (counts[i]) {
            summary_add_row(out, label, "%" PRId64 " link%s because %s; to go on, %s", counts[i],
                            counts[i] == 1 ? "," : "s, each", REASONS[i].because, REASONS[i].cure);
            label = "";
        } else if (is_remembered(word)) {
            json_object_del(skipped, word);
        }
    }
}
