/* An HTTP message as an archive holds it. */
#pragma once

#include "common/core/base/buf.h"

/* Appends the head of a request or response in HTTP/1's syntax, made true of a body of `body_len`:
 * framing headers that no longer apply are kept under "X-Crawler-", and cookies lose their values.
 */
void warc_http_add_head(struct buf *out, struct str head, size_t body_len);
