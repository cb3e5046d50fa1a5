/* Reads the cookies that browsers and their tools export: a Netscape cookies.txt, or JSON. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

/* Appends the file's cookies to `lines`, as the lines of a cookies.txt. Those that have expired are
 * left out, and counted in a warning. Fails if the file has no cookie, or anything but cookies and
 * comments. No message shows a cookie. */
bool cookies_file_read(const char *path, struct buf *lines, struct error *err);
