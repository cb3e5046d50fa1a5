#include "fetcher/http/response.h"

#include <sys/param.h>

#include "common/core/http/body.h"
#include "common/core/http/header.h"
#include "fetcher/http/transfer.h"

enum {
    MOST_HEAD_BYTES = 256 * 1024,
    MOST_RESERVED_BYTES = 1 << 20,
    SNIFFED_BYTES = 256 * 1024, /* more than a zstd block, which can only be decoded whole */
};

static void begin_head(struct transfer *transfer, struct str status_line)
{
    struct result *result = &transfer->result;
    str_cut(&status_line, ' ');
    if (!str_to_int(str_head(status_line, 3), &result->status)) {
        result->status = 0;
    }
    if (result->request_bytes == 0) {
        result->at_us[AT_FIRST_BYTE] = transfer_elapsed_us(transfer);
        buf_reserve(&result->capture, 1000);
        request_write_head(transfer->request, &result->capture);
        result->request_bytes = result->capture.len;
    }
    buf_truncate(&result->capture, result->request_bytes); /* drops any 1xx answer */
}

static void end_head(struct transfer *transfer)
{
    struct result *result = &transfer->result;
    curl_off_t length = -1;
    transfer->head_is_complete = true;
    result->head_bytes = result->capture.len - result->request_bytes;
    curl_easy_getinfo(transfer->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    transfer->length = length;
    buf_reserve(&result->capture, (size_t)MAX(0, MIN(length, MOST_RESERVED_BYTES)));
}

size_t response_on_header(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct result *result = &transfer->result;
    struct str line = {bytes, size * count};
    if (transfer->head_is_complete) {
        return line.len; /* a trailer */
    }
    if (str_starts(line, "HTTP/")) {
        begin_head(transfer, line);
    }
    if (result->capture.len + line.len > result->request_bytes + MOST_HEAD_BYTES) {
        transfer_set_error(transfer, "protocol", "the response's headers pass the limit of 256KB");
        result->is_final = true;
        return 0;
    }
    buf_add(&result->capture, line);
    result->set_cookies |= str_starts_nocase(line, "Set-Cookie:");
    if (str_trim(line).len == 0 && result->status >= 200) {
        end_head(transfer);
    }
    if (transfer->multi) {
        multi_note_head(transfer->multi, transfer->head_is_complete);
    }
    return line.len;
}

static bool resembles_sitemap(const struct result *result, struct str more)
{
    struct buf start = {0};
    struct body body = {0};
    struct capture capture = result_capture(result);
    buf_add(&start, str_head(capture.body, SNIFFED_BYTES));
    buf_add(&start, str_head(more, SNIFFED_BYTES - start.len));
    capture.body = buf_str(&start);
    body_open(&body, &capture, SNIFFED_BYTES);
    bool is_sitemap = body_resembles_sitemap(&body);
    body_clear(&body);
    buf_clear(&start);
    return is_sitemap;
}

static size_t capture(struct transfer *transfer, struct str more)
{
    struct result *result = &transfer->result;
    if (!budget_admit(&transfer->shared->budget, &transfer->share)) {
        return CURL_WRITEFUNC_PAUSE;
    }
    if (transfer->share.bytes + more.len > (size_t)result->body_limit &&
        result->body_limit < BODY_MAX_SITEMAP_BYTES && transfer->request->may_be_sitemap &&
        resembles_sitemap(result, more)) {
        result->body_limit = BODY_MAX_SITEMAP_BYTES;
    }
    struct str kept = str_head(more, (size_t)result->body_limit - transfer->share.bytes);
    buf_add(&result->capture, kept);
    budget_add(&transfer->shared->budget, &transfer->share, kept.len);
    result->truncated = kept.len < more.len;
    return result->truncated ? 0 : more.len;
}

size_t response_on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const struct transfer_hooks *hooks = &transfer->hooks;
    struct str more = {bytes, size * count};
    enum body_use use =
        hooks->on_body ? hooks->on_body(hooks->context, &transfer->result, transfer->length, more)
                       : BODY_CAPTURED;
    if (use == BODY_CAPTURED) {
        return capture(transfer, more);
    }
    budget_release(&transfer->shared->budget, &transfer->share);
    transfer->taken_ms = transfer_elapsed_us(transfer) / 1000;
    transfer->awaits_room = use == BODY_WAITS;
    return use == BODY_TAKEN ? more.len : use == BODY_WAITS ? CURL_WRITEFUNC_PAUSE : 0;
}
