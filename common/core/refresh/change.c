#include "common/core/refresh/change.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/core/job/identity.h"
#include "common/core/refresh/difference.h"
#include "common/core/refresh/item.h"
#include "common/core/refresh/markdown_links.h"
#include "common/core/refresh/refresh_state.h"

enum {
    RETIRED_DIGEST = 2 /* those of content are odd */
};

static void copy_key(struct record *record, const struct record *from, enum record_key key)
{
    record_set(record, key, record_get(from, key));
}

static void swap_text(char **a, char **b)
{
    char *held = *a;
    *a = *b;
    *b = held;
}

static void carry_over(struct record *record, struct refresh_state *refresh_state,
                       const struct record *stored, struct refresh_state *earlier)
{
    static const enum record_key CONTENT[] = {
        RECORD_STATUS,      RECORD_TITLE,       RECORD_CONTENT_TYPE, RECORD_BYTES,
        RECORD_TRUNCATED,   RECORD_LOCATION,    RECORD_LINKS,        RECORD_HEADERS,
        RECORD_BODY,        RECORD_BODY_BASE64, RECORD_METADATA,     RECORD_TEXT,
        RECORD_MARKDOWN,    RECORD_FIELDS,      RECORD_ITEMS,        RECORD_LASTMODS,
        RECORD_BODY_DIGEST, RECORD_TEXT_DIGEST, RECORD_RENDERED,     RECORD_UNINDEXED,
        RECORD_LINK_NOTES,
    };
    for (size_t i = 0; i < COUNT_OF(CONTENT); i++) {
        copy_key(record, stored, CONTENT[i]);
    }
    /* A PDF is saved even if it cannot be read. */
    if (!record_get(record, RECORD_FILE).ptr) {
        copy_key(record, stored, RECORD_FILE);
        copy_key(record, stored, RECORD_SHA256);
    }
    /* A good answer has a detail if it is a PDF that yields no text. */
    if (!record_get(record, RECORD_ERROR).ptr && !record_get(stored, RECORD_ERROR).ptr) {
        copy_key(record, stored, RECORD_ERROR_DETAIL);
    }
    /* A 304 need not repeat the validators. */
    if (!refresh_state->etag) {
        swap_text(&refresh_state->etag, &earlier->etag);
    }
    if (!refresh_state->modified) {
        swap_text(&refresh_state->modified, &earlier->modified);
    }
    refresh_state->flags |= earlier->flags & (JOB_SITEMAP | JOB_HAD_FIELDS);
    refresh_state->settings_digest = earlier->settings_digest;
    refresh_state->content_digest = earlier->content_digest;
    refresh_state->body_digest = earlier->body_digest;
    refresh_state->is_whole = earlier->is_whole;
    if (earlier->item_keys || !refresh_state->item_keys || record_get(stored, RECORD_ITEMS).ptr) {
        refresh_state_take_values(refresh_state, earlier);
    }
    if (record_get(record, RECORD_ERROR).ptr) {
        refresh_state->good_ms = earlier->good_ms;
    }
    if (record_get(record, RECORD_ERROR).ptr && !record_get(stored, RECORD_ERROR).ptr) {
        units_parse_time(record_get(stored, RECORD_FETCHED_AT), &refresh_state->good_ms,
                         &(struct error){""});
    }
}

static bool is_cut(const struct record *record)
{
    return str_is(record_get(record, RECORD_TRUNCATED), "true");
}

/* A part of a page must not replace the whole of it, as long as both were read in the same way. */
static bool keeps_whole(const struct record *record, const struct refresh_state *refresh_state,
                        const struct record *stored, const struct refresh_state *earlier)
{
    return is_cut(record) && (!is_cut(stored) || earlier->is_whole) &&
           record_get_int(record, RECORD_STATUS) == record_get_int(stored, RECORD_STATUS) &&
           refresh_state->settings_digest == earlier->settings_digest;
}

static bool differs_only_in_links(const struct record *record, const struct record *stored,
                                  struct str keys, struct str strip_params)
{
    struct buf scratch[2] = {0};
    bool is_so = record_get(record, RECORD_MARKDOWN).ptr &&
                 str_equal(record_get(record, RECORD_FIELDS), record_get(stored, RECORD_FIELDS)) &&
                 str_equal(record_get(record, RECORD_TEXT), record_get(stored, RECORD_TEXT)) &&
                 str_equal(item_unkeyed(record, keys, &scratch[0]),
                           item_unkeyed(stored, keys, &scratch[1])) &&
                 markdown_links_agree(record_get(record, RECORD_MARKDOWN),
                                      record_get(stored, RECORD_MARKDOWN), strip_params);
    buf_clear(&scratch[0]);
    buf_clear(&scratch[1]);
    return is_so;
}

/* Digests made under different settings cannot be compared. This compares the values that both
 * records have, or else their bodies. */
static bool agree_in_common(const struct record *a, const struct refresh_state *refresh_a,
                            const struct record *b, const struct refresh_state *refresh_b)
{
    static const enum record_key TEXTS[] = {RECORD_TEXT, RECORD_MARKDOWN};
    bool any = false;
    bool agree = true;
    for (struct str rest = record_get(a, RECORD_FIELDS), name, value;
         json_text_member(&rest, &name, &value);) {
        struct str other = difference_member(record_get(b, RECORD_FIELDS), name);
        any |= other.ptr != NULL;
        agree &= !other.ptr || str_equal(value, other);
    }
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        bool both = record_get(a, TEXTS[i]).ptr && record_get(b, TEXTS[i]).ptr;
        any |= both;
        agree &= !both || str_equal(record_get(a, TEXTS[i]), record_get(b, TEXTS[i]));
    }
    return (any && agree) ||
           (record_get(a, RECORD_SHA256).ptr &&
            str_equal(record_get(a, RECORD_SHA256), record_get(b, RECORD_SHA256))) ||
           (refresh_a->body_digest ? refresh_a->body_digest : refresh_a->content_digest) ==
               (refresh_b->body_digest ? refresh_b->body_digest : refresh_b->content_digest);
}

/* The fields as an object, with any items that have no key under the name "items". */
static void write_values(const struct record *record, const struct refresh_state *state,
                         struct buf *out)
{
    struct str fields = record_get(record, RECORD_FIELDS);
    struct buf scratch = {0};
    buf_add(out, fields.ptr ? str_head(fields, fields.len - 1) : STR("{"));
    if (!difference_member(fields, STR("items")).ptr) {
        json_text_put(out, "items", item_unkeyed(record, str_of(state->item_keys), &scratch));
    }
    buf_add_char(out, '}');
    buf_clear(&scratch);
}

static void note_differences(struct record *record, const struct refresh_state *state,
                             struct str before)
{
    struct buf now = {0};
    struct buf list = {0};
    write_values(record, state, &now);
    buf_add_char(&list, '[');
    difference_add_all(&list, before, buf_str(&now), DIFFERENCE_OF_ALL);
    buf_add_text(&list, list.len > 1 ? "]" : "[null,null,null]]");
    record_set(record, RECORD_DIFFERENCES, buf_str(&list));
    buf_clear(&now);
    buf_clear(&list);
}

static void copy_own(struct record *record, enum record_key to, enum record_key from)
{
    char *value = str_dup(record_get(record, from));
    record_set_text(record, to, value);
    free(value);
}

/* `before` is the values of the round before; absent if that had no content. */
static void conclude(struct record *record, const struct refresh_state *state, bool differs,
                     struct str before)
{
    int64_t status = record_get_int(record, RECORD_STATUS);
    /* Of a page that only lists items, the history has the items. */
    bool only_lists = differs && (status / 100 == 2 || before.len <= strlen("{}")) &&
                      item_is_all_of(record, str_of(state->item_keys));
    record_set_text(record, RECORD_CHANGE,
                    status == 404 || status == 410 ? "gone"
                    : !before.ptr                  ? "new"
                    : differs                      ? "changed"
                    : is_cut(record)               ? NULL /* it may differ past the cut */
                                                   : "unchanged");
    record_set(record, RECORD_PREVIOUS, differs ? before : STR_NONE);
    record_set(record, RECORD_DIFFERENCES, STR_NONE);
    if (differs && !only_lists && record_get_int(record, RECORD_ROUND) > 1) {
        note_differences(record, state, before);
    }
}

/* Finds what the round before left: sets the `earlier_` members of `refresh_state`, and appends
 * that round's values to `before`. */
static void recall(struct refresh_state *refresh_state, const struct record *record,
                   const struct record *stored, struct refresh_state *earlier, struct buf *before)
{
    bool is_same_round =
        record_get_int(stored, RECORD_ROUND) == record_get_int(record, RECORD_ROUND);
    bool differed = is_same_round && earlier->content_digest != earlier->earlier_digest;
    refresh_state->earlier_digest =
        is_same_round ? earlier->earlier_digest : earlier->content_digest;
    if (differed) {
        swap_text(&refresh_state->earlier_changed_at, &earlier->earlier_changed_at);
        buf_add(before, record_get(stored, RECORD_PREVIOUS));
        return;
    }
    if (!is_same_round && earlier->visited_digest) {
        refresh_state->earlier_digest = earlier->visited_digest;
        swap_text(&refresh_state->earlier_changed_at, &earlier->visited_changed_at);
        buf_add_text(before, earlier->visited_values);
        return;
    }
    refresh_state->earlier_changed_at = str_dup(record_get(stored, RECORD_CHANGED_AT));
    write_values(stored, earlier, before);
    if (refresh_state->content_digest && earlier->content_digest &&
        refresh_state->settings_digest != earlier->settings_digest &&
        record_get_int(record, RECORD_STATUS) == record_get_int(stored, RECORD_STATUS) &&
        agree_in_common(record, refresh_state, stored, earlier)) {
        refresh_state->earlier_digest = refresh_state->content_digest;
    }
}

/* A round over a list, or a single request outside the rounds, does not change how later rounds
 * crawl the page. */
static void keep_job(struct stage_job *stage_job, struct refresh_state *refresh_state,
                     const struct record *stored, struct refresh_state *earlier)
{
    const struct job *job = &stage_job->job;
    struct record *record = &stage_job->record;
    bool is_listed = job->flags & JOB_LIST_ROUND;
    if (!earlier->repeatable || !(is_listed || job->spec.reply_to || !refresh_state->repeatable)) {
        return;
    }
    swap_text(&refresh_state->root, &earlier->root);
    refresh_state->repeatable = true;
    int64_t own_flags = JOB_HAD_FIELDS | JOB_MISSED;
    refresh_state->flags = (refresh_state->flags & own_flags) | (earlier->flags & ~own_flags);
    refresh_state->follow = earlier->follow;
    refresh_state->series = earlier->series;
    refresh_state->priority = earlier->priority;
    refresh_state->push_id = earlier->push_id ? earlier->push_id : refresh_state->push_id;
    copy_key(record, stored, RECORD_DEPTH);
    copy_key(record, stored, RECORD_PARENT);
    if (!is_listed && !job->spec.meta.ptr) {
        copy_key(record, stored, RECORD_META);
        swap_text(&refresh_state->also, &earlier->also);
    }
}

/* A request outside the rounds may find a change after its round was exported. The next round must
 * still report that change, so what the round's own visit found is kept. */
static void keep_visit(const struct stage_job *stage_job, struct refresh_state *refresh_state,
                       const struct record *stored, struct refresh_state *earlier)
{
    struct buf values = {0};
    if (record_get_int(stored, RECORD_ROUND) != record_get_int(&stage_job->record, RECORD_ROUND) ||
        !job_bypasses_seen(&stage_job->job)) {
        return;
    }
    if (earlier->visited_digest) {
        refresh_state->visited_digest = earlier->visited_digest;
        swap_text(&refresh_state->visited_changed_at, &earlier->visited_changed_at);
        swap_text(&refresh_state->visited_values, &earlier->visited_values);
    } else if (earlier->content_digest &&
               refresh_state->content_digest != earlier->content_digest &&
               refresh_state->settings_digest == earlier->settings_digest) {
        write_values(stored, earlier, &values);
        refresh_state->visited_digest = earlier->content_digest;
        refresh_state->visited_changed_at = str_dup(record_get(stored, RECORD_CHANGED_AT));
        refresh_state->visited_values = buf_take(&values);
    }
}

/* Another release may read the same body in another way, which is no change of the page. */
static bool has_same_body(const struct refresh_state *state, const struct refresh_state *earlier)
{
    return state->body_digest && state->body_digest == earlier->body_digest &&
           state->settings_digest == earlier->settings_digest;
}

static void judge_against(struct stage_job *stage_job, const struct record *stored,
                          struct str strip_params)
{
    struct record *record = &stage_job->record;
    struct refresh_state refresh_state;
    struct refresh_state earlier;
    struct buf before = {0};
    refresh_state_read(&refresh_state, record);
    refresh_state_read(&earlier, stored);
    bool is_as_stored = record_get_int(record, RECORD_STATUS) == 304 &&
                        (stage_job->job.etag || stage_job->job.modified);
    if (earlier.content_digest && (is_as_stored || !refresh_state.content_digest)) {
        carry_over(record, &refresh_state, stored, &earlier);
    } else if (earlier.content_digest && keeps_whole(record, &refresh_state, stored, &earlier)) {
        carry_over(record, &refresh_state, stored, &earlier);
        record_set_bool(record, RECORD_TRUNCATED, true);
        refresh_state.is_whole = true;
    } else if (earlier.content_digest && earlier.content_digest != refresh_state.content_digest &&
               ((has_same_body(&refresh_state, &earlier) &&
                 record_get_int(record, RECORD_STATUS) / 100 == 2 &&
                 record_get_int(stored, RECORD_STATUS) / 100 == 2) ||
                differs_only_in_links(record, stored, str_of(refresh_state.item_keys),
                                      strip_params))) {
        refresh_state.content_digest = earlier.content_digest;
    }
    keep_job(stage_job, &refresh_state, stored, &earlier);
    keep_visit(stage_job, &refresh_state, stored, &earlier);
    recall(&refresh_state, record, stored, &earlier, &before);
    bool differs = refresh_state.content_digest != refresh_state.earlier_digest;
    copy_key(record, stored, RECORD_FIRST_SEEN_AT);
    if (!differs) {
        record_set_text(record, RECORD_CHANGED_AT, refresh_state.earlier_changed_at);
        free(refresh_state.earlier_changed_at);
        refresh_state.earlier_changed_at = NULL;
    } else if (refresh_state.content_digest == earlier.content_digest) {
        copy_key(record, stored, RECORD_CHANGED_AT);
    } else {
        copy_own(record, RECORD_CHANGED_AT, RECORD_FETCHED_AT);
    }
    if (refresh_state.content_digest) {
        conclude(record, &refresh_state, differs,
                 refresh_state.earlier_digest ? buf_str(&before) : STR_NONE);
    }
    refresh_state_write(&refresh_state, record);
    refresh_state_clear(&refresh_state);
    refresh_state_clear(&earlier);
    buf_clear(&before);
}

void change_note_new(struct record *record)
{
    struct refresh_state state = {0};
    if (refresh_state_has_keys(record)) {
        refresh_state_read(&state, record);
    }
    copy_own(record, RECORD_CHANGED_AT, RECORD_FETCHED_AT);
    conclude(record, &state, true, STR_NONE);
    refresh_state_clear(&state);
}

void change_retire(struct record *gone, const struct record *stored, const struct record *news)
{
    static const enum record_key LASTING[] = {RECORD_URL,    RECORD_METHOD, RECORD_DEPTH,
                                              RECORD_PARENT, RECORD_ID,     RECORD_META};
    struct stage_job stage_job;
    stage_job_init(&stage_job);
    struct record *record = &stage_job.record;
    for (size_t i = 0; i < COUNT_OF(LASTING); i++) {
        copy_key(record, stored, LASTING[i]);
    }
    copy_key(record, news, RECORD_ROUND);
    copy_key(record, news, RECORD_FETCHED_AT);
    record_set_text(record, RECORD_OUTCOME, "fetched");
    record_set_int(record, RECORD_STATUS, 410);
    refresh_state_write(
        &(struct refresh_state){.content_digest = RETIRED_DIGEST,
                                .item_keys = refresh_state_has_keys(stored) ? "[]" : NULL},
        record);
    judge_against(&stage_job, stored, STR_NONE);
    record_set(record, RECORD_STATUS, STR_NONE);
    record->row = stored->row;
    record->kept = stored->kept;
    record_copy(gone, record);
    stage_job_clear(&stage_job);
}

void change_judge(struct stage_job *stage_job, const struct record *stored, struct str strip_params)
{
    struct record *record = &stage_job->record;
    if (!job_is_get(&stage_job->job) || stage_job->job.flags & JOB_LOGIN ||
        identity_is_private(&stage_job->job)) {
        return;
    }
    if (stored) {
        judge_against(stage_job, stored, strip_params);
        return;
    }
    copy_own(record, RECORD_FIRST_SEEN_AT, RECORD_FETCHED_AT);
    if (str_is(record_get(record, RECORD_OUTCOME), "fetched")) {
        change_note_new(record);
    }
}
