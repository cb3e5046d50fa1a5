/* One request and its response, as they are handed to the archive. */
#pragma once

#include "common/core/base/str.h"

/* A head is a raw HTTP header block that ends in a blank line. */
struct warc_exchange {
    struct str url;
    struct str fetched_at;    /* such as 2027-01-02T03:00:01.250Z */
    struct str address;       /* the server's IP address; may be absent */
    struct str request_head;  /* without credentials */
    struct str response_head; /* the final one only; may start with "HTTP/2 200" */
    struct str body;          /* without its chunking, but still with its content encoding */
    struct str dom;           /* what a browser has made of the body; or empty */
    bool has_file;            /* then `body` is empty, and the next two give the body */
    int body_fd;
    int64_t file_bytes;
    bool truncated;
    bool had_request_body; /* which is left out, for it may hold credentials */
};
