/* The steps that make a record of a response. The parser daemon and the commands `get`, `parse`
 * and `reparse` all take a page through pipeline_run(), so all give the same record. */
#pragma once

#include "parser/page/page.h"

/* Zeroed is ready for pipeline_configure(). */
struct pipeline {
    struct page page; /* what the last response held: its links, its redirect and its tallies */

    /* Private. */
    struct buf capture;
};

/* `settings` must last for as long as pages are read with them. */
bool pipeline_configure(struct pipeline *pipeline, const struct settings *settings,
                        struct error *err);
void pipeline_clear(struct pipeline *pipeline);

/* Completes the record that a fetcher began: reads the response, applies `require`, and notes what
 * the next round needs. `capture` is absent if there was no response. */
void pipeline_run(struct pipeline *pipeline, struct stage_job *stage_job, struct str capture);

/* Makes a capture of a body that comes from a file or the store, and sets its sizes in `stage_job`.
 * `content_type` may be absent. The capture is valid until the next call. */
struct str pipeline_capture_body(struct pipeline *pipeline, struct stage_job *stage_job,
                                 struct str content_type, struct str body);
