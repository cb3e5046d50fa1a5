/* Writes a store's records out, in constant memory. export.c has the table of formats. */
#pragma once

#include "common/export/request.h"

/* Both fail with a message that lists the choices. The path "-" means JSON Lines. */
bool export_format_of_name(const char *name, const struct export_format **format,
                           struct error *err);
bool export_format_of_path(const char *path, const struct export_format **format,
                           struct error *err);

/* A file is replaced whole or not at all, and missing folders are made. */
export_write_fn export_write;

/* Prints one record on stdout, as a line of JSON. */
void export_print_record(const struct record *record);
