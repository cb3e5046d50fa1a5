#include "updater/warc/warc_record.h"

#include <libdeflate.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <sys/random.h>

#include "common/core/base/mem.h"
#include "common/core/http/header.h"
#include "updater/warc/warc_http.h"
#include "updater/warc/warc_stream.h"

#define RESPONSE_TYPE "application/http; msgtype=response"

enum {
    GZIP_LEVEL = 6
};

static const char INFO[] = "software: trawl/" TRAWL_VERSION "\r\n"
                           "format: WARC File Format 1.1\r\n";

void warc_recorder_init(struct warc_recorder *recorder)
{
    *recorder =
        (struct warc_recorder){.compressor = mem_check(libdeflate_alloc_compressor(GZIP_LEVEL))};
}

void warc_recorder_clear(struct warc_recorder *recorder)
{
    libdeflate_free_compressor(recorder->compressor);
    buf_clear(&recorder->block);
    buf_clear(&recorder->record);
}

struct warc_id warc_record_new_id(void)
{
    uint16_t r[8];
    /* So short a request fails only on a kernel older than 3.17. */
    if (getentropy(r, sizeof r) != 0) {
        abort();
    }
    struct warc_id id;
    snprintf(id.text, sizeof id.text, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", r[0], r[1], r[2],
             r[3] & 0xFFF, (r[4] & 0x3FFF) | 0x8000, r[5], r[6], r[7]);
    return id;
}

static struct warc_digest spell_digest(const unsigned char *bytes)
{
    unsigned char sha[SHA_DIGEST_LENGTH + 1] = {0};
    memcpy(sha, bytes, SHA_DIGEST_LENGTH);
    struct warc_digest digest = {"sha1:"};
    char *digit = strchr(digest.text, '\0');
    for (unsigned bit = 0; bit < SHA_DIGEST_LENGTH * 8; bit += 5) {
        unsigned pair = (unsigned)sha[bit / 8] << 8 | sha[bit / 8 + 1];
        *digit++ = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[pair >> (11 - bit % 8) & 31];
    }
    return digest;
}

static struct warc_digest digest_of(struct str bytes)
{
    unsigned char sha[SHA_DIGEST_LENGTH];
    return spell_digest(SHA1((const unsigned char *)bytes.ptr, bytes.len, sha));
}

static void begin_record(struct warc_recorder *recorder, const char *type, struct str date,
                         struct warc_id id)
{
    buf_truncate(&recorder->block, 0);
    buf_truncate(&recorder->record, 0);
    buf_printf(&recorder->record,
               "WARC/1.1\r\nWARC-Type: %s\r\nWARC-Record-ID: <urn:uuid:%s>\r\nWARC-Date: %.*s\r\n",
               type, id.text, STR_ARG(date));
}

/* `file_bytes` more of the block are to follow. */
static void add_block(struct warc_recorder *recorder, const char *content_type,
                      struct warc_digest digest, size_t file_bytes)
{
    buf_printf(&recorder->record,
               "WARC-Block-Digest: %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n\r\n",
               digest.text, content_type, recorder->block.len + file_bytes);
    buf_add(&recorder->record, buf_str(&recorder->block));
}

static void end_record(struct warc_recorder *recorder, const char *content_type, struct buf *out)
{
    struct buf *record = &recorder->record;
    add_block(recorder, content_type, digest_of(buf_str(&recorder->block)), 0);
    buf_add_text(record, "\r\n\r\n");

    size_t room = libdeflate_gzip_compress_bound(recorder->compressor, record->len);
    buf_commit(out, libdeflate_gzip_compress(recorder->compressor, record->ptr, record->len,
                                             buf_reserve(out, room), room));
}

void warc_record_add_info(struct warc_recorder *recorder, const char *filename, const char *date,
                          struct buf *out)
{
    begin_record(recorder, "warcinfo", str_of(date), warc_record_new_id());
    header_add(&recorder->record, STR("WARC-Filename"), str_of(filename));
    buf_add_text(&recorder->block, INFO);
    end_record(recorder, "application/warc-fields", out);
}

static void add_capture_fields(struct buf *record, const struct warc_exchange *exchange,
                               const struct warc_digest *payload_digest)
{
    header_add(record, STR("WARC-Target-URI"), exchange->url);
    if (exchange->address.len) {
        header_add(record, STR("WARC-IP-Address"), exchange->address);
    }
    if (str_starts(exchange->response_head, "HTTP/2")) {
        header_add(record, STR("WARC-Protocol"), STR("h2"));
    }
    header_add(record, STR("WARC-Payload-Digest"), str_of(payload_digest->text));
}

/* For a response whose record has been begun. */
static bool end_response(struct warc_recorder *recorder, const struct warc_exchange *exchange,
                         struct warc_id request_id, struct buf *out, struct warc_response *response,
                         struct error *err)
{
    struct warc_stream_digests digests;
    warc_http_add_head(&recorder->block, exchange->response_head,
                       exchange->body.len + (size_t)exchange->file_bytes);
    if (exchange->has_file &&
        !warc_stream_digest(exchange->body_fd, buf_str(&recorder->block), &digests, err)) {
        return false;
    }
    *response =
        (struct warc_response){.at = out->len,
                               .payload_digest = exchange->has_file ? spell_digest(digests.payload)
                                                                    : digest_of(exchange->body)};
    add_capture_fields(&recorder->record, exchange, &response->payload_digest);
    buf_printf(&recorder->record, "WARC-Concurrent-To: <urn:uuid:%s>\r\n", request_id.text);
    if (exchange->truncated) {
        header_add(&recorder->record, STR("WARC-Truncated"), STR("length"));
    }
    if (exchange->has_file) {
        add_block(recorder, RESPONSE_TYPE, spell_digest(digests.block),
                  (size_t)exchange->file_bytes);
        response->unpacked = buf_str(&recorder->record);
    } else {
        buf_add(&recorder->block, exchange->body);
        end_record(recorder, RESPONSE_TYPE, out);
    }
    return true;
}

bool warc_record_add_exchange(struct warc_recorder *recorder, const struct warc_exchange *exchange,
                              struct buf *out, struct warc_response *response, struct error *err)
{
    struct warc_id request_id = warc_record_new_id();
    struct warc_id response_id = warc_record_new_id();
    if (exchange->dom.len) {
        begin_record(recorder, "conversion", exchange->fetched_at, warc_record_new_id());
        header_add(&recorder->record, STR("WARC-Target-URI"), exchange->url);
        buf_printf(&recorder->record, "WARC-Refers-To: <urn:uuid:%s>\r\n", response_id.text);
        buf_add(&recorder->block, exchange->dom);
        end_record(recorder, "text/html; charset=utf-8", out);
    }

    begin_record(recorder, "request", exchange->fetched_at, request_id);
    struct warc_digest request_digest = digest_of(STR(""));
    add_capture_fields(&recorder->record, exchange, &request_digest);
    if (exchange->had_request_body) {
        header_add(&recorder->record, STR("WARC-Truncated"), STR("unspecified"));
    }
    warc_http_add_head(&recorder->block, exchange->request_head, 0);
    end_record(recorder, "application/http; msgtype=request", out);

    begin_record(recorder, "response", exchange->fetched_at, response_id);
    return end_response(recorder, exchange, request_id, out, response, err);
}
