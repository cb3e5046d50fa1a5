#include "common/core/http/coding.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <zstd.h>

#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/http/inflater.h"
#include "common/core/http/media.h"

enum {
    STEP_BYTES = 64 * 1024,
    GZIP_FRAME_BYTES = 18,
    DEFLATE_MAX_RATIO = 1032,
    /* Compressed data of this length is all but sure to hold a control character. */
    CONCLUSIVE_BYTES = 256,
};

struct coding {
    struct libdeflate_decompressor *gzip;
    ZSTD_DCtx *zstd;
    struct buf buffers[2]; /* stacked codings alternate between them */
    bool ended_early;
};

/* The undoing of one coding. */
struct pass {
    struct str input; /* what is still unread */
    struct buf *out;
    size_t limit;        /* of out->len */
    const char *problem; /* why the stream did not end properly */
    bool wants_more;     /* the stream is sound so far, but unfinished */
};

typedef void decoder(struct coding *coding, struct pass *pass);

struct coding *coding_new(void)
{
    struct coding *coding = mem_new(sizeof *coding);
    coding->gzip = mem_check(libdeflate_alloc_decompressor());
    return coding;
}

void coding_free(struct coding *coding)
{
    if (coding) {
        libdeflate_free_decompressor(coding->gzip);
        ZSTD_freeDCtx(coding->zstd);
        buf_clear(&coding->buffers[0]);
        buf_clear(&coding->buffers[1]);
        free(coding);
    }
}

static void give_back_memory(struct coding *coding)
{
    for (size_t i = 0; i < COUNT_OF(coding->buffers); i++) {
        if (coding->buffers[i].capacity > CODING_KEPT_BYTES) {
            buf_clear(&coding->buffers[i]);
        }
    }
    /* The usual window of 2 MiB is worth keeping. */
    if (coding->zstd && ZSTD_sizeof_DCtx(coding->zstd) > (size_t)4 * CODING_KEPT_BYTES) {
        ZSTD_freeDCtx(coding->zstd);
        coding->zstd = NULL;
    }
}

/* How much the next step may write; 0 at the limit. */
static size_t room_for_step(const struct pass *pass)
{
    size_t left = pass->limit - pass->out->len;
    return left < STEP_BYTES ? left : STEP_BYTES;
}

static void inflate_in_steps(struct pass *pass, enum inflater_format format)
{
    struct inflater *inflater = inflater_new(format);
    for (size_t room, written = 1; written && (room = room_for_step(pass));) {
        written = inflater_run(inflater, &pass->input, buf_reserve(pass->out, room), room);
        buf_commit(pass->out, written);
    }
    pass->problem = inflater_problem(inflater);
    pass->wants_more = inflater_is_unfinished(inflater);
    inflater_free(inflater);
}

/* libdeflate is the faster, but takes only a sound member whose size is known beforehand. */
static bool gunzip_at_once(struct coding *coding, struct pass *pass)
{
    struct str input = pass->input;
    if (input.len < GZIP_FRAME_BYTES) {
        return false;
    }
    const uint8_t *tail = (const uint8_t *)input.ptr + input.len - 4;
    size_t size = tail[0] | (size_t)tail[1] << 8 | (size_t)tail[2] << 16 | (size_t)tail[3] << 24;
    if (size > pass->limit || size / DEFLATE_MAX_RATIO > input.len) {
        return false;
    }
    size_t used = 0;
    bool whole = libdeflate_gzip_decompress_ex(coding->gzip, input.ptr, input.len,
                                               buf_reserve(pass->out, size), size, &used,
                                               NULL) == LIBDEFLATE_SUCCESS &&
                 used == input.len;
    buf_commit(pass->out, whole ? size : 0);
    return whole;
}

static void undo_gzip(struct coding *coding, struct pass *pass)
{
    if (!gunzip_at_once(coding, pass)) {
        inflate_in_steps(pass, INFLATER_GZIP);
    }
}

static bool has_zlib_header(struct str bytes)
{
    const uint8_t *at = (const uint8_t *)bytes.ptr;
    return bytes.len >= 2 && (at[0] & 0x8F) == 8 && (at[0] << 8 | at[1]) % 31 == 0;
}

static void undo_deflate(struct coding *coding, struct pass *pass)
{
    (void)coding;
    inflate_in_steps(pass, has_zlib_header(pass->input) ? INFLATER_ZLIB : INFLATER_RAW);
}

static void undo_brotli(struct coding *coding, struct pass *pass)
{
    (void)coding;
    BrotliDecoderState *state = mem_check(BrotliDecoderCreateInstance(NULL, NULL, NULL));
    const uint8_t *next = (const uint8_t *)pass->input.ptr;
    BrotliDecoderResult result = BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;
    for (size_t room, left = 0; left == 0 && (room = room_for_step(pass));) {
        uint8_t *out = (uint8_t *)buf_reserve(pass->out, room);
        left = room;
        result = BrotliDecoderDecompressStream(state, &pass->input.len, &next, &left, &out, NULL);
        buf_commit(pass->out, room - left);
    }
    pass->input.ptr = (const char *)next;
    if (result != BROTLI_DECODER_RESULT_SUCCESS) {
        pass->problem =
            result == BROTLI_DECODER_RESULT_ERROR ? "invalid data" : "the data ends early";
    }
    pass->wants_more = result == BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT;
    BrotliDecoderDestroyInstance(state);
}

static void undo_zstd(struct coding *coding, struct pass *pass)
{
    if (!coding->zstd) {
        coding->zstd = mem_check(ZSTD_createDCtx());
        ZSTD_DCtx_setParameter(coding->zstd, ZSTD_d_windowLogMax, CODING_MAX_WINDOW_LOG);
    }
    ZSTD_DCtx_reset(coding->zstd, ZSTD_reset_session_only);
    ZSTD_inBuffer in = {pass->input.ptr, pass->input.len, 0};
    size_t status = 0;
    bool more = true;
    for (size_t room; more && (room = room_for_step(pass));) {
        ZSTD_outBuffer out = {buf_reserve(pass->out, room), room, 0};
        status = ZSTD_decompressStream(coding->zstd, &out, &in);
        buf_commit(pass->out, out.pos);
        more = !ZSTD_isError(status) && (in.pos < in.size || (status && out.pos == room));
    }
    pass->input = str_skip(pass->input, in.pos);
    if (status) {
        pass->problem = ZSTD_isError(status) ? ZSTD_getErrorName(status) : "the data ends early";
        pass->wants_more = !ZSTD_isError(status);
    }
}

static void refuse(struct coding *coding, struct pass *pass)
{
    (void)coding;
    pass->problem = "this coding is not supported";
}

static const struct label {
    const char *name;
    decoder *undo;
} labels[] = {
    {"gzip", undo_gzip},  {"x-gzip", undo_gzip},  {"deflate", undo_deflate},
    {"br", undo_brotli},  {"zstd", undo_zstd},    {"x-deflate", undo_deflate},
    {"compress", refuse}, {"x-compress", refuse}, {"dcb", refuse},
    {"dcz", refuse},
};

/* Fills `stack` in the order in which the codings were applied; false if they are too many. */
static bool read_labels(struct str list, const struct label **stack, size_t *count)
{
    while (list.ptr) {
        struct str item = str_cut(&list, ',');
        struct str name = str_trim(str_cut(&item, ';'));
        for (size_t i = 0; i < COUNT_OF(labels); i++) {
            if (!str_is_nocase(name, labels[i].name)) {
                continue;
            }
            if (*count == CODING_MAX_STACK) {
                return false;
            }
            stack[(*count)++] = &labels[i];
        }
    }
    return true;
}

/* Magic bytes outrank the label. Brotli has none, and zlib's are too weak to overrule it. */
static decoder *decoder_by_magic(const struct label *label, struct str bytes)
{
    if (inflater_is_gzip(bytes)) {
        return undo_gzip;
    }
    if (str_starts(bytes, "\x28\xB5\x2F\xFD")) {
        return undo_zstd;
    }
    return label->undo == undo_gzip && has_zlib_header(bytes) ? undo_deflate : NULL;
}

/* Whether `bytes` were never coded. Raw deflate and brotli make something of almost any input, so
 * output alone does not prove otherwise. */
static bool was_plain(struct str bytes, const struct pass *pass)
{
    if (!pass->problem && pass->input.len == 0) {
        return false;
    }
    return media_has_signature(bytes) ||
           (media_is_text(bytes) &&
            (pass->out->len == 0 || bytes.len >= CONCLUSIVE_BYTES || text_is_utf8(bytes)));
}

/* Replaces `*bytes` by at most `limit` of the bytes that they stand for, or leaves them be.
 * `was_cut` says that the limit of an outer coding has cut them. */
static bool undo_one(struct coding *coding, const struct label *label, struct str *bytes,
                     size_t limit, bool was_cut, struct error *err)
{
    struct buf *out = &coding->buffers[bytes->ptr == coding->buffers[0].ptr];
    struct pass pass = {.input = *bytes, .out = out, .limit = limit};
    decoder *known = decoder_by_magic(label, *bytes);
    buf_truncate(out, 0);
    (known ? known : label->undo)(coding, &pass);
    if ((!known || known == undo_deflate) && was_plain(*bytes, &pass)) {
        return true;
    }
    coding->ended_early |= pass.wants_more && out->len < limit && !was_cut;
    /* A single byte of noise can read as a whole, empty brotli stream. */
    if (!known && !pass.problem && pass.input.len > 0) {
        pass.problem = "invalid data";
    }
    if (pass.problem && out->len == 0) {
        return error_set(err, "undo Content-Encoding %s: %s", label->name, pass.problem);
    }
    *bytes = buf_str(out);
    return true;
}

enum coding_result coding_decode(struct coding *coding, struct str content_encoding,
                                 struct str body, size_t max_bytes, struct str *decoded,
                                 struct error *err)
{
    const struct label *stack[CODING_MAX_STACK];
    size_t count = 0;
    *decoded = STR("");
    coding->ended_early = false;
    give_back_memory(coding);
    if (!read_labels(content_encoding, stack, &count)) {
        error_set(err, "Content-Encoding lists more than %d codings", CODING_MAX_STACK);
        return CODING_DAMAGED;
    }
    max_bytes = max_bytes < SIZE_MAX / 2 ? max_bytes : SIZE_MAX / 2;
    bool cut = false;
    while (count-- > 0 && body.len > 0) {
        /* An inner coding can be somewhat longer than what it holds. */
        size_t limit = max_bytes + (count ? max_bytes / 8 + 1024 : 1);
        if (!undo_one(coding, stack[count], &body, limit, cut, err)) {
            return CODING_DAMAGED;
        }
        cut |= body.len == limit;
    }
    *decoded = str_head(body, max_bytes);
    return cut || coding->ended_early || body.len > max_bytes ? CODING_TRUNCATED : CODING_OK;
}

bool coding_ended_early(const struct coding *coding)
{
    return coding->ended_early;
}
