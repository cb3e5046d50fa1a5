/* Reads the input as the XML that pdftohtml writes, whose contents a PDF decides. */
#include "parser/pdf/pdf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pdf pdf = {0};
    pdf_read_xml(&pdf, (struct str){(const char *)data, size}, STR(""));
    pdf_clear(&pdf);
    return 0;
}
