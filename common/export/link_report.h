/* Writes the findings of a link check: as text for people, and as CSV or JSON Lines. */
#pragma once

#include <stdio.h>

#include "common/export/link_findings.h"
#include "common/export/request.h"

/* Prints each link, and under it the pages that have it. */
bool link_report_print(FILE *out, const struct link_findings *findings, struct error *err);

/* Whether a link check writes its findings in this format, rather than its pages. `format` may be
 * NULL. */
bool link_report_takes(const struct export_format *format);

/* Refuses a request that a link check could not serve at its end. */
bool link_report_check(const struct export_request *request, struct error *err);

/* Writes a row for each finding, and sets `written` to how many. */
bool link_report_write(const struct link_findings *findings, const struct export_request *request,
                       int64_t *written, struct error *err);
