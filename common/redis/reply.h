/* Reading a reply of Redis without checking its shape first. */
#pragma once

#include <hiredis.h>

#include "common/core/base/str.h"

/* These take any reply, even NULL, and give NULL, absent or 0 for one of another shape. */
const redisReply *reply_at(const redisReply *array, size_t index);
size_t reply_count(const redisReply *array);
struct str reply_str(const redisReply *reply);
int64_t reply_int(const redisReply *reply);

/* The same for a field of a reply that has names and values in turn. */
const redisReply *reply_get(const redisReply *fields, const char *name);
struct str reply_get_str(const redisReply *fields, const char *name);
int64_t reply_get_int(const redisReply *fields, const char *name);

/* Whether it is an error whose first word is `code`. */
bool reply_is_error(const redisReply *reply, const char *code);
