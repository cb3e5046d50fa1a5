#include "common/export/link_report.h"

#include <inttypes.h>
#include <jansson.h>

#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/job/job.h"

enum health {
    HEALTHY,
    BROKEN,
    UNVERIFIED
};

struct walk {
    FILE *out;
    struct store *store;
    struct error *err;
    enum health listed; /* in this pass */
    int64_t count;
    bool ok;
    struct record hop;
    json_t *spellings;  /* each stored URL by its fingerprint; NULL until it is needed */
    struct buf heading; /* printed before the first page that has the link */
};

static enum health health_of(const struct record *end)
{
    int64_t status = record_get_int(end, RECORD_STATUS);
    struct str outcome = record_get(end, RECORD_OUTCOME);
    if (status == 401 || status == 403 || status == 429 || str_is(outcome, "refused")) {
        return UNVERIFIED;
    }
    return status >= 400 || str_is(outcome, "failed") ? BROKEN : HEALTHY;
}

static bool leads_on(const struct record *record)
{
    return job_status_redirects(record_get_int(record, RECORD_STATUS)) &&
           record_get(record, RECORD_LOCATION).ptr && !record_get(record, RECORD_ERROR).ptr;
}

static void describe(const struct record *start, const struct record *end, const char *problem,
                     struct buf *out)
{
    struct str error = record_get(end, RECORD_ERROR);
    bool has_word = error.ptr && !str_is(error, "http_status");
    buf_add(out, problem ? str_of(problem) : has_word ? error : record_get(end, RECORD_STATUS));
    buf_add_char(out, ' ');
    text_add_printable(out, record_get(start, RECORD_URL));
    if (end != start) {
        buf_add_text(out, " -> ");
        text_add_printable(out, record_get(end, RECORD_URL));
    }
}

/* For free(). */
static char *identity_of(struct str href)
{
    struct url url = {0};
    uint64_t fingerprint = url_parse_stored(&url, href) ? url_fingerprint(&url) : 0;
    url_clear(&url);
    return mem_printf("%" PRIx64, fingerprint);
}

static bool note_spelling(void *context, const struct record *record, int64_t cursor)
{
    struct str href = record_get(record, RECORD_URL);
    char *identity = identity_of(href);
    (void)cursor;
    json_object_set_new(context, identity, json_stringn(href.ptr, href.len));
    free(identity);
    return true;
}

/* A redirect's target may have been fetched already under another spelling, as /~a for /%7Ea. */
static bool find_target(struct walk *walk, struct str target, bool *found)
{
    bool ok = store_find(walk->store, target, &walk->hop, found, walk->err);
    if (!ok || *found) {
        return ok;
    }
    if (!walk->spellings) {
        walk->spellings = json_object();
        ok = store_read(walk->store, &(struct store_filter){0}, note_spelling, walk->spellings,
                        walk->err);
    }
    char *identity = identity_of(target);
    const char *stored = json_string_value(json_object_get(walk->spellings, identity));
    free(identity);
    return ok && (!stored || store_find(walk->store, str_of(stored), &walk->hop, found, walk->err));
}

/* Follows the redirects from `start`, and words the heading if the end is not healthy. */
static enum health examine(struct walk *walk, const struct record *start)
{
    const struct record *end = start;
    bool found = true;
    for (int hops = 0; walk->ok && found && leads_on(end) && hops <= JOB_MAX_HOPS; hops++) {
        char *target = str_dup(record_get(end, RECORD_LOCATION));
        walk->ok = find_target(walk, str_of(target), &found);
        end = found ? &walk->hop : start;
        free(target);
    }
    const char *problem = !found ? "not_followed" : leads_on(end) ? "too_many_redirects" : NULL;
    enum health health = !found ? UNVERIFIED : problem ? BROKEN : health_of(end);
    buf_truncate(&walk->heading, 0);
    if (health == walk->listed) {
        buf_add_text(&walk->heading, health == BROKEN ? "broken " : "unverified ");
        describe(start, end, problem, &walk->heading);
    }
    return health;
}

static void print_heading(struct walk *walk)
{
    if (walk->heading.len) {
        fprintf(walk->out, "%s\n", buf_text(&walk->heading));
        buf_truncate(&walk->heading, 0);
        walk->count++;
    }
}

static bool on_referrer(void *context, struct str page)
{
    struct walk *walk = context;
    print_heading(walk);
    fprintf(walk->out, "    linked from %.*s\n", STR_ARG(page)); /* a canonical URL is printable */
    return true;
}

static bool on_record(void *context, const struct record *record, int64_t cursor)
{
    struct walk *walk = context;
    (void)cursor;
    if (examine(walk, record) == walk->listed && walk->ok) {
        walk->ok = store_referrers(walk->store, record_get(record, RECORD_URL), on_referrer, walk,
                                   walk->err);
        /* What no page links to is a later hop of a link, or a seed. */
        if (!record_get(record, RECORD_PARENT).ptr && !leads_on(record)) {
            print_heading(walk);
        }
    }
    return walk->ok;
}

static bool list(struct walk *walk, enum health health, int64_t *count)
{
    walk->listed = health;
    walk->count = 0;
    bool ok = store_read(walk->store, &(struct store_filter){0}, on_record, walk, walk->err);
    *count = walk->count;
    return ok && walk->ok;
}

bool link_report_print(FILE *out, struct store *store, struct link_report *report,
                       struct error *err)
{
    struct walk walk = {.out = out, .store = store, .err = err, .ok = true};
    bool ok = list(&walk, BROKEN, &report->broken) && list(&walk, UNVERIFIED, &report->unverified);
    record_clear(&walk.hop);
    json_decref(walk.spellings);
    buf_clear(&walk.heading);
    return ok;
}
