/* Archives HTTP exchanges as WARC/1.1 files in a folder, each with a CDXJ index beside it. Any
 * number of writers may share the folder. A writer may be used by any one thread at a time. */
#pragma once

#include "common/core/base/error.h"
#include "updater/warc/warc_exchange.h"

/* Makes the folder if need be, and repairs the files there whose writers have died. A file is
 * closed once it has reached `rotate_bytes`. NULL on failure. */
struct warc *warc_open(const char *dir, int64_t rotate_bytes, struct error *err);

/* On true the exchanges are on disk. On false none of them is, so it is right to try again.
 * One without a response's head or an http(s) URL is passed over. */
bool warc_write(struct warc *warc, const struct warc_exchange *exchanges, size_t count,
                struct error *err);

/* Sorts the last index; if that fails, the next warc_open() does it. Accepts NULL. */
void warc_close(struct warc *warc);
