/* Turns a seed file's bytes into UTF-8 text. The character set is never guessed. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

/* Makes `bytes`, which are in iconv's `encoding` or else in UTF-8, into text with no byte order
 * mark. The text may be kept in `room`. False, with the cure, if they are not such text. */
bool seed_encoding_decode(struct str *bytes, const char *encoding, struct buf *room,
                          struct error *err);
