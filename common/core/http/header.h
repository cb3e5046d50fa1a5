/* HTTP header lines: reading a block of them, and judging one that a user wrote. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

/* Steps through the "Name: value" lines of a block; `rest` starts as the whole. Other lines, such
 * as the status line, are passed over. */
bool header_next(struct str *rest, struct str *name, struct str *value);

/* The first value of the header `name`, or absent. */
struct str header_find(struct str block, const char *name);

/* Appends every value of the header `name`, joined by commas. */
void header_join(struct str block, const char *name, struct buf *out);

/* Appends one line. */
void header_add(struct buf *block, struct str name, struct str value);

/* Whether `text` may be a method or a header's name (RFC 9110's token). */
bool header_is_token(struct str text);

/* Refuses what would change the request around the header. The error never shows the value. */
bool header_check(struct str name, struct str value, struct error *err);

/* Whether it may be a credential. Those go by any name, so all are but a few standard ones. */
bool header_is_secret(struct str name);
