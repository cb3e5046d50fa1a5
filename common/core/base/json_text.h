/* JSON as text, with no tree in between. jansson validates what users write; this carries values
 * on untouched (19.99 stays 19.99) and keeps allocation off the path that every page takes. */
#pragma once

#include "common/core/base/buf.h"

/* Appends `bytes` as a JSON string. Invalid UTF-8 becomes U+FFFD. */
void json_text_string(struct buf *out, struct str bytes);

/* Appends a comma, unless `out` ends where a first element or member begins. */
void json_text_next(struct buf *out);

/* Appends `array`, which may be absent, up to where one more element would go. */
void json_text_reopen(struct buf *out, struct str array);

/* Each appends one member of the object being written. Absent strings are left out. */
void json_text_key(struct buf *out, const char *key);
void json_text_put(struct buf *out, const char *key, struct str json);
void json_text_put_string(struct buf *out, const char *key, struct str bytes);
void json_text_put_int(struct buf *out, const char *key, int64_t value);
void json_text_put_if_true(struct buf *out, const char *key, bool value);

/* Appends a member as json_text_member() gave it, with its key still escaped. */
void json_text_put_member(struct buf *out, struct str key, struct str json);

/* Appends valid `json` without the white space between its tokens. */
void json_text_compact(struct buf *out, struct str json);

/* Step through an object's members or an array's elements; `rest` starts as the whole. Keys come
 * without quotes and values as JSON. Malformed text ends the walk early, and safely. */
bool json_text_member(struct str *rest, struct str *key, struct str *value);
bool json_text_element(struct str *rest, struct str *value);

/* The value of an object's member as JSON, or absent. */
struct str json_text_get(struct str object, const char *key);

/* Appends the text of the JSON string `value`; false if it is not one. */
bool json_text_unquote(struct buf *out, struct str value);

/* The text of the JSON string `value`, for free(); NULL if it is not one. */
char *json_text_dup(struct str value);

/* The JSON integer `value`, or 0 if it is not one. */
int64_t json_text_int(struct str value);

/* The text of a string that has no escapes, in place. Absent for any other value. */
struct str json_text_plain(struct str value);
