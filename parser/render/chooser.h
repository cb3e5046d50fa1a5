/* Chooses which pages go to a renderer, and whether one that comes back is read as it was sent or
 * as its DOM. Under `render auto` it compares the two, by kind of page; lua/lib/render/gains.lua
 * keeps what the fleet has found. */
#pragma once

#include "parser/links/seen_cache.h"
#include "parser/page/pipeline.h"
#include "parser/render/gain.h"

/* Zeroed is ready. */
struct chooser {
    /* Of the last page. */
    bool wants_rendering;
    struct buf kind;  /* "SITE FOLDER SCRIPTS SIGNS"; empty if it is rendered in any case */
    bool is_sample;   /* its kind or its family has gained nothing so far */
    bool is_compared; /* it was rendered, and `has_gained` says what came of that */
    bool has_gained;

    /* Private. */
    struct seen_cache plain_kinds;
    struct gain gain;
    int64_t warnings; /* about pages whose data was withheld */
};

void chooser_clear(struct chooser *chooser);

/* Takes the lines of a stage batch's `render_kinds`. */
void chooser_note_kinds(struct chooser *chooser, struct str lines);

/* Does what pipeline_run() does. If `wants_rendering` then, the record is not the page's last. */
void chooser_read(struct chooser *chooser, struct pipeline *pipeline, struct stage_job *stage_job,
                  struct str capture);
