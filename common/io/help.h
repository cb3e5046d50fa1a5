/* --help, --help-all and --version, on standard output. */
#pragma once

#include "common/io/usage.h"

/* The usage's common flags if it names any, and otherwise the same as help_print_all(). */
void help_print(const struct usage *usage);
void help_print_all(const struct usage *usage);
void help_print_version(void);

/* The table of crawl settings, each as `prefix`NAME`separator`VALUE. */
void help_print_settings(const char *prefix, const char *separator);
