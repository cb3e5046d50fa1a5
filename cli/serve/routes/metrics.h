/* A crawl's report in Prometheus's text format. No label names a host, a URL or a field, so the
 * number of series does not grow with the crawl. Pure. */
#pragma once

#include <jansson.h>

#include "common/core/base/buf.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* `report` is report_read()'s. What it lacks, or has as null, yields no sample. */
void metrics_write(const json_t *report, struct buf *out);
