/* How the path of a link differs from that of its page. Pure. */
#pragma once

#include "common/core/base/str.h"

/* A path without any final slash; that without its last segment; and that segment with its slash.
 */
struct str segments_trim(struct str path);
struct str segments_folder(struct str path);
struct str segments_last(struct str path);
size_t segments_count(struct str path);

/* Returns the segments that the link has beyond its page's, if it has all of those; or none. The
 * page's last segment may be missing, as it is from a relative link. */
struct str segments_added(struct str page, struct str link);

/* Whether the link's last segment is a list, such as "red+wool", that shares a member with its
 * page's last segment in the same folder. */
bool segments_combine(struct str page, struct str link);

/* Returns the one segment of a deep link that its page lacks, as when a filter is changed. If it
 * has no such segment, as when a filter is removed, returns its last. Otherwise returns none. */
struct str segments_changed(struct str page, struct str link);
