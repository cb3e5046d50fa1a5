/* One archive, STEM.warc.gz, and its index. While it is being written the index is STEM.cdxj.open,
 * in the order of the records and locked by the writer. It is also the archive's commit log: what
 * it does not list was never reported as written. Closing leaves the sorted STEM.cdxj. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

struct warc_file {
    int dir_fd; /* borrowed */
    char *stem;
    struct warc_part {
        char *name;
        int fd;
        int64_t size, committed_size;
    } archive, index;
    struct buf pending_index; /* index lines that wait for their records to be on disk */
};

bool warc_file_create(struct warc_file *file, int dir_fd, const char *stem, struct error *err);
bool warc_file_append(struct warc_file *file, struct str records, struct str index_lines,
                      struct error *err);
bool warc_file_sync(struct warc_file *file, struct error *err);

/* Rolling back cuts off what was appended since the last commit. */
void warc_file_commit(struct warc_file *file);
bool warc_file_roll_back(struct warc_file *file);

/* Cuts the archive to what its index lists, and removes it if that is nothing. The file is
 * released whatever the result. */
bool warc_file_close(struct warc_file *file, struct error *err);

/* Closes each file in the folder that is open but has no living writer. */
bool warc_file_repair_all(int dir_fd, struct error *err);
