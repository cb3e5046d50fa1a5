#include "parser/page/pdf_record.h"

#include "parser/pdf/pdf.h"

/* cli/report/summary.c words these tallies. */
static const char *const TALLIES[] = {
    [PDF_NO_TEXT] = "no_text",   [PDF_ENCRYPTED] = "encrypted",   [PDF_DAMAGED] = "damaged",
    [PDF_TOO_SLOW] = "too_slow", [PDF_NO_POPPLER] = "no_poppler", [PDF_POPPLER_FAILED] = "failed",
};

static void note_no_text(struct page *page, struct record *record, const char *tally,
                         const char *reason)
{
    buf_printf(&page->tallies, "pdf:%s\n", tally);
    record_set_text(record, RECORD_ERROR_DETAIL, reason);
}

static void keep(struct record *record, enum record_key key, const struct buf *value)
{
    record_set(record, key, record->kept & RECORD_BIT(key) ? buf_str(value) : STR_NONE);
}

static void read_whole_file(struct page *page, struct stage_job *stage_job)
{
    struct record *record = &stage_job->record;
    struct pdf pdf = {0};
    pdf_read(&pdf, page->body.bytes,
             settings_for_url(page->settings, &stage_job->job.url)->timeout_ms);
    record_set(record, RECORD_TITLE, pdf.title.len ? buf_str(&pdf.title) : STR_NONE);
    if (pdf.result == PDF_READ) {
        keep(record, RECORD_TEXT, &pdf.text);
        keep(record, RECORD_MARKDOWN, &pdf.markdown);
        record_set_bool(record, RECORD_TRUNCATED, pdf.is_partial);
    } else {
        if (pdf.result != PDF_NO_TEXT && pdf.result != PDF_ENCRYPTED) {
            stage_job_fail(stage_job, "failed", "pdf", NULL);
        }
        if (pdf.result == PDF_NO_POPPLER) {
            stage_job->job.flags |= JOB_MISSED;
        }
        note_no_text(page, record, TALLIES[pdf.result], pdf.fault.text);
    }
    pdf_clear(&pdf);
}

void pdf_record_fill(struct page *page, struct stage_job *stage_job)
{
    struct record *record = &stage_job->record;
    if (record_get(record, RECORD_ERROR).ptr) {
        return;
    }
    if (str_is(record_get(record, RECORD_TRUNCATED), "true")) {
        note_no_text(page, record, "cut",
                     "the PDF was cut short, and is not read; raise --max-body");
    } else if ((int64_t)page->body.bytes.len < record_get_int(record, RECORD_BYTES)) {
        note_no_text(page, record, "too_large", "the PDF is too large to read: over 128 MB");
    } else {
        read_whole_file(page, stage_job);
    }
}
