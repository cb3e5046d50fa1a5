/* A folder with one Markdown file for each good page. */
#pragma once

#include "common/core/url/url.h"
#include "common/export/request.h"

/* Appends the relative path of the file for `url`, whose record has `row`. It is ASCII, under
 * 2,000 bytes, has no part that starts with a dot, and is no other record's file or folder. */
void markdown_folder_path(struct buf *path, const struct url *url, int64_t row);

export_write_fn markdown_folder_write;
