#include "common/export/sitemap_entry.h"

#include "common/core/base/units.h"
#include "common/core/policy/backoff.h"
#include "common/core/refresh/refresh_state.h"

enum {
    LONGEST_URL = 2047,
    CLOCK_SLACK_MS = 5000,
};

#define EARLIEST_MS INT64_C(662688000000) /* 1991, before which there were no pages */

static bool is_html(const struct record *record)
{
    struct str type = record_get(record, RECORD_CONTENT_TYPE);
    return str_is(type, "text/html") || str_is(type, "application/xhtml+xml") ||
           (!type.ptr && record_get(record, RECORD_TITLE).ptr);
}

/* A page that was not asked for because its host was down is still as good as it was. Only a row
 * that rounds repeat is a plain GET, which anyone can make. */
static bool is_good_page(const struct record *record, const struct refresh_state *state)
{
    return record_get_int(record, RECORD_STATUS) == 200 && is_html(record) &&
           record_get_int(record, RECORD_BYTES) > 0 && !record_get(record, RECORD_LOCATION).ptr &&
           (!record_get(record, RECORD_ERROR).ptr ||
            (state->flags & JOB_MISSED && state->good_ms)) &&
           state->repeatable && !(state->flags & (JOB_LEAF | JOB_SITEMAP));
}

static int64_t time_of(const struct record *record, enum record_key key)
{
    int64_t at_ms;
    return units_parse_time(record_get(record, key), &at_ms, &(struct error){""}) ? at_ms : 0;
}

/* Returns 0 if it is not known. Search engines cease to believe a sitemap whose dates are only
 * those of its making. So a Last-Modified does not count if it is the time of the request, as on
 * many a generated page. Nor does a change in the bare body, which may be that of a token or a
 * clock. */
static int64_t last_change_ms(const struct record *record, const struct refresh_state *state)
{
    int64_t fetched_ms = state->good_ms ? state->good_ms : time_of(record, RECORD_FETCHED_AT);
    int64_t asked_ms = fetched_ms - record_get_int(record, RECORD_ELAPSED_MS);
    /* The wait until a date, counted from 1970, is that date. */
    int64_t modified_ms = backoff_retry_after_ms(str_of(state->modified), 0, INT64_MAX / 2);
    if (modified_ms >= EARLIEST_MS && modified_ms < asked_ms - CLOCK_SLACK_MS) {
        return modified_ms;
    }
    int64_t changed_ms = time_of(record, RECORD_CHANGED_AT);
    bool is_judged_by_content = state->body_digest != 0;
    return is_judged_by_content && changed_ms > time_of(record, RECORD_FIRST_SEEN_AT) ? changed_ms
                                                                                      : 0;
}

/* Browsers let a URL have characters that RFC 3986 does not, such as '|' and a bare '%'. */
static bool needs_escape(struct str rest)
{
    char c = rest.ptr[0];
    if (c == '%') {
        return rest.len < 3 || ascii_hex(rest.ptr[1]) < 0 || ascii_hex(rest.ptr[2]) < 0;
    }
    return !ascii_is_alpha(c) && !ascii_is_digit(c) && !strchr("-._~!$&'()*+,;=:@/?", c);
}

static size_t escaped_length(struct str bytes)
{
    size_t len = 0;
    for (; bytes.len; bytes = str_skip(bytes, 1)) {
        len += needs_escape(bytes) ? strlen("%00") : 1;
    }
    return len;
}

static void add_for_xml(struct buf *xml, char c)
{
    buf_add(xml, c == '&' ? STR("&amp;") : c == '\'' ? STR("&apos;") : (struct str){&c, 1});
}

void sitemap_entry_add_loc(struct buf *xml, struct str origin, struct str target)
{
    buf_add_text(xml, "<loc>");
    for (size_t i = 0; i < origin.len; i++) {
        add_for_xml(xml, origin.ptr[i]);
    }
    for (; target.len; target = str_skip(target, 1)) {
        if (needs_escape(target)) {
            buf_printf(xml, "%%%02X", (unsigned char)target.ptr[0]);
        } else {
            add_for_xml(xml, target.ptr[0]);
        }
    }
    buf_add_text(xml, "</loc>");
}

static void write_element(struct buf *element, const struct url *url, int64_t lastmod_ms)
{
    buf_truncate(element, 0);
    buf_add_text(element, "<url>");
    sitemap_entry_add_loc(element, url_origin(url), url_target(url));
    if (lastmod_ms) {
        buf_printf(element, "<lastmod>%.*sZ</lastmod>", (int)strlen("2027-01-02T03:00:01"),
                   units_time(lastmod_ms).text);
    }
    buf_add_text(element, "</url>\n");
}

static enum sitemap_entry_kind kind_of(const struct record *record,
                                       const struct refresh_state *state, struct url *url)
{
    struct str unindexed = record_get(record, RECORD_UNINDEXED);
    if (!is_good_page(record, state) || !url_parse_stored(url, record_get(record, RECORD_URL)) ||
        url->route_len) {
        return SITEMAP_ENTRY_NO_PAGE;
    }
    if (unindexed.ptr) {
        return str_is(unindexed, "noindex") ? SITEMAP_ENTRY_NOINDEX : SITEMAP_ENTRY_NOT_CANONICAL;
    }
    return url_origin(url).len + escaped_length(url_target(url)) > LONGEST_URL
               ? SITEMAP_ENTRY_TOO_LONG
               : SITEMAP_ENTRY_LISTED;
}

enum sitemap_entry_kind sitemap_entry_make(const struct record *record, struct url *url,
                                           struct buf *element)
{
    struct refresh_state state;
    refresh_state_read(&state, record);
    enum sitemap_entry_kind kind = kind_of(record, &state, url);
    if (kind == SITEMAP_ENTRY_LISTED) {
        write_element(element, url, last_change_ms(record, &state));
    }
    refresh_state_clear(&state);
    return kind;
}
