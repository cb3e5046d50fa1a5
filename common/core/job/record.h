/* A record: what the store keeps of a job. One table of keys yields its JSON and its columns. */
#pragma once

#include "common/core/base/buf.h"

/* A stored format. Each key is a column of the store, so a new one needs a step in
 * common/store/migrate.c. The order of the extra keys gives the bits of `kept`, in the store and
 * between stages, so a new extra key goes last among them. */
enum record_key {
    RECORD_URL,
    RECORD_METHOD,
    RECORD_OUTCOME,
    RECORD_STATUS,
    RECORD_TITLE,
    RECORD_CONTENT_TYPE,
    RECORD_BYTES,
    RECORD_TRUNCATED,
    RECORD_LOCATION,
    RECORD_ROUND,
    RECORD_DEPTH,
    RECORD_PARENT,
    RECORD_FETCHED_AT, /* on every record; its text sorts by time, and decides which is newer */
    RECORD_ELAPSED_MS,
    RECORD_ATTEMPTS,
    RECORD_ERROR,
    RECORD_ERROR_DETAIL,
    RECORD_ID,
    RECORD_META,
    RECORD_CHANGE,
    RECORD_FIRST_SEEN_AT,
    RECORD_CHANGED_AT,
    RECORD_DUPLICATE_OF,
    RECORD_RENDERED,
    RECORD_FILE,
    RECORD_SHA256,
    /* The extra keys, which a record shows only if they were asked for. */
    RECORD_LINKS,
    RECORD_HEADERS,
    RECORD_BODY,
    RECORD_BODY_BASE64,
    RECORD_TIMELINE,
    RECORD_METADATA,
    RECORD_TEXT,
    RECORD_MARKDOWN,
    RECORD_FIELDS,
    RECORD_ITEMS,
    RECORD_PREVIOUS, /* the fields as the round before found them, if the page has changed since */
    RECORD_KEY_COUNT,
    /* Cells that go to the store, and are no keys of the record. */
    RECORD_REFRESH_STATE = RECORD_KEY_COUNT, /* see refresh_state.h */
    RECORD_DIFFERENCES, /* [[field, old, new]...] from the round before, for the history */
    RECORD_LASTMODS,    /* a sitemap's {url: time} */
    RECORD_BODY_DIGEST, /* these two find duplicates; see parser/duplicates/digests.h */
    RECORD_TEXT_DIGEST,
    RECORD_UNINDEXED,  /* why search engines are to pass the page over: noindex or canonical */
    RECORD_LINK_NOTES, /* for the link checker; see parser/page/link_notes.h */
    RECORD_CELL_COUNT,
    RECORD_FIRST_EXTRA = RECORD_LINKS,
};

#define RECORD_BIT(key) (INT64_C(1) << (key))

/* A value is held as text: the string itself, decimal digits, "true" or "false", or JSON. */
enum record_type {
    RECORD_TYPE_TEXT,
    RECORD_TYPE_INT,
    RECORD_TYPE_BOOL,
    RECORD_TYPE_JSON,
};

/* Zeroed, every key is null. */
struct record {
    int64_t row;  /* with the URL, names the store's row; 0 for the URL's shared row */
    int64_t kept; /* bits of the extra keys that are shown even when null */

    int64_t present;
    struct record_cell {
        size_t at, len;
    } cells[RECORD_CELL_COUNT];
    struct buf values;
};

/* `kept` is stored with its bits counted from the first extra key. This reverses that. */
int64_t record_kept_bits(int64_t stored);

const char *record_key_name(enum record_key key);
enum record_type record_key_type(enum record_key key);
bool record_key_find(struct str name, enum record_key *key);

void record_clear(struct record *record);

/* `to` is zeroed or in use. */
void record_copy(struct record *to, const struct record *from);

/* Makes every key null and keeps the memory. */
void record_reset(struct record *record);

/* Copies `value`, which must not point into the record; absent means null. Text is made valid
 * UTF-8 without NULs, and other types must be well formed already. */
void record_set(struct record *record, enum record_key key, struct str value);
void record_set_text(struct record *record, enum record_key key, const char *text);
void record_set_int(struct record *record, enum record_key key, int64_t value);
void record_set_bool(struct record *record, enum record_key key, bool value);

/* Absent if null; else followed by a NUL, and valid until the record next changes. */
struct str record_get(const struct record *record, enum record_key key);

/* 0 if null. */
int64_t record_get_int(const struct record *record, enum record_key key);

/* Whether the answer, which must have its `headers`, may serve a later request for its URL. */
bool record_may_be_reused(const struct record *record);

/* Appends one key's value as JSON. */
void record_write_value(const struct record *record, enum record_key key, struct buf *out);

/* Appends the object that users see, on one line. */
void record_write(const struct record *record, struct buf *out);

/* For the way between stages: every cell that is not null. `kept` and `row` are not in it. */
void record_write_sparse(const struct record *record, struct buf *out);

/* Sets the keys found in either form, ignoring unknown ones. */
void record_read(struct record *record, struct str json);
