/* The names of a mirror's files, as paths relative to its folder. Pure.
 *
 * A name has no part that starts with a dot, so it cannot leave the folder, and no character that
 * a common file system refuses. Two URLs may get the same name; naming.h tells them apart. */
#pragma once

#include "common/core/url/url.h"

/* Appends the name that suits `url`. A browser takes a file's type from its name, so the name ends
 * as `type` demands, which is in lower case and may be absent. Returns whether its last part is
 * just as in the URL. */
bool file_name_of(struct buf *name, const struct url *url, struct str type);

/* Whether a browser would take the file for the right `type`. */
bool file_name_suits(struct str name, struct str type);

/* Appends `name` with `digest` before its extension. */
void file_name_add_digest(struct buf *out, struct str name, uint32_t digest);

/* Whether the name stays inside the folder, and is not a hidden one. */
bool file_name_is_safe(struct str name);

/* Appends the relative URL by which the file `from` reaches the file `to`. */
void file_name_add_link(struct buf *out, struct str from, struct str to);
