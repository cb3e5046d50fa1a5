/* WARC/1.1 records in memory, each a gzip member of its own. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"
#include "updater/warc/warc_exchange.h"

struct warc_recorder {
    struct libdeflate_compressor *compressor;
    struct buf block, record;
};

struct warc_id {
    char text[37]; /* a random UUID */
};

struct warc_digest {
    char text[38]; /* "sha1:" and base 32, which is what replay tools compare */
};

struct warc_response {
    size_t at; /* where its record starts in the buffer; it runs to the end */
    struct warc_digest payload_digest;
    struct str unpacked; /* with a file: its record up to the file's bytes, in place of the above */
};

void warc_recorder_init(struct warc_recorder *recorder);
void warc_recorder_clear(struct warc_recorder *recorder);

struct warc_id warc_record_new_id(void);

/* Appends the warcinfo record that a file begins with. */
void warc_record_add_info(struct warc_recorder *recorder, const char *filename, const char *date,
                          struct buf *out);

/* Appends a conversion record if there is a DOM, a request record, and then a response record. The
 * response is last because a file ends where the last record in its index does. It fails only if
 * the exchange's file cannot be read. */
bool warc_record_add_exchange(struct warc_recorder *recorder, const struct warc_exchange *exchange,
                              struct buf *out, struct warc_response *response, struct error *err);
