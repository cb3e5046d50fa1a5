/* Whole files. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

/* Appends the file at `path`, or standard input for "-". One larger than `most` bytes is refused.
 */
bool file_read(const char *path, size_t most, struct buf *out, struct error *err);

/* The same, but a gzip file is unpacked, and `most` bounds what it unpacks to. One that is cut or
 * damaged is refused. */
bool file_read_unpacked(const char *path, size_t most, struct buf *out, struct error *err);

/* What a message calls the file at `path`. */
const char *file_name(const char *path);
