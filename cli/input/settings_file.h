/* What the keys of crawl.yaml mean: any setting, `hosts` with overrides, and `seeds`. */
#pragma once

#include "cli/input/seeds.h"

/* Notes its settings in `changes`, and adds its seeds to `seeds` unless that is NULL. */
bool settings_file_read(const char *path, json_t *edits, struct seeds *seeds, struct error *err);
