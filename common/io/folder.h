/* Folders that results are written into. Where no error is passed, errno says what failed. */
#pragma once

#include "common/core/base/error.h"
#include "common/core/base/str.h"

/* Like mkdir -p. */
bool folder_make(const char *path);

/* Makes the folder if need be and checks that it is writable. Returns a descriptor, or -1. */
int folder_open(const char *path, struct error *err);

enum folder_walk {
    FOLDER_ONLY_LOOK,
    FOLDER_MAKE, /* the folders that are missing */
};

/* Opens the folder that the relative `*path` lies in, following no link, and leaves the file's name
 * in `*path`. Returns a descriptor, or -1. */
int folder_open_parent(int root, const char **path, enum folder_walk walk);

enum folder_sync {
    FOLDER_CACHED,
    FOLDER_DURABLE, /* on disk by the time the call returns */
};

/* Puts a whole file in the place of `name`. A link there is replaced, not followed. */
bool folder_replace(int folder, const char *name, struct str bytes, enum folder_sync sync);

bool folder_write_all(int fd, struct str bytes);
