/* Writes found links to SQLite, many with each statement, so that they share the cost of opening
 * its tables. Private to this layer. After a failure the connection has the error. */
#pragma once

#include <sqlite3.h>

#include "common/store/store.h"

bool sqlite_links_prepare(sqlite3 *handle, sqlite3_stmt **statement);

/* The caller must have begun a transaction. */
bool sqlite_links_write(sqlite3_stmt *statement, const struct store_links *links);
