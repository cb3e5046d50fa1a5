/* The text, Markdown and title of a PDF, by poppler's pdfinfo and pdftohtml. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

enum {
    PDF_HEADER_WITHIN_BYTES = 1024
};

enum pdf_result {
    PDF_READ,
    PDF_NO_TEXT, /* as a scan has none */
    PDF_ENCRYPTED,
    PDF_DAMAGED,
    PDF_TOO_SLOW,
    PDF_NO_POPPLER,
    PDF_POPPLER_FAILED,
};

struct pdf {
    enum pdf_result result;
    struct error fault; /* unless the result is PDF_READ */
    struct buf title;   /* may be empty; a PDF with no text can have one */
    struct buf text, markdown;
    bool is_partial; /* the file lacks its end, or has more text than is read */
};

/* Whether `bytes` begin as a PDF does. `content_type` may be absent. */
bool pdf_is(struct str bytes, struct str content_type);

/* Fills a zeroed `pdf`. Blocks while poppler runs, for at most `time_ms`. */
void pdf_read(struct pdf *pdf, struct str bytes, int64_t time_ms);

/* Sets the title, text and Markdown from what `pdftohtml -xml` wrote. Pure. Returns false if that
 * has no text. */
bool pdf_read_xml(struct pdf *pdf, struct str xml, struct str declared_title);

void pdf_clear(struct pdf *pdf);
