/* A captured response's body, as readers want it: decompressed, classified and in UTF-8. */
#pragma once

#include "common/core/http/coding.h"
#include "common/core/http/media.h"
#include "common/core/job/stage_job.h"

/* A sitemap may be this large whatever max-body is. */
enum {
    BODY_MAX_SITEMAP_BYTES = 50 << 20
};

/* Zeroed is ready. It keeps its decoders and memory from one response to the next. */
struct body {
    enum coding_result result;
    struct error fault; /* if the result is CODING_DAMAGED */
    struct str bytes;   /* valid until the next body_open(), and while the capture is */
    struct str content_type;
    enum media_kind kind;
    const char *encoding; /* set by body_text() */
    bool is_converted;    /* set by the owner: the bytes are UTF-8 by now, whatever they declare */

    bool is_dom;
    struct coding *coding;
    struct buf scratch;
    struct buf guessed_encoding;
};

void body_open(struct body *body, const struct capture *capture, int64_t limit);
void body_clear(struct body *body);

/* Whether it begins as a sitemap or a feed might. */
bool body_resembles_sitemap(const struct body *body);

/* The bytes as text, which may still hold invalid UTF-8. */
struct str body_text(struct body *body);

/* Gives the record of a renderer's request its headers, and its bytes as `body_base64`. */
void body_keep_resource(struct body *body, struct stage_job *stage_job, struct str capture);

/* Adds to a parsed record those of `keys` that are taken from the exchange as it stands: headers,
 * timeline, and `body` for text or else `body_base64`. It uses `body` as its workspace. With
 * `hides_cookies`, a Set-Cookie header keeps only the cookie's name. */
void body_keep(struct body *body, struct stage_job *stage_job, struct str capture, int64_t keys,
               bool hides_cookies);
