#include "common/store/filter.h"

#include "common/core/base/mem.h"
#include "common/core/url/url.h"

enum {
    LIST_MAX_ITEMS = 100
};

static const char *const OUTCOMES[] = {"fetched", "failed", "refused"};

typedef bool add_condition(struct buf *sql, struct str item, struct error *err);

static bool add_status(struct buf *sql, struct str item, struct error *err)
{
    bool is_class = str_is_nocase(str_skip(item, 1), "xx");
    int64_t number;
    if (item.len != 3 || !str_to_int(str_head(item, is_class ? 1 : 3), &number) ||
        number < (is_class ? 1 : 100)) {
        return error_set(err, "\"%.*s\" is not a status; write one like 404 or 4xx", STR_ARG(item));
    }
    buf_printf(sql, "status%s = %d", is_class ? " / 100" : "", (int)number);
    return true;
}

static bool add_outcome(struct buf *sql, struct str item, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(OUTCOMES); i++) {
        if (str_is(item, OUTCOMES[i])) {
            buf_printf(sql, "outcome = '%s'", OUTCOMES[i]);
            return true;
        }
    }
    return error_set(err, "\"%.*s\" is not an outcome; write fetched, failed or refused",
                     STR_ARG(item));
}

static bool add_any_of(struct buf *sql, const char *list, add_condition *add, struct error *err)
{
    struct str rest = str_of(list);
    for (size_t count = 0; rest.ptr; count++) {
        if (count == LIST_MAX_ITEMS) {
            return error_set(err, "a filter lists at most %d values", LIST_MAX_ITEMS);
        }
        buf_add_text(sql, count ? " OR " : " AND (");
        if (!add(sql, str_trim(str_cut(&rest, ',')), err)) {
            return false;
        }
    }
    buf_add_text(sql, list ? ")" : "");
    return true;
}

/* The host is put in the form that it has in a record's URL. */
static bool add_host(struct filter *filter, const char *host, struct error *err)
{
    const char *after_address = *host == '[' ? strchrnul(host, ']') : host;
    char *text = mem_printf("http://%s/", host);
    struct url url = {0};
    bool valid = !strpbrk(after_address, "/\\?#@,:") && url_parse(&url, str_of(text), NULL);
    if (valid) {
        buf_add(&filter->host, url_host(&url));
        buf_add_text(&filter->sql, " AND host = $1");
    }
    url_clear(&url);
    free(text);
    return valid ||
           error_set(err, "\"%s\" is not a host; write one like example.org, with no port", host);
}

bool filter_compile(struct filter *filter, const struct store_filter *given, struct error *err)
{
    const char *is_listing = "CAST(refresh_state AS text) LIKE '%\"keys\":%'";
    if (given->listings == STORE_ONLY_LISTINGS) {
        buf_printf(&filter->sql, " AND %s", is_listing);
    }
    if (given->changed_in) {
        buf_printf(
            &filter->sql, " AND (round = %d AND (differences IS NOT NULL OR change = 'new') OR %s)",
            (int)given->changed_in, given->listings == STORE_ALSO_LISTINGS ? is_listing : "false");
    }
    return add_any_of(&filter->sql, given->status, add_status, err) &&
           add_any_of(&filter->sql, given->outcome, add_outcome, err) &&
           (!given->host || add_host(filter, given->host, err));
}

void filter_clear(struct filter *filter)
{
    buf_clear(&filter->sql);
    buf_clear(&filter->host);
}
