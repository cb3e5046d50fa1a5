/* A file that takes the place of its predecessor only once it is whole. */
#pragma once

#include <stdio.h>

#include "common/core/base/error.h"
#include "common/core/base/str.h"

struct atomic_file {
    FILE *stream;
    char *path;
    char *draft; /* NULL for stdout, a pipe or a device, which are written directly */
    int failure; /* the first errno */
};

/* "-" is stdout. Once this has succeeded, close or abandon the file. */
bool atomic_file_open(struct atomic_file *file, const char *path, struct error *err);

/* False if this or an earlier write failed; closing says why. */
bool atomic_file_add(struct atomic_file *file, struct str bytes);

bool atomic_file_close(struct atomic_file *file, struct error *err);
void atomic_file_abandon(struct atomic_file *file);
