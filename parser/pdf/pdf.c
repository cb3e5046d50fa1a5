#include "parser/pdf/pdf.h"

#include <sys/param.h>

#include "common/core/base/text.h"
#include "common/core/base/units.h"
#include "common/io/service.h"
#include "parser/pdf/columns.h"
#include "parser/pdf/confined.h"
#include "parser/pdf/headings.h"
#include "parser/pdf/letters.h"
#include "parser/pdf/margins.h"
#include "parser/pdf/rows.h"
#include "parser/pdf/transcript.h"

enum {
    END_WITHIN_BYTES = 64 << 10,
    MEMORY_MB = 1024,
    MOST_XML_BYTES = 48 << 20,
    LONGEST_COMPLAINT = 120
};

/* Unlike pdftotext, pdftohtml tells each line's font. -hidden keeps the text that OCR has laid
 * beneath a scan, and -nodrm reads, as pdftotext does, a file that opens without a password but
 * asks not to be copied from. It wants a name for its output even when it writes no file. */
static const char *const PDFTOHTML[] = {"pdftohtml", "-xml",  "-stdout", "-i",   "-hidden",
                                        "-nodrm",    "-zoom", "3",       "-enc", "UTF-8",
                                        "-",         "out",   NULL};
static const char *const PDFINFO[] = {"pdfinfo", "-enc", "UTF-8", "-", NULL};

static const char *find(struct str text, const char *part)
{
    return text.len ? memmem(text.ptr, text.len, part, strlen(part)) : NULL;
}

/* Readers allow junk before the header. But a text about PDFs may quote the header too. */
bool pdf_is(struct str bytes, struct str content_type)
{
    struct str start = str_head(bytes, PDF_HEADER_WITHIN_BYTES);
    start = str_trim(str_skip(start, str_starts(start, "\xEF\xBB\xBF") ? 3 : 0));
    return str_starts(start, "%PDF-") ||
           (str_starts_nocase(content_type, "application/pdf") && find(start, "%PDF-"));
}

static bool has_end(struct str bytes)
{
    return find(str_skip(bytes, bytes.len - MIN(bytes.len / 2, END_WITHIN_BYTES)), "%%EOF");
}

static enum pdf_result explain_damage(struct pdf *pdf, struct str complaints)
{
    struct str first = str_head(str_cut(&complaints, '\n'), LONGEST_COMPLAINT);
    if (pdf->is_partial) {
        error_set(&pdf->fault, "the PDF is damaged: it is cut short");
    } else {
        error_set(&pdf->fault, "the PDF is damaged: %.*s", STR_ARG(first));
    }
    return PDF_DAMAGED;
}

/* Poppler's tools exit with 1 when they cannot open a document. */
static enum pdf_result judge_exit(struct pdf *pdf, const char *tool,
                                  const struct confined_result *run)
{
    struct str complaints = buf_str(&run->complaints);
    if (run->code == 0) {
        return PDF_READ;
    }
    if (find(complaints, "Incorrect password") || find(complaints, "security handler")) {
        error_set(&pdf->fault, "the PDF is encrypted, and opens only with a password or a key");
        return PDF_ENCRYPTED;
    }
    if (find(complaints, "Syntax ") || find(complaints, "Wrong page range")) {
        return explain_damage(pdf, complaints);
    }
    struct str first = str_head(str_cut(&complaints, '\n'), LONGEST_COMPLAINT);
    error_set(&pdf->fault, "poppler's %s failed with exit code %d%s%.*s", tool, run->code,
              first.len ? ": " : "", STR_ARG(first));
    return PDF_POPPLER_FAILED;
}

static enum pdf_result judge(struct pdf *pdf, const char *tool, const struct confined_result *run,
                             int64_t time_ms)
{
    switch (run->end) {
    case CONFINED_EXITED:
        return judge_exit(pdf, tool, run);
    case CONFINED_OVERFLOWED:
        return PDF_READ;
    case CONFINED_TIMED_OUT:
        error_set(&pdf->fault, "the PDF was too slow to read in %s; raise --timeout",
                  units_duration(time_ms).text);
        return PDF_TOO_SLOW;
    case CONFINED_NOT_FOUND:
        error_set(&pdf->fault, "a PDF's text needs poppler; run: sudo apt install poppler-utils");
        return PDF_NO_POPPLER;
    case CONFINED_KILLED:
        error_set(&pdf->fault,
                  "poppler's %s died of signal %d; the PDF may need more than its %d MB of memory",
                  tool, run->code, MEMORY_MB);
        return PDF_POPPLER_FAILED;
    default:
        error_set(&pdf->fault, "cannot start poppler's %s in confinement: %s", tool,
                  strerror(run->code));
        return PDF_POPPLER_FAILED;
    }
}

/* Poppler succeeds on a document even if it can read none of its pages. */
static enum pdf_result explain_no_text(struct pdf *pdf, struct str complaints)
{
    if (find(complaints, "Missing language pack")) {
        error_set(&pdf->fault, "the PDF's fonts need tables; run: sudo apt install poppler-data");
        return PDF_POPPLER_FAILED;
    }
    if (pdf->is_partial || find(complaints, "Syntax Error")) {
        return explain_damage(pdf, complaints);
    }
    error_set(&pdf->fault, "the PDF has no text; it may be a scan, which needs OCR");
    return PDF_NO_TEXT;
}

/* pdfinfo writes the title first, if there is one. */
static void add_declared_title(struct buf *out, struct str info)
{
    struct str line = str_cut(&info, '\n');
    text_add_utf8(out, str_starts(line, "Title:") ? str_skip(line, strlen("Title:")) : STR(""));
}

bool pdf_read_xml(struct pdf *pdf, struct str xml, struct str declared_title)
{
    struct layout layout = {0};
    struct passages passages = {0};
    layout_read(&layout, xml);
    /* Fonts that do not say what their glyphs mean yield mostly control characters. */
    if (layout.lost_glyphs <= letters_count(buf_str(&layout.text))) {
        margins_drop(&layout);
        columns_order(&layout);
        rows_join(&layout);
        passages_find(&passages, &layout);
        headings_mark(&passages, &layout);
    }
    headings_add_title(&pdf->title, declared_title, &passages);
    transcript_add_text(&pdf->text, &passages);
    transcript_add_markdown(&pdf->markdown, &passages);
    passages_clear(&passages);
    layout_clear(&layout);
    return pdf->text.len > 0;
}

void pdf_read(struct pdf *pdf, struct str bytes, int64_t time_ms)
{
    struct confined_limits limits = {time_ms, (size_t)MEMORY_MB << 20, MOST_XML_BYTES};
    int64_t until_ms = service_now_ms() + time_ms;
    struct buf title = {0};
    pdf->is_partial = !has_end(bytes);

    struct confined_result run = confined_run(PDFINFO, bytes, &limits);
    pdf->result = judge(pdf, PDFINFO[0], &run, time_ms);
    if (pdf->result == PDF_READ) {
        add_declared_title(&title, buf_str(&run.output));
        confined_clear(&run);
        limits.time_ms = until_ms - service_now_ms();
        run = confined_run(PDFTOHTML, bytes, &limits);
        pdf->result = judge(pdf, PDFTOHTML[0], &run, time_ms);
    }
    if (pdf->result == PDF_READ && !pdf_read_xml(pdf, buf_str(&run.output), buf_str(&title))) {
        pdf->result = explain_no_text(pdf, buf_str(&run.complaints));
    }
    pdf->is_partial |= run.end == CONFINED_OVERFLOWED;
    confined_clear(&run);
    buf_clear(&title);
}

void pdf_clear(struct pdf *pdf)
{
    buf_clear(&pdf->title);
    buf_clear(&pdf->text);
    buf_clear(&pdf->markdown);
}
