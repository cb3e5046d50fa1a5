#include "updater/warc/warc_index.h"

#include <inttypes.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/http/header.h"

enum {
    STAMP_DIGITS = 14
};

struct pieces {
    struct str *items;
    size_t count, capacity;
};

static void add_piece(struct pieces *pieces, struct str piece)
{
    pieces->items = mem_grow(pieces->items, &pieces->capacity, pieces->count, sizeof piece);
    pieces->items[pieces->count++] = piece;
}

static int compare_bytes(const void *left, const void *right)
{
    const struct str *a = left;
    const struct str *b = right;
    int order = memcmp(a->ptr, b->ptr, a->len < b->len ? a->len : b->len);
    return order ? order : (a->len > b->len) - (a->len < b->len);
}

/* Frees the pieces. */
static void add_sorted(struct buf *out, struct pieces *pieces, const char *separator)
{
    if (pieces->count) {
        qsort(pieces->items, pieces->count, sizeof *pieces->items, compare_bytes);
    }
    for (size_t i = 0; i < pieces->count; i++) {
        buf_add_text(out, i ? separator : "");
        buf_add(out, pieces->items[i]);
    }
    free(pieces->items);
}

/* "www2.a.example" becomes "example,a". */
static void add_reversed_host(struct buf *out, struct str host)
{
    struct str rest = host;
    struct str first = str_cut(&rest, '.');
    int64_t number;
    if (rest.ptr && str_starts(first, "www") &&
        (first.len == 3 || (first.ptr[3] != '-' && str_to_int(str_skip(first, 3), &number)))) {
        host = rest;
    }
    for (const char *dot; (dot = memrchr(host.ptr, '.', host.len));) {
        size_t before = (size_t)(dot - host.ptr);
        buf_add(out, str_skip(host, before + 1));
        buf_add_char(out, ',');
        host.len = before;
    }
    buf_add(out, host);
}

/* The SURT form that replay tools look up: in lower case, with the query's parts in order. */
static void add_key(struct buf *out, const struct url *url)
{
    add_reversed_host(out, url_host(url));
    if (url->port != (url->https ? 443 : 80)) {
        buf_printf(out, ":%u", url->port);
    }
    struct str target = url_target(url);
    char *lower = str_dup(target);
    for (char *c = lower; *c; c++) {
        *c = ascii_lower(*c);
    }
    target.ptr = lower;
    buf_add_char(out, ')');
    buf_add(out, str_cut(&target, '?'));
    if (target.len) {
        struct pieces parts = {0};
        while (target.ptr) {
            add_piece(&parts, str_cut(&target, '&'));
        }
        buf_add_char(out, '?');
        add_sorted(out, &parts, "&");
    }
    free(lower);
}

static void add_stamp(struct buf *out, struct str date)
{
    for (size_t i = 0, end = out->len + STAMP_DIGITS; i < date.len && out->len < end; i++) {
        if (ascii_is_digit(date.ptr[i])) {
            buf_add_char(out, date.ptr[i]);
        }
    }
}

void warc_index_add(struct buf *out, const struct warc_index_entry *entry)
{
    struct str response = entry->exchange->response_head;
    struct str request = entry->exchange->request_head;
    struct str content_type = header_find(response, "Content-Type");
    struct str method = str_cut(&request, ' ');
    str_cut(&response, ' ');

    add_key(out, entry->url);
    buf_add_char(out, ' ');
    add_stamp(out, entry->exchange->fetched_at);
    buf_add_text(out, " {");
    json_text_put_string(out, "url", url_href(entry->url));
    json_text_put_string(out, "mime", str_trim(str_cut(&content_type, ';')));
    json_text_put_string(out, "status", str_head(response, 3));
    json_text_put_string(out, "method", str_is(method, "GET") ? STR_NONE : method);
    json_text_put_string(out, "digest", str_of(entry->digest));
    /* By custom the numbers are strings. */
    buf_printf(out, ",\"length\":\"%" PRId64 "\",\"offset\":\"%" PRId64 "\"", entry->length,
               entry->offset);
    json_text_put_string(out, "filename", str_of(entry->filename));
    buf_add_text(out, "}\n");
}

static int64_t number_of(struct str json, const char *key)
{
    struct str quoted = str_skip(json_text_get(json, key), 1);
    return json_text_int(str_cut(&quoted, '"'));
}

/* 0 if the line is damaged, as by the run of NULs that a power cut can leave. */
static int64_t end_of(struct str line)
{
    bool whole = str_ends(line, "}\n") && str_find(line, '\0') == line.len;
    str_cut(&line, ' ');
    str_cut(&line, ' ');
    int64_t offset = number_of(line, "offset");
    int64_t length = number_of(line, "length");
    return whole && offset > 0 && length > 0 && length <= INT64_MAX - offset ? offset + length : 0;
}

int64_t warc_index_sort(struct buf *out, struct str index, int64_t archive_bytes)
{
    struct pieces lines = {0};
    int64_t last_end = 0;
    while (index.len) {
        struct str line = str_head(index, str_find(index, '\n') + 1);
        int64_t end = end_of(line);
        if (end <= last_end || end > archive_bytes) {
            break;
        }
        add_piece(&lines, line);
        last_end = end;
        index = str_skip(index, line.len);
    }
    add_sorted(out, &lines, "");
    return last_end;
}
