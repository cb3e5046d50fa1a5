/* Learns why an HTTP/2 stream was closed, which libcurl knows and does not tell.
 *
 * libcurl treats a stream that the server refused just as one whose connection died, and only the
 * first proves that a POST was not processed (RFC 9113, section 8.7). So this module defines the
 * functions of nghttp2 by which libcurl opens a stream and hears of its close, and passes each call
 * on. Where libcurl is linked in a way that bypasses them, no stream counts as refused, which is
 * safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

/* The error codes of RFC 9113, section 7, that matter here. */
enum http2_error {
    HTTP2_NO_ERROR = 0,
    HTTP2_PROTOCOL_ERROR = 1,
    HTTP2_FLOW_CONTROL_ERROR = 3,
    HTTP2_FRAME_SIZE_ERROR = 6,
    HTTP2_REFUSED_STREAM = 7, /* also for a stream past the last that a GOAWAY names */
    HTTP2_COMPRESSION_ERROR = 9,
    HTTP2_INADEQUATE_SECURITY = 12,
    HTTP2_HTTP_1_1_REQUIRED = 13,
};

/* The stream of one request, if that is made in HTTP/2. Zeroed is ready. */
struct http2_stream {
    uint32_t error; /* with which it was closed */

    /* Private. */
    void *session;
    int32_t id;
    LIST_ENTRY(http2_stream) link;
};

/* Says that libcurl is about to send this request, so that the next stream to open is its own. */
void http2_expect(struct http2_stream *stream);

/* Must be called before the stream is freed. */
void http2_forget(struct http2_stream *stream);

/* Returns what is wrong if `error` shows that HTTP/2 does not work with the server, or else NULL.
 */
const char *http2_fault(uint32_t error);
