/* Turning bytes into text, and into forms that are safe to show. */
#pragma once

#include <jansson.h>

#include "common/core/base/buf.h"

/* Appends `bytes`, which are in iconv's `encoding`, as UTF-8. Whatever is not valid there becomes
 * U+FFFD. Returns false, appending nothing, if iconv lacks the encoding. */
bool text_add_decoded(struct buf *out, struct str bytes, const char *encoding);

enum text_decoding {
    TEXT_DECODED,
    TEXT_INVALID,
    TEXT_UNKNOWN_ENCODING,
};

/* The same, but it stops before the first bytes that are not valid. */
enum text_decoding text_add_decoded_strictly(struct buf *out, struct str bytes,
                                             const char *encoding);

bool text_is_ascii(struct str bytes);
bool text_is_utf8(struct str bytes);

/* The same, but the last character may be incomplete. */
bool text_is_start_of_utf8(struct str bytes);

/* Appends `bytes` as valid UTF-8. */
void text_add_utf8(struct buf *out, struct str bytes);

/* The same as a JSON string, for json_decref(). */
json_t *text_to_json(struct str bytes);

/* Like text_add_utf8(), with control characters spelled out so that no terminal acts on them. */
void text_add_printable(struct buf *out, struct str bytes);

/* What follows the first "password=" or the like, as in a connection string; absent if none does.
 */
struct str text_find_password(struct str text);

void text_add_base64(struct buf *out, struct str bytes);

/* Appends the bytes that `base64` stands for; false if it is malformed. */
bool text_add_from_base64(struct buf *out, struct str base64);
