/* Compressors for the tests. Each replaces the contents of a buffer by their packed form. */
#pragma once

#include <brotli/encode.h>
#include <libdeflate.h>
#include <zstd.h>

#include "common/core/base/buf.h"

typedef void packer(struct buf *data);

static inline void pack_replace(struct buf *data, struct buf packed, size_t len)
{
    buf_commit(&packed, len);
    buf_clear(data);
    *data = packed;
}

static inline void pack_with(struct buf *data, __typeof__(libdeflate_gzip_compress) *compress)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    struct buf out = {0};
    size_t room = libdeflate_gzip_compress_bound(compressor, data->len);
    size_t len = compress(compressor, buf_text(data), data->len, buf_reserve(&out, room), room);
    libdeflate_free_compressor(compressor);
    pack_replace(data, out, len);
}

static inline void pack_gzip(struct buf *data)
{
    pack_with(data, libdeflate_gzip_compress);
}

static inline void pack_zlib(struct buf *data)
{
    pack_with(data, libdeflate_zlib_compress);
}

static inline void pack_raw_deflate(struct buf *data)
{
    pack_with(data, libdeflate_deflate_compress);
}

static inline void pack_brotli(struct buf *data)
{
    struct buf out = {0};
    size_t len = BrotliEncoderMaxCompressedSize(data->len);
    BrotliEncoderCompress(2, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, data->len,
                          (const uint8_t *)buf_text(data), &len, (uint8_t *)buf_reserve(&out, len));
    pack_replace(data, out, len);
}

static inline void pack_zstd(struct buf *data)
{
    struct buf out = {0};
    size_t room = ZSTD_compressBound(data->len);
    size_t len = ZSTD_compress(buf_reserve(&out, room), room, buf_text(data), data->len, 1);
    pack_replace(data, out, len);
}

static inline void add_repeated(struct buf *out, struct str part, size_t times)
{
    while (times--) {
        buf_add(out, part);
    }
}

/* Appends `mebibytes` packed members or frames, each of 1 MiB of `c`. */
static inline void add_bomb(struct buf *out, packer *pack, char c, size_t mebibytes)
{
    struct buf part = {0};
    memset(buf_reserve(&part, 1 << 20), c, 1 << 20);
    buf_commit(&part, 1 << 20);
    pack(&part);
    add_repeated(out, buf_str(&part), mebibytes);
    buf_clear(&part);
}
