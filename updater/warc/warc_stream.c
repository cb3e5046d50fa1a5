#include "updater/warc/warc_stream.h"

#define ZLIB_CONST
#include <errno.h>
#include <openssl/evp.h>
#include <unistd.h>
#include <zlib.h>

#include "common/core/base/mem.h"

enum {
    STEP_BYTES = 256 << 10,
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    MEMORY_LEVEL = 8
};

/* Replaces `step` by the file's bytes from `*at` on; it is empty at the end. */
static bool read_step(int fd, off_t *at, struct buf *step, struct error *err)
{
    buf_truncate(step, 0);
    ssize_t len = pread(fd, buf_reserve(step, STEP_BYTES), STEP_BYTES, *at);
    if (len < 0) {
        return error_set(err, "read a downloaded file: %s", strerror(errno));
    }
    buf_commit(step, (size_t)len);
    *at += len;
    return true;
}

bool warc_stream_digest(int fd, struct str head, struct warc_stream_digests *digests,
                        struct error *err)
{
    EVP_MD_CTX *payload = mem_check(EVP_MD_CTX_new());
    EVP_MD_CTX *block = mem_check(EVP_MD_CTX_new());
    struct buf step = {0};
    bool ok;
    EVP_DigestInit_ex(payload, EVP_sha1(), NULL);
    EVP_DigestInit_ex(block, EVP_sha1(), NULL);
    EVP_DigestUpdate(block, head.ptr, head.len);
    for (off_t at = 0; (ok = read_step(fd, &at, &step, err)) && step.len;) {
        EVP_DigestUpdate(payload, step.ptr, step.len);
        EVP_DigestUpdate(block, step.ptr, step.len);
    }
    EVP_DigestFinal_ex(payload, digests->payload, NULL);
    EVP_DigestFinal_ex(block, digests->block, NULL);
    EVP_MD_CTX_free(payload);
    EVP_MD_CTX_free(block);
    buf_clear(&step);
    return ok;
}

/* Most large files are compressed already, and deflating one would hold the updater for minutes. */
static int level_for(struct str sample)
{
    uLongf len = compressBound(sample.len);
    Bytef *packed = mem_resize(NULL, len, 1);
    compress2(packed, &len, (const Bytef *)sample.ptr, sample.len, Z_BEST_SPEED);
    free(packed);
    return len < sample.len - sample.len / 8 ? Z_BEST_SPEED : Z_NO_COMPRESSION;
}

static bool pack(z_stream *stream, struct str bytes, int flush, struct warc_file *file,
                 struct error *err)
{
    char packed[STEP_BYTES / 4];
    bool ok;
    stream->next_in = (const Bytef *)bytes.ptr;
    stream->avail_in = (uInt)bytes.len;
    do {
        stream->next_out = (Bytef *)packed;
        stream->avail_out = sizeof packed;
        deflate(stream, flush);
        ok = warc_file_append(file, (struct str){packed, sizeof packed - stream->avail_out},
                              STR(""), err);
    } while (ok && stream->avail_out == 0);
    return ok;
}

bool warc_stream_append(struct warc_file *file, struct str start, int fd, struct error *err)
{
    z_stream stream = {0};
    struct buf step = {0};
    off_t at = 0;
    bool ok = read_step(fd, &at, &step, err);
    mem_check(deflateInit2(&stream, level_for(buf_str(&step)), Z_DEFLATED, GZIP_WINDOW_BITS,
                           MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK
                  ? &stream
                  : NULL);
    ok = ok && pack(&stream, start, Z_NO_FLUSH, file, err);
    while (ok && step.len) {
        ok = pack(&stream, buf_str(&step), Z_NO_FLUSH, file, err) && read_step(fd, &at, &step, err);
    }
    ok = ok && pack(&stream, STR("\r\n\r\n"), Z_FINISH, file, err);
    deflateEnd(&stream);
    buf_clear(&step);
    return ok;
}
