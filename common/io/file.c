#include "common/io/file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "common/core/base/units.h"

enum {
    CHUNK_BYTES = 64 * 1024
};

static bool is_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *file_name(const char *path)
{
    return is_stdin(path) ? "standard input" : path;
}

static bool cannot_read(const char *path, const char *cause, struct error *err)
{
    return error_set(err, "cannot read %s: %s", file_name(path), cause);
}

static bool check_size(const char *path, size_t size, size_t most, struct error *err)
{
    return size <= most ||
           error_set(err, "%s is larger than %s", file_name(path), units_size((int64_t)most).text);
}

bool file_read(const char *path, size_t most, struct buf *out, struct error *err)
{
    FILE *file = is_stdin(path) ? stdin : fopen(path, "rbe");
    if (!file) {
        return cannot_read(path, strerror(errno), err);
    }
    size_t start = out->len;
    while (out->len - start <= most && !feof(file) && !ferror(file)) {
        buf_commit(out, fread(buf_reserve(out, CHUNK_BYTES), 1, CHUNK_BYTES, file));
    }
    bool ok = !ferror(file) || cannot_read(path, strerror(errno), err);
    if (file != stdin) {
        fclose(file);
    }
    return ok && check_size(path, out->len - start, most, err);
}

/* Returns why reading stopped before the end, or NULL. */
static const char *gzip_fault(gzFile file)
{
    int code;
    gzerror(file, &code);
    switch (code) {
    case Z_OK:
        return NULL;
    case Z_ERRNO:
        return strerror(errno);
    case Z_BUF_ERROR:
        return "its gzip data is cut short; get the whole file";
    default:
        return "its gzip data is damaged; get the file again";
    }
}

bool file_read_unpacked(const char *path, size_t most, struct buf *out, struct error *err)
{
    gzFile file = is_stdin(path) ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (!file) {
        return cannot_read(path, strerror(errno), err);
    }
    size_t start = out->len;
    for (int count = CHUNK_BYTES; count == CHUNK_BYTES && out->len - start <= most;) {
        count = gzread(file, buf_reserve(out, CHUNK_BYTES), CHUNK_BYTES);
        buf_commit(out, count > 0 ? (size_t)count : 0);
    }
    const char *fault = gzip_fault(file);
    bool ok = !fault || cannot_read(path, fault, err);
    gzclose(file);
    return ok && check_size(path, out->len - start, most, err);
}
