/* The store is read twice: to learn what each URL has answered, and to judge each page's links by
 * that. A finding's key is a digit for its health, its URL, a NUL and its page. A key that ends at
 * the URL, and has no value, only counts that link. */
#include "common/export/link_findings.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/export/link_targets.h"

struct gathering {
    struct link_findings *findings;
    struct link_targets targets;
    struct units_text since;
    struct buf url, fragment, key, value;
};

/* As parser/page/link_notes.h has it. Each is JSON, or absent. */
struct noted_link {
    struct str url, fragment, text, element;
};

static bool is_of_this_check(const struct gathering *gathering, const struct record *record)
{
    struct str fetched_at = record_get(record, RECORD_FETCHED_AT);
    return str_is(record_get(record, RECORD_METHOD), "GET") && fetched_at.ptr &&
           strcmp(fetched_at.ptr, gathering->since.text) >= 0;
}

static bool on_target(void *ctx, const struct record *record, int64_t cursor)
{
    struct gathering *gathering = ctx;
    (void)cursor;
    if (is_of_this_check(gathering, record)) {
        link_targets_add(&gathering->targets, record);
    }
    return true;
}

static void add_json(struct buf *array, struct str json)
{
    json_text_next(array);
    buf_add(array, json.ptr ? json : STR("null"));
}

static void add_string(struct buf *array, struct str text)
{
    add_json(array, text.ptr ? STR("") : STR_NONE);
    if (text.ptr) {
        json_text_string(array, text);
    }
}

/* The finding is about gathering->url. `page` is absent for a seed. */
static void add_finding(struct gathering *gathering, const struct link_end *end,
                        const struct noted_link *link, struct str page)
{
    struct link_findings *findings = gathering->findings;
    struct buf *key = &gathering->key;
    struct buf *value = &gathering->value;
    buf_truncate(value, 0);
    buf_add_char(value, '[');
    add_string(value, str_of(link_verdict_name(end->health)));
    add_json(value, end->reason);
    add_string(value, buf_str(&gathering->url));
    add_string(value, page);
    add_json(value, link->text);
    add_json(value, link->element);
    add_json(value, end->status);
    add_json(value, end->redirects);
    add_json(value, end->detail);
    buf_add_char(value, ']');

    buf_truncate(key, 0);
    buf_printf(key, "%d%s", (int)end->health, buf_text(&gathering->url));
    findings->links[end->health] += disk_map_add(findings->sorted, buf_str(key), STR_NONE);
    buf_add_char(key, '\0');
    buf_add(key, page);
    disk_map_add(findings->sorted, buf_str(key), buf_str(value));
}

static void judge_link(struct gathering *gathering, const struct noted_link *link, struct str page)
{
    buf_truncate(&gathering->url, 0);
    buf_truncate(&gathering->fragment, 0);
    json_text_unquote(&gathering->url, link->url);
    json_text_unquote(&gathering->fragment, link->fragment);
    struct link_end end = link_targets_follow(&gathering->targets, buf_str(&gathering->url),
                                              buf_str(&gathering->fragment));
    if (end.lacks_anchor) {
        buf_printf(&gathering->url, "#%s", buf_text(&gathering->fragment));
    }
    if (end.health < LINK_GOOD) {
        add_finding(gathering, &end, link, page);
    }
}

/* A seed's hops have no parent either, so only the end of its chain is a finding. */
static void judge_seed(struct gathering *gathering, const struct record *record)
{
    if (link_verdict_of(record).health < LINK_REDIRECTED) {
        buf_truncate(&gathering->url, 0);
        buf_add(&gathering->url, record_get(record, RECORD_URL));
        struct link_end end =
            link_targets_follow(&gathering->targets, buf_str(&gathering->url), STR_NONE);
        add_finding(gathering, &end, &(struct noted_link){0}, STR_NONE);
    }
}

static bool on_page(void *ctx, const struct record *record, int64_t cursor)
{
    struct gathering *gathering = ctx;
    (void)cursor;
    if (!is_of_this_check(gathering, record)) {
        return true;
    }
    if (!record_get(record, RECORD_PARENT).ptr) {
        judge_seed(gathering, record);
    }
    struct str links = json_text_get(record_get(record, RECORD_LINK_NOTES), "links");
    for (struct str note; json_text_element(&links, &note);) {
        struct noted_link link;
        if (json_text_element(&note, &link.url) && json_text_element(&note, &link.fragment) &&
            json_text_element(&note, &link.text) && json_text_element(&note, &link.element)) {
            judge_link(gathering, &link, record_get(record, RECORD_URL));
        }
    }
    return true;
}

bool link_findings_gather(struct link_findings *findings, struct store *store, int64_t since_ms,
                          struct error *err)
{
    const struct store_filter all = {.lean = true};
    *findings = (struct link_findings){.sorted = disk_map_open()};
    struct gathering gathering = {
        .findings = findings, .targets.map = disk_map_open(), .since = units_time(since_ms)};
    bool ok = store_read(store, &all, on_target, &gathering, err) &&
              store_read(store, &all, on_page, &gathering, err) &&
              disk_map_check(gathering.targets.map, err) && disk_map_check(findings->sorted, err);
    findings->links[LINK_UNCHECKED] = gathering.targets.unchecked;
    disk_map_close(gathering.targets.map);
    link_targets_clear(&gathering.targets);
    buf_clear(&gathering.url);
    buf_clear(&gathering.fragment);
    buf_clear(&gathering.key);
    buf_clear(&gathering.value);
    return ok || error_wrap(err, "judge the links");
}

void link_findings_clear(struct link_findings *findings)
{
    if (findings->sorted) {
        disk_map_close(findings->sorted);
    }
    *findings = (struct link_findings){0};
}

struct giving {
    bool (*on_finding)(void *ctx, const struct str *values);
    void *ctx;
};

static bool on_entry(void *ctx, struct str key, struct str array)
{
    const struct giving *giving = ctx;
    struct str values[LINK_COLUMN_COUNT];
    size_t count = 0;
    (void)key;
    while (count < COUNT_OF(values) && json_text_element(&array, &values[count])) {
        count++;
    }
    return count < COUNT_OF(values) || giving->on_finding(giving->ctx, values);
}

bool link_findings_each(const struct link_findings *findings,
                        bool (*on_finding)(void *ctx, const struct str *values), void *ctx,
                        struct error *err)
{
    disk_map_each(findings->sorted, STR_NONE, on_entry, &(struct giving){on_finding, ctx});
    return disk_map_check(findings->sorted, err);
}
