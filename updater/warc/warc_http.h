/* An HTTP message as an archive holds it. */
#pragma once

#include "common/core/base/buf.h"

/* Appends a request or response in HTTP/1's syntax, with a head that is true of `body`: framing
 * headers that no longer apply are kept under "X-Crawler-", and cookies lose their values. */
void warc_http_add(struct buf *out, struct str head, struct str body);
