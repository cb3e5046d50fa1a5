/* The flags that `trawl get` borrows from curl, turned into a job. */
#pragma once

#include "common/core/base/buf.h"
#include "common/io/flags.h"

extern const struct flag CURL_FLAGS[];

/* Appends the JSON job that asks for `url` as the flags say. */
bool curl_flags_write_job(const struct flags *flags, const char *url, struct buf *job,
                          struct error *err);
