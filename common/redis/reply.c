#include "common/redis/reply.h"

size_t reply_count(const redisReply *array)
{
    return array && array->type == REDIS_REPLY_ARRAY ? array->elements : 0;
}

const redisReply *reply_at(const redisReply *array, size_t index)
{
    return index < reply_count(array) ? array->element[index] : NULL;
}

struct str reply_str(const redisReply *reply)
{
    return reply ? (struct str){reply->str, reply->len} : STR_NONE;
}

int64_t reply_int(const redisReply *reply)
{
    int64_t number;
    if (reply && reply->type == REDIS_REPLY_INTEGER) {
        return reply->integer;
    }
    return str_to_int(reply_str(reply), &number) ? number : 0;
}

bool reply_is_error(const redisReply *reply, const char *code)
{
    return reply && reply->type == REDIS_REPLY_ERROR && str_starts(reply_str(reply), code);
}

const redisReply *reply_get(const redisReply *fields, const char *name)
{
    for (size_t i = 0; i < reply_count(fields); i += 2) {
        if (str_is(reply_str(reply_at(fields, i)), name)) {
            return reply_at(fields, i + 1);
        }
    }
    return NULL;
}

struct str reply_get_str(const redisReply *fields, const char *name)
{
    return reply_str(reply_get(fields, name));
}

int64_t reply_get_int(const redisReply *fields, const char *name)
{
    return reply_int(reply_get(fields, name));
}
