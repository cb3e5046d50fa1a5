/* Tells a file's name from the ways in which people write a database server's address. */
#pragma once

#include <stdbool.h>

/* Whether `location` is a URL or a connection string, of any database and however mistyped. */
bool location_is_for_a_server(const char *location);
