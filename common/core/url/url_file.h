/* The name under which a URL's answer is saved, as a path relative to a folder. Pure.
 *
 * A name has no part that starts with a dot, so it cannot leave the folder. No two URLs get the
 * same name, on a file system that ignores letter case either, and no file has a folder's name.
 * A stored format, since a round looks for a file under its name. */
#pragma once

#include "common/core/url/url.h"

/* `row` is that of the URL's record. Returns the name, for free(). */
char *url_file_name(const struct url *url, int64_t row);
