/* Reads crawl.yaml from memory. What its keys mean is the caller's business. */
#pragma once

#include <jansson.h>

#include "common/core/base/error.h"
#include "common/core/base/str.h"

/* The document as an object in file order, for json_decref(). Every scalar is a string, except
 * that an empty value, ~ and null are null. Aliases and merge keys (<<) are expanded; a file with
 * no content is an empty object. NULL if it is refused: `err` has the line and the cure. */
json_t *crawl_file_read(struct str bytes, struct error *err);

/* The line of the top-level `key` or, given a `host`, of the key under hosts: HOST:. For a key
 * that is not written there, the line of the host; failing that, 0. */
int crawl_file_line(struct str bytes, const char *host, const char *key);
