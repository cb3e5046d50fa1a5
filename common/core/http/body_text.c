/* What is made of an open body. A program that needs none of this is spared loading the library
 * that guesses character sets. */
#include "common/core/base/json_text.h"
#include "common/core/base/text.h"
#include "common/core/http/body.h"
#include "common/core/http/charset.h"
#include "common/core/http/header.h"

struct str body_text(struct body *body)
{
    buf_truncate(&body->scratch, 0);
    bool is_html = body->kind == MEDIA_HTML;
    body->encoding =
        body->is_dom ? "UTF-8" : charset_find(body->content_type, body->bytes, is_html);
    if (!body->encoding) {
        /* Only a page is guessed at, because any other body must be kept exactly. */
        body->encoding = is_html ? charset_guess(body->bytes, &body->guessed_encoding) : "UTF-8";
    }
    return charset_to_utf8(body->is_converted ? "UTF-8" : body->encoding, body->bytes,
                           &body->scratch);
}

static void keep_base64(struct body *body, struct record *record)
{
    buf_truncate(&body->scratch, 0);
    text_add_base64(&body->scratch, body->bytes);
    record_set(record, RECORD_BODY_BASE64, buf_str(&body->scratch));
}

static void keep_bytes(struct body *body, struct record *record)
{
    bool is_binary = body->kind == MEDIA_BINARY || body->kind == MEDIA_GZIP;
    struct str text = is_binary ? STR_NONE : body_text(body);
    /* A page survives a stray byte. Anything else must come back exactly. */
    if (!body->bytes.len || body->kind == MEDIA_HTML ||
        (text.ptr && text_is_utf8(text) && str_find(text, '\0') == text.len)) {
        record_set(record, RECORD_BODY, text.ptr ? text : STR(""));
    } else {
        keep_base64(body, record);
    }
}

static void keep_headers(struct buf *json, struct str head, bool hides_cookies,
                         struct record *record)
{
    buf_truncate(json, 0);
    buf_add_char(json, '[');
    for (struct str name, value; header_next(&head, &name, &value);) {
        json_text_next(json);
        buf_add_char(json, '[');
        json_text_string(json, name);
        buf_add_char(json, ',');
        bool is_hidden = hides_cookies && str_starts_nocase(name, "Set-Cookie");
        json_text_string(json, is_hidden ? str_head(value, str_find(value, '=') + 1) : value);
        buf_add_char(json, ']');
    }
    buf_add_char(json, ']');
    record_set(record, RECORD_HEADERS, buf_str(json));
}

void body_keep_resource(struct body *body, struct stage_job *stage_job, struct str capture)
{
    struct record *record = &stage_job->record;
    struct capture parts = stage_job_capture(stage_job, capture);
    record->kept = RECORD_BIT(RECORD_HEADERS) | RECORD_BIT(RECORD_BODY_BASE64);
    if (capture.ptr && !str_is(record_get(record, RECORD_ERROR), "encoding")) {
        keep_headers(&body->scratch, parts.head, false, record);
        body_open(body, &parts, record_get_int(record, RECORD_BYTES));
        keep_base64(body, record);
    }
}

void body_keep(struct body *body, struct stage_job *stage_job, struct str capture, int64_t keys,
               bool hides_cookies)
{
    struct record *record = &stage_job->record;
    struct capture parts = stage_job_capture(stage_job, capture);
    int64_t missing = keys & ~record->present;
    record->kept |= keys;
    if (missing & RECORD_BIT(RECORD_TIMELINE)) {
        record_set_text(record, RECORD_TIMELINE,
                        stage_job->job.timeline ? stage_job->job.timeline : "[]");
    }
    if (capture.ptr && keys & RECORD_BIT(RECORD_HEADERS)) {
        keep_headers(&body->scratch, parts.head, hides_cookies, record);
    }
    if (capture.ptr && !parts.is_file && missing & RECORD_BIT(RECORD_BODY) &&
        missing & RECORD_BIT(RECORD_BODY_BASE64)) {
        body_open(body, &parts, record_get_int(record, RECORD_BYTES));
        keep_bytes(body, record);
    }
}
