#include "parser/wall/notice.h"

#include "common/core/base/mem.h"
#include "common/core/refresh/look.h"

enum {
    MOST_MESSAGE_BYTES = 4096,
    MOST_WORDING_BYTES = 600 /* an article about an error has more to say */
};

static const char *const FAILURES[] = {
    "database error",
    "database connection",
    "connect to mysql",
    "sqlstate[",
    "fatal error",
    "internal error",
    "server error",
    "application error",
    "unexpected error",
    "critical error",
    "error occurred",
    "error has occurred",
    "something went wrong",
    "try again later",
    "technical difficulties",
    "service unavailable",
    "temporarily unavailable",
    "bad gateway",
    "gateway time",
    "too many requests",
    "too many connections",
    "rate limit",
    "limit exceeded",
    "quota exceeded",
    "traceback (most recent",
    "\"error\":\"",
    "\"error\": \"",
    "\"error\":{",
    "\"error\": {",
    "\"errors\":[{",
    "\"errors\": [{",
    "fehler ist aufgetreten",
    "fehler aufgetreten",
    "erreur est survenue",
    "erreur s'est produite",
    "ha ocurrido un error",
    "producido un error",
};

/* No text file is sent under these types. */
static const char *const BINARY_TYPES[] = {
    "/pdf", "/zip", "gzip", "/x-tar", "/x-7z", "openxmlformats", "/png", "/jpeg", "/webp", "/mp4",
};

static bool has_any(struct str text, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (str_contains_nocase(text, parts[i])) {
            return true;
        }
    }
    return false;
}

static bool reports_failure(struct str text)
{
    return text.len <= MOST_WORDING_BYTES && has_any(text, FAILURES, COUNT_OF(FAILURES));
}

/* The message may stand in the site's usual layout, whose menus do not count. */
static bool shows_failure(const struct page *page)
{
    struct visible_text visible = {0};
    if (page->body.kind != MEDIA_HTML) {
        return reports_failure(page->body.bytes);
    }
    visible_text_read(&visible, page->body.bytes);
    bool does = reports_failure(buf_str(&visible.text));
    visible_text_clear(&visible);
    return does;
}

bool notice_replaces_page(const struct page *page, const struct stage_job *stage_job)
{
    int64_t was = stage_job->job.look;
    if (!was || look_is_file(was) || stage_job->files ||
        record_get_int(&stage_job->record, RECORD_STATUS) != 200) {
        return false;
    }
    bool has_shrunk = look_has_shrunk(was, look_of(&stage_job->record, 0, 0));
    bool has_lost = look_level(was) >= LOOK_VALUES
                        ? stage_job->values.level < LOOK_VALUES ||
                              (has_shrunk && stage_job->values.level != look_level(was))
                        : has_shrunk;
    return has_lost && (!str_trim(page->body.bytes).len || shows_failure(page));
}

bool notice_replaces_file(const struct page *page, const struct stage_job *stage_job)
{
    const struct record *record = &stage_job->record;
    const struct body *body = &page->body;
    int64_t was = stage_job->job.look;
    if (!look_is_file(was) || record_get_int(record, RECORD_STATUS) != 200) {
        return false;
    }
    int64_t is = look_of(record, 0, 0);
    int64_t bytes = record_get_int(record, RECORD_BYTES);
    /* A file whose bytes merely look like HTML is what it was before. */
    if (body->kind == MEDIA_HTML && str_contains_nocase(body->content_type, "html")) {
        return true;
    }
    if (!look_has_shrunk(was, is)) {
        return false;
    }
    bool is_text = !media_has_signature(body->bytes) && media_is_text(body->bytes);
    return !bytes || (is_text && reports_failure(body->bytes)) ||
           (is_text && body->bytes.len &&
            has_any(body->content_type, BINARY_TYPES, COUNT_OF(BINARY_TYPES))) ||
           (bytes < MOST_MESSAGE_BYTES && look_has_become_text(was, is));
}
