#include "parser/page/reparse.h"

#include "common/core/base/text.h"
#include "common/core/refresh/change.h"
#include "common/core/refresh/refresh_state.h"
#include "parser/page/requirement.h"
#include "parser/pdf/pdf.h"

#define CONTENT_KEYS (RECORD_BIT(RECORD_TEXT) | RECORD_BIT(RECORD_MARKDOWN))
#define DERIVED_KEYS                                                                               \
    (RECORD_BIT(RECORD_LINKS) | RECORD_BIT(RECORD_METADATA) | CONTENT_KEYS |                       \
     RECORD_BIT(RECORD_FIELDS) | RECORD_BIT(RECORD_ITEMS))
#define OUTCOME_KEYS                                                                               \
    (RECORD_BIT(RECORD_OUTCOME) | RECORD_BIT(RECORD_ERROR) | RECORD_BIT(RECORD_ERROR_DETAIL))

static bool lacks_field(const struct record *record)
{
    return str_is(record_get(record, RECORD_ERROR), "missing_field");
}

static bool is_unread_pdf(const struct record *record)
{
    return str_is(record_get(record, RECORD_ERROR), "pdf");
}

/* A row that failed after it had been good shows the earlier body. That body says nothing about
 * the answer that failed, which may have been a login page. */
static bool has_latest_body(const struct record *stored, const struct refresh_state *state)
{
    return !record_get(stored, RECORD_ERROR).ptr ||
           (is_unread_pdf(stored) && !state->content_digest) ||
           (lacks_field(stored) && (!state->content_digest || state->failed_on_reparse));
}

/* Settings with no `require`, as when only a store is named, cannot judge a failed row. The row is
 * then mended only by a value for the field that its error names, as "no NAME". */
static bool can_judge(const struct page *page, const struct record *stored)
{
    struct str detail = record_get(stored, RECORD_ERROR_DETAIL);
    return page->settings->required || !lacks_field(stored) ||
           (detail.len > strlen("no ") && requirement_is_met(page, detail.ptr + strlen("no ")));
}

bool reparse_has_body(const struct record *stored)
{
    struct buf start = {0};
    text_add_from_base64(
        &start, str_head(record_get(stored, RECORD_BODY_BASE64), PDF_HEADER_WITHIN_BYTES / 3 * 4));
    bool is_pdf = pdf_is(buf_str(&start), record_get(stored, RECORD_CONTENT_TYPE));
    buf_clear(&start);
    return is_pdf || record_get(stored, RECORD_BODY).ptr;
}

static void read_again(struct pipeline *pipeline, const struct record *stored,
                       const struct refresh_state *state, struct stage_job *fresh)
{
    url_parse_stored(&fresh->job.url, record_get(stored, RECORD_URL));
    job_take_root(&fresh->job);
    fresh->job.depth = record_get_int(stored, RECORD_DEPTH);
    fresh->job.after = state->after;
    fresh->job.flags = state->flags & (JOB_SITEMAP | JOB_LOGIN);
    record_set(&fresh->record, RECORD_STATUS, record_get(stored, RECORD_STATUS));
    stage_job_fail(fresh, "fetched", NULL, NULL);
    struct buf binary = {0};
    struct str body = record_get(stored, RECORD_BODY);
    if (!body.ptr) {
        text_add_from_base64(&binary, record_get(stored, RECORD_BODY_BASE64));
        body = buf_str(&binary);
    }
    pipeline->page.body.is_converted = true;
    pipeline_run(
        pipeline, fresh,
        pipeline_capture_body(pipeline, fresh, record_get(stored, RECORD_CONTENT_TYPE), body));
    pipeline->page.body.is_converted = false;
    buf_clear(&binary);
}

/* The row's content is no longer what any fetch gave. So the next round must not accept a 304, and
 * must compare values rather than digests, as it does after any change of settings. */
static void update_state(struct refresh_state *state, const struct record *fresh, bool is_judged,
                         bool has_rules)
{
    struct refresh_state found;
    refresh_state_read(&found, fresh);
    if (has_rules) {
        refresh_state_take_values(state, &found);
    }
    if (state->settings_digest != found.settings_digest) {
        state->settings_digest = 0;
    }
    if (is_judged) {
        state->failed_on_reparse = lacks_field(fresh) && state->content_digest;
        state->flags |= found.flags & JOB_HAD_FIELDS;
    }
    if (is_judged && !state->content_digest) {
        state->content_digest = found.content_digest;
        state->body_digest = found.body_digest;
    }
    refresh_state_clear(&found);
}

/* Returns the keys to take from `fresh`. Stored text stays if poppler cannot read the file now. */
static int64_t renewed_of_pdf(const struct record *fresh, const struct record *stored,
                              bool is_latest)
{
    if (!(fresh->kept & CONTENT_KEYS) || (is_unread_pdf(fresh) && !is_unread_pdf(stored))) {
        return 0;
    }
    return (fresh->kept & CONTENT_KEYS) | RECORD_BIT(RECORD_TITLE) | (is_latest ? OUTCOME_KEYS : 0);
}

void reparse_row(struct pipeline *pipeline, const struct record *stored, struct record *record)
{
    struct stage_job fresh;
    struct refresh_state state;
    stage_job_init(&fresh);
    refresh_state_read(&state, stored);
    read_again(pipeline, stored, &state, &fresh);

    bool was_never_good = !state.content_digest;
    /* Of the pipeline's errors only that of `require` can be new; the others are the fetch's. */
    bool is_judged = has_latest_body(stored, &state) && can_judge(&pipeline->page, stored) &&
                     (lacks_field(&fresh.record) || !record_get(&fresh.record, RECORD_ERROR).ptr);
    int64_t derived = fresh.record.kept & DERIVED_KEYS;
    int64_t renewed = derived | (pipeline->page.fields ? RECORD_BIT(RECORD_ITEMS) : 0) |
                      (is_judged ? OUTCOME_KEYS : 0);
    if (!record_get(stored, RECORD_BODY).ptr) {
        renewed = renewed_of_pdf(&fresh.record, stored, has_latest_body(stored, &state));
        is_judged &= renewed != 0;
    }
    record_reset(record);
    record->row = stored->row;
    record->kept = stored->kept | derived;
    for (enum record_key key = 0; key < RECORD_CELL_COUNT; key++) {
        record_set(record, key,
                   record_get(renewed & RECORD_BIT(key) ? &fresh.record : stored, key));
    }
    update_state(&state, &fresh.record, is_judged, pipeline->page.fields != NULL);
    refresh_state_write(&state, record);
    if (was_never_good && state.content_digest && record_get(stored, RECORD_FIRST_SEEN_AT).ptr) {
        change_note_new(record);
    }
    refresh_state_clear(&state);
    stage_job_clear(&fresh);
}
