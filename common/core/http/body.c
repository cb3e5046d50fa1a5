#include "common/core/http/body.h"

#include "common/core/http/header.h"

void body_open(struct body *body, const struct capture *capture, int64_t limit)
{
    body->coding = body->coding ? body->coding : coding_new();
    buf_truncate(&body->scratch, 0);
    body->is_dom = capture->is_dom;
    header_join(body->is_dom || capture->is_file ? STR_NONE : capture->head, "Content-Encoding",
                &body->scratch);
    body->result = coding_decode(body->coding, buf_str(&body->scratch), capture->body,
                                 (size_t)limit, &body->bytes, &body->fault);
    if (body->result == CODING_DAMAGED) {
        body->bytes = STR("");
    }
    body->content_type = header_find(capture->head, "Content-Type");
    body->kind = body->is_dom ? MEDIA_HTML : media_classify(body->content_type, body->bytes);
}

void body_clear(struct body *body)
{
    if (body->coding) {
        coding_free(body->coding);
    }
    buf_clear(&body->scratch);
    buf_clear(&body->guessed_encoding);
    *body = (struct body){0};
}

bool body_resembles_sitemap(const struct body *body)
{
    struct str start = str_head(body->bytes, MEDIA_SNIFF_BYTES);
    start = str_trim(str_skip(start, str_starts(start, "\xEF\xBB\xBF") ? 3 : 0));
    /* The start of a zstd stream yields nothing until a block of up to 128 KiB is whole. */
    bool is_unread = body->result == CODING_DAMAGED;
    return body->kind == MEDIA_GZIP ||
           (body->kind != MEDIA_HTML &&
            (is_unread || str_starts(start, "<") || str_starts_nocase(start, "http")));
}
