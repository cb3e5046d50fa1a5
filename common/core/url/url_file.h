/* The name under which a URL's answer is saved, as a path relative to a folder. Pure.
 *
 * A name has no part that starts with a dot, so it cannot leave the folder. No two URLs get the
 * same name, on a file system that ignores letter case either, and no file has a folder's name.
 * A stored format, since a round looks for a file under its name. */
#pragma once

#include "common/core/url/url.h"

/* `row` is that of the URL's record. Returns the name, for free(). */
char *url_file_name(const struct url *url, int64_t row);

/* The parts that the names in a folder of Markdown have too. The first says whether the origin and
 * the path are all that tells the record from others. The port follows the host, unless it is that
 * of https. The digest begins with a '~', which a name has nowhere else. */
bool url_file_is_known_by_path(const struct url *url, int64_t row);
void url_file_add_port(struct buf *name, const struct url *url);
void url_file_add_digest(struct buf *name, const struct url *url, int64_t row);
