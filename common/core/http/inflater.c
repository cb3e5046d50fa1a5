#include "common/core/http/inflater.h"

#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>

#include "common/core/base/mem.h"

/* Bits of a z_stream's data_type. */
enum {
    IN_LAST_BLOCK = 64,
    AT_END_OF_BLOCK = 128
};

struct inflater {
    z_stream stream;
    enum inflater_format format;
    bool ended;           /* a whole stream or member has been read */
    bool past_last_block; /* of this stream or member, so that only its checksum is left */
    bool stopped;
};

struct inflater *inflater_new(enum inflater_format format)
{
    static const int window_bits[] = {
        [INFLATER_GZIP] = MAX_WBITS + 16, [INFLATER_ZLIB] = MAX_WBITS, [INFLATER_RAW] = -MAX_WBITS};
    struct inflater *inflater = mem_new(sizeof *inflater);
    inflater->format = format;
    return mem_check(inflateInit2(&inflater->stream, window_bits[format]) == Z_OK ? inflater
                                                                                  : NULL);
}

void inflater_free(struct inflater *inflater)
{
    if (inflater) {
        inflateEnd(&inflater->stream);
        free(inflater);
    }
}

size_t inflater_run(struct inflater *inflater, struct str *input, char *out, size_t room)
{
    z_stream *stream = &inflater->stream;
    stream->next_in = (const Bytef *)input->ptr;
    stream->avail_in = (uInt)str_head(*input, UINT_MAX).len;
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)(room < UINT_MAX ? room : UINT_MAX);
    uInt offered = stream->avail_in;
    for (bool goes_on = true; goes_on && !inflater->stopped;) {
        int status = inflate(stream, Z_BLOCK);
        bool ended_block = stream->data_type & AT_END_OF_BLOCK;
        goes_on = status != Z_BUF_ERROR || ended_block;
        inflater->past_last_block |= ended_block && stream->data_type & IN_LAST_BLOCK;
        if (status == Z_STREAM_END) {
            inflater->past_last_block = false;
            inflater->ended = true;
            inflater->stopped = inflater->format != INFLATER_GZIP;
            inflateReset(stream);
        } else {
            inflater->stopped = status != Z_OK && status != Z_BUF_ERROR;
        }
    }
    *input = str_skip(*input, offered - stream->avail_in);
    return (size_t)((char *)stream->next_out - out);
}

bool inflater_stopped(const struct inflater *inflater)
{
    return inflater->stopped;
}

bool inflater_is_unfinished(const struct inflater *inflater)
{
    return !inflater->stopped && !inflater->past_last_block && inflater_problem(inflater);
}

const char *inflater_problem(const struct inflater *inflater)
{
    /* What follows a member and yields nothing is padding, not another member. */
    if (inflater->ended && inflater->stream.total_out == 0) {
        return NULL;
    }
    return inflater->stream.msg ? inflater->stream.msg : "the data ends early";
}
