/* A record whose payload is a file of any size, in constant memory. */
#pragma once

#include <openssl/sha.h>

#include "updater/warc/warc_file.h"

struct warc_stream_digests {
    unsigned char payload[SHA_DIGEST_LENGTH], block[SHA_DIGEST_LENGTH];
};

/* The block is `head` and then the file. */
bool warc_stream_digest(int fd, struct str head, struct warc_stream_digests *digests,
                        struct error *err);

/* Appends one gzip member of `start`, the file and the record's ending. */
bool warc_stream_append(struct warc_file *file, struct str start, int fd, struct error *err);
