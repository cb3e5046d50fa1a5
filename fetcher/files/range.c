#include "fetcher/files/range.h"

#include <inttypes.h>

#include "common/core/http/header.h"

/* A date is no proof if the file was changed in the second in which it was sent. */
static struct str validator_of(struct str first)
{
    struct str etag = header_find(first, "ETag");
    struct str modified = header_find(first, "Last-Modified");
    if (etag.len) {
        return str_starts(etag, "W/") ? STR_NONE : etag;
    }
    return str_equal(modified, header_find(first, "Date")) ? STR_NONE : modified;
}

bool range_is_possible(struct str first)
{
    struct str validator = validator_of(first);
    return validator.len && header_check(STR("If-Range"), validator, &(struct error){""}) &&
           !header_find(first, "Content-Encoding").len &&
           !str_is_nocase(header_find(first, "Accept-Ranges"), "none") &&
           (str_ends(first, "\n\r\n") || str_ends(first, "\n\n"));
}

int64_t range_total(struct str first)
{
    int64_t total;
    return str_to_int(header_find(first, "Content-Length"), &total) && total >= 0 ? total : -1;
}

int64_t range_ask(struct str first, int64_t size, struct buf *headers)
{
    int64_t offset = size - (range_total(first) <= size);
    buf_printf(headers, "Range: bytes=%" PRId64 "-\r\n", offset);
    header_add(headers, STR("If-Range"), validator_of(first));
    return offset;
}

/* Some servers obey Range and ignore If-Range. */
static bool agrees(struct str first, struct str head, const char *name)
{
    struct str was = header_find(first, name);
    struct str is = header_find(head, name);
    return !was.ptr || !is.ptr || str_equal(was, is);
}

bool range_continues(struct str first, struct str head, int64_t offset, int64_t *total)
{
    struct str range = header_find(head, "Content-Range");
    int64_t from;
    int64_t stated;
    if (!str_is_nocase(str_cut(&range, ' '), "bytes") || !str_to_int(str_cut(&range, '-'), &from)) {
        return false;
    }
    str_cut(&range, '/');
    *total = range_total(first);
    if (str_to_int(range, &stated)) {
        if (*total >= 0 && stated != *total) {
            return false;
        }
        *total = stated;
    }
    return from == offset && !header_find(head, "Content-Encoding").len &&
           agrees(first, head, header_find(first, "ETag").len ? "ETag" : "Last-Modified");
}
