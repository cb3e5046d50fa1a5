#include "fetcher/http/http2.h"

#include <dlfcn.h>

#include <stddef.h>

typedef int close_fn(void *session, int32_t stream_id, uint32_t error, void *context);
typedef int32_t submit_fn(void *session, const void *priority, const void *headers, size_t count,
                          const void *body, void *context);

/* These are globals because nghttp2 passes along no context but libcurl's. */
static close_fn *tell_libcurl;
static struct http2_stream *next_to_open;
static LIST_HEAD(, http2_stream) open_streams;

void http2_expect(struct http2_stream *stream)
{
    next_to_open = stream;
}

void http2_forget(struct http2_stream *stream)
{
    next_to_open = next_to_open == stream ? NULL : next_to_open;
    if (stream->session) {
        LIST_REMOVE(stream, link);
        stream->session = NULL;
    }
}

static int on_stream_close(void *session, int32_t stream_id, uint32_t error, void *context)
{
    struct http2_stream *stream = error == HTTP2_NO_ERROR ? NULL : LIST_FIRST(&open_streams);
    while (stream && (stream->session != session || stream->id != stream_id)) {
        stream = LIST_NEXT(stream, link);
    }
    if (stream) {
        stream->error = error;
    }
    return tell_libcurl(session, stream_id, error, context);
}

/* The dynamic linker prefers the next two definitions to nghttp2's own. */

void nghttp2_session_callbacks_set_on_stream_close_callback(void *callbacks, close_fn *callback)
{
    void (*set_callback)(void *, close_fn *) = dlsym(RTLD_NEXT, __func__);
    tell_libcurl = callback;
    set_callback(callbacks, on_stream_close);
}

int32_t nghttp2_submit_request(void *session, const void *priority, const void *headers,
                               size_t count, const void *body, void *context)
{
    static submit_fn *submit;
    submit = submit ? submit : (submit_fn *)dlsym(RTLD_NEXT, __func__);
    int32_t id = submit(session, priority, headers, count, body, context);
    if (next_to_open) {
        *next_to_open = (struct http2_stream){.session = session, .id = id};
        LIST_INSERT_HEAD(&open_streams, next_to_open, link);
        next_to_open = NULL;
    }
    return id;
}

const char *http2_fault(uint32_t error)
{
    switch (error) {
    case HTTP2_HTTP_1_1_REQUIRED:
    case HTTP2_INADEQUATE_SECURITY:
        return "the server requires HTTP/1.1";
    case HTTP2_PROTOCOL_ERROR:
    case HTTP2_FLOW_CONTROL_ERROR:
    case HTTP2_FRAME_SIZE_ERROR:
    case HTTP2_COMPRESSION_ERROR:
        return "the exchange broke the rules of HTTP/2";
    default:
        return NULL;
    }
}
