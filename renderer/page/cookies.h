/* Cookies between a jar's lines and the DevTools protocol's JSON. Pure. */
#pragma once

#include "common/core/base/buf.h"

/* Appends an array for Storage.setCookies. */
void cookies_to_browser(struct str lines, struct buf *out);

/* Appends a line for each cookie of Storage.getCookies's `array` that a script of `host` has set.
 * `names` is a JSON array of the names that scripts have set. */
void cookies_from_browser(struct str array, struct str names, struct str host, struct buf *lines);
