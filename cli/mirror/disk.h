/* The files of a mirror. Each is named by a path within its folder, and no symbolic link there is
 * ever followed. Where a function fails, errno says why. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

/* For one thread. */
struct disk {
    int root;
    int parent;             /* the folder that was used last, or -1 */
    struct buf parent_name; /* and its path */
};

enum disk_thing {
    DISK_NOTHING,
    DISK_FILE,
    DISK_FOLDER,
    DISK_OTHER, /* a link or the like, or something in the place of a folder on the way */
};

/* Makes the folder if need be. Close it either way. */
bool disk_open(struct disk *disk, const char *path, struct error *err);
void disk_close(struct disk *disk);

enum disk_thing disk_look(struct disk *disk, const char *name);

/* Appends the contents of a file. */
bool disk_read(struct disk *disk, const char *name, struct buf *out);

/* Both make the folders on the way, and replace a file only by a whole one. A file that is as
 * it should be is left alone, so that backups and rsync see only what has changed. */
bool disk_write(struct disk *disk, const char *name, struct str bytes);
bool disk_link_or_copy(struct disk *disk, const char *name, const char *source);

/* Removes a file, and the folders that this leaves empty. */
bool disk_remove(struct disk *disk, const char *name);
