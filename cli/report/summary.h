/* What a crawl has come to, in a few lines. */
#pragma once

#include "common/queue/control/status.h"
#include "common/store/store.h"

/* Answers, errors, links left alone and empty fields. With a `store`, each cause gets an example.
 */
void summary_write(struct buf *out, const json_t *tallies, struct store *store);

/* Writes rows to standard error, in the log's format. */
void summary_log(struct str rows);

/* Appends a labelled line, made safe to print. */
void summary_add_row(struct buf *out, const char *label, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
