#include "updater/tallies.h"

#include "common/core/refresh/refresh_state.h"

void tallies_write(const struct record *answer, const struct record *row, struct buf *out)
{
    struct str status = record_get(answer, RECORD_STATUS);
    struct str error = record_get(answer, RECORD_ERROR);
    buf_add_text(out, "outcome:");
    buf_add(out, record_get(answer, RECORD_OUTCOME));
    if (status.ptr) {
        buf_add_text(out, "\nstatus:");
        buf_add(out, str_head(status, 1));
        buf_add_text(out, "xx");
    }
    if (record_get_int(answer, RECORD_STATUS) == 304) {
        buf_add_text(out, "\nnot_modified:pages");
    }
    if (record_get(answer, RECORD_FILE).ptr) {
        buf_add_text(out, "\nfiles:pages");
    }
    if (str_is(record_get(answer, RECORD_TRUNCATED), "true") && !str_is(error, "file")) {
        buf_add_text(out, "\ntruncated:pages");
    }
    enum stage_job_cut cut_by = refresh_state_cut_by(row);
    if (cut_by != CUT_BY_NOTHING) {
        buf_add_text(out, cut_by == CUT_BY_MAX_BODY ? "\npartial:max_body" : "\npartial:limit");
    }
    if (record_get(answer, RECORD_RENDERED).ptr) {
        buf_add_text(out, "\nrendered:pages");
    }
    if (record_get(row, RECORD_DUPLICATE_OF).ptr) {
        buf_add_text(out, "\nduplicates:pages");
    }
    if (error.ptr) {
        buf_printf(out, "\nerror:%s", error.ptr);
    } else if (record_get_int(row, RECORD_ROUND) > 1 && record_get(row, RECORD_CHANGE).ptr) {
        buf_add_text(out, "\nchange:");
        buf_add(out, record_get(row, RECORD_CHANGE));
    }
}

void tallies_recall(const struct record *row, bool is_missed, struct buf *out)
{
    struct record answer = *row;
    answer.present &= is_missed ? ~RECORD_BIT(RECORD_STATUS) : ~INT64_C(0);
    buf_truncate(out, 0);
    tallies_write(&answer, row, out);
}
