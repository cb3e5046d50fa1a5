#include "common/export/table.h"

#include <jansson.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/suggest.h"
#include "common/core/refresh/refresh_state.h"

/* Where a column's value comes from. A bare name means the first of these that has it. */
enum source {
    SOURCE_ITEMS,
    SOURCE_FIELDS,
    SOURCE_RECORD,
    SOURCE_META,
    SOURCE_PREVIOUS,
    SOURCE_COUNT
};

static const char *const PREFIXES[SOURCE_COUNT] = {"items.", "fields.", "record.", "meta.",
                                                   "previous."};

static const enum record_key USEFUL_KEYS[] = {
    RECORD_STATUS, RECORD_TITLE, RECORD_OUTCOME, RECORD_ERROR, RECORD_LOCATION, RECORD_FETCHED_AT,
};

struct table {
    /* What the store holds. jansson's objects serve as sets that keep their order. */
    json_t *names[SOURCE_COUNT];
    bool too_many[SOURCE_COUNT];
    bool meta_is_other; /* some meta is not an object */
    bool has_truncated, has_keys;
    int64_t keys_used;

    json_t *columns[SOURCE_COUNT]; /* a name's place in the row */
    struct table_row row;
    struct buf name;
    struct buf key_values[RECORD_KEY_COUNT];
};

static struct str if_object(struct str json)
{
    return str_starts(str_trim(json), "{") ? json : STR_NONE;
}

/* Steps through an object, leaving each name in the table with its escapes undone. */
static bool next_member(struct table *table, struct str *rest, struct str *value)
{
    struct str key;
    if (!json_text_member(rest, &key, value)) {
        return false;
    }
    buf_truncate(&table->name, 0);
    json_text_unquote(&table->name, (struct str){key.ptr - 1, key.len + 2});
    return true;
}

static void learn_names(struct table *table, enum source source, struct str object)
{
    json_t *names = table->names[source];
    object = if_object(object);
    for (struct str value; next_member(table, &object, &value);) {
        if (json_object_get(names, buf_text(&table->name))) {
            continue;
        }
        if (json_object_size(names) < TABLE_MAX_NAMES) {
            json_object_set_new(names, buf_text(&table->name), json_true());
        } else {
            table->too_many[source] = true;
        }
    }
}

static bool on_surveyed(void *ctx, const struct record *record,
                        int64_t cursor __attribute__((unused)))
{
    struct table *table = ctx;
    struct str meta = record_get(record, RECORD_META);
    struct str items = record_get(record, RECORD_ITEMS);
    table->keys_used |= record->present | record->kept;
    table->has_truncated |= str_is(record_get(record, RECORD_TRUNCATED), "true");
    table->meta_is_other |= meta.ptr && !if_object(meta).ptr;
    learn_names(table, SOURCE_META, meta);
    learn_names(table, SOURCE_FIELDS, record_get(record, RECORD_FIELDS));
    learn_names(table, SOURCE_PREVIOUS, record_get(record, RECORD_FIELDS));
    learn_names(table, SOURCE_PREVIOUS, record_get(record, RECORD_PREVIOUS));
    bool has_keys = refresh_state_has_keys(record);
    table->has_keys |= has_keys;
    for (struct str item; json_text_element(&items, &item);) {
        learn_names(table, SOURCE_ITEMS, item);
        learn_names(table, SOURCE_PREVIOUS, has_keys ? item : STR_NONE);
    }
    return true;
}

static bool on_item_surveyed(void *ctx, const struct record *record)
{
    return on_surveyed(ctx, record, 0);
}

/* It is unfiltered, so that a filter changes the rows and never the columns. If every item is
 * unlisted or gone, only the items' own rows have their names. */
static bool survey(struct table *table, struct store *store, int64_t changed_in, struct error *err)
{
    return store_read(store, &(struct store_filter){0}, on_surveyed, table, err) &&
           (!table->has_keys || json_object_size(table->names[SOURCE_ITEMS]) ||
            records_read(store, &(struct store_filter){.changed_in = changed_in}, RECORDS_BY_ITEM,
                         on_item_surveyed, table, err));
}

/* Finds the source that `title` means, and the name there. */
static bool resolve(const struct table *table, const char *title, enum source *source,
                    const char **name)
{
    for (*source = 0; *source < SOURCE_COUNT; ++*source) {
        if (str_starts(str_of(title), PREFIXES[*source])) {
            *name = title + strlen(PREFIXES[*source]);
            return json_object_get(table->names[*source], *name) || table->too_many[*source];
        }
    }
    *name = title;
    /* Items often have a url of their own, and it must not hide which page a row is from. */
    *source = strcmp(title, "url") == 0 ? SOURCE_RECORD : 0;
    while (*source < SOURCE_META && !json_object_get(table->names[*source], title)) {
        ++*source;
    }
    return *source < SOURCE_META;
}

/* The shortest title that means this name, for free(). */
static char *title_of(const struct table *table, enum source source, const char *name)
{
    enum source meant;
    const char *meant_name;
    bool bare = resolve(table, name, &meant, &meant_name) && meant == source && meant_name == name;
    return mem_printf("%s%s", bare ? "" : PREFIXES[source], name);
}

/* Takes `title`. */
static void add_column(struct table *table, enum source source, const char *name, char *title)
{
    struct table_row *row = &table->row;
    json_object_set_new(table->columns[source], name, json_integer((json_int_t)row->count));
    row->titles = mem_resize(row->titles, row->count + 1, sizeof *row->titles);
    row->values = mem_resize(row->values, row->count + 1, sizeof *row->values);
    row->titles[row->count++] = title;
}

static void add_key(struct table *table, enum record_key key)
{
    const char *name = record_key_name(key);
    add_column(table, SOURCE_RECORD, name, title_of(table, SOURCE_RECORD, name));
}

/* A column for each name, or else one for all of `key`. */
static void add_names(struct table *table, enum source source, enum record_key key)
{
    if (table->too_many[source]) {
        add_key(table, key);
        return;
    }
    const char *name;
    json_t *unused;
    json_object_foreach (table->names[source], name, unused) {
        add_column(table, source, name, title_of(table, source, name));
    }
}

static void add_default_columns(struct table *table, bool with_changes)
{
    add_key(table, RECORD_URL);
    if (with_changes) {
        add_key(table, RECORD_CHANGE);
    }
    add_names(table, SOURCE_FIELDS, RECORD_FIELDS);
    if (with_changes && !table->has_keys) {
        add_names(table, SOURCE_PREVIOUS, RECORD_PREVIOUS);
    }
    add_names(table, SOURCE_ITEMS, RECORD_ITEMS);
    if (with_changes && table->has_keys) {
        add_names(table, SOURCE_PREVIOUS, RECORD_PREVIOUS);
    }
    if (table->keys_used & RECORD_BIT(RECORD_ID)) {
        add_key(table, RECORD_ID);
    }
    add_names(table, SOURCE_META, RECORD_META);
    if (table->meta_is_other && !table->too_many[SOURCE_META]) {
        add_key(table, RECORD_META);
    }
    for (size_t i = 0; i < COUNT_OF(USEFUL_KEYS); i++) {
        add_key(table, USEFUL_KEYS[i]);
    }
    if (table->has_truncated) {
        add_key(table, RECORD_TRUNCATED);
    }
    if (table->keys_used & RECORD_BIT(RECORD_FILE)) {
        add_key(table, RECORD_FILE);
        add_key(table, RECORD_BYTES);
        add_key(table, RECORD_SHA256);
    }
    int64_t extras = table->keys_used & ~(RECORD_BIT(RECORD_FIELDS) | RECORD_BIT(RECORD_ITEMS) |
                                          RECORD_BIT(RECORD_PREVIOUS));
    for (enum record_key key = RECORD_FIRST_EXTRA; key < RECORD_KEY_COUNT; key++) {
        if (extras & RECORD_BIT(key)) {
            add_key(table, key);
        }
    }
}

static bool refuse_unknown(const struct table *table, const char *title, struct error *err)
{
    if (json_object_get(table->names[SOURCE_META], title)) {
        return error_set(err, "unknown column \"%s\"; did you mean \"meta.%s\"?", title, title);
    }
    char **titles = mem_new(SOURCE_COUNT * TABLE_MAX_NAMES * sizeof *titles);
    size_t count = 0;
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        const char *name;
        json_t *unused;
        json_object_foreach (table->names[source], name, unused) {
            titles[count++] = strchr(title, '.') ? mem_printf("%s%s", PREFIXES[source], name)
                                                 : title_of(table, source, name);
        }
    }
    suggest_error(err, "column", str_of(title), (const char *const *)titles, count);
    while (count) {
        free(titles[--count]);
    }
    free(titles);
    return false;
}

static bool add_chosen_column(struct table *table, const char *title, struct error *err)
{
    enum source source;
    const char *name;
    if (!resolve(table, title, &source, &name)) {
        return refuse_unknown(table, title, err);
    }
    if (json_object_get(table->columns[source], name)) {
        return error_set(err, "the column \"%s\" is named twice", title);
    }
    add_column(table, source, name, mem_strdup(title));
    return true;
}

static bool add_chosen_columns(struct table *table, struct str list, struct error *err)
{
    bool ok = true;
    while (ok && list.ptr) {
        char *title = str_dup(str_trim(str_cut(&list, ',')));
        ok = add_chosen_column(table, title, err);
        free(title);
    }
    return ok;
}

struct table *table_new(struct store *store, const struct export_request *request,
                        struct error *err)
{
    struct table *table = mem_new(sizeof *table);
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        table->names[source] = mem_check(json_object());
        table->columns[source] = mem_check(json_object());
    }
    for (enum record_key key = 0; key < RECORD_KEY_COUNT; key++) {
        json_object_set_new(table->names[SOURCE_RECORD], record_key_name(key), json_true());
    }
    if (!survey(table, store, request->filter.changed_in, err) ||
        !add_chosen_columns(table, str_of(request->columns), err)) {
        table_free(table);
        return NULL;
    }
    if (!request->columns) {
        add_default_columns(table, request->filter.changed_in != 0);
    }
    return table;
}

void table_free(struct table *table)
{
    if (!table) {
        return;
    }
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        json_decref(table->names[source]);
        json_decref(table->columns[source]);
    }
    for (size_t i = 0; i < table->row.count; i++) {
        free((char *)table->row.titles[i]);
    }
    for (enum record_key key = 0; key < RECORD_KEY_COUNT; key++) {
        buf_clear(&table->key_values[key]);
    }
    buf_clear(&table->name);
    free(table->row.titles);
    free(table->row.values);
    free(table);
}

const struct table_row *table_header(const struct table *table)
{
    return &table->row;
}

enum records_grain table_grain(const struct table *table)
{
    return json_object_size(table->columns[SOURCE_ITEMS]) ? RECORDS_BY_ITEM : RECORDS_BY_PAGE;
}

static void fill_members(struct table *table, enum source source, struct str object)
{
    const char *name;
    json_t *place;
    json_object_foreach (table->columns[source], name, place) {
        table->row.values[json_integer_value(place)] = STR("null");
    }
    object = if_object(object);
    for (struct str value; next_member(table, &object, &value);) {
        place = json_object_get(table->columns[source], buf_text(&table->name));
        if (place) {
            table->row.values[json_integer_value(place)] = value;
        }
    }
}

static void fill_keys(struct table *table, const struct record *record)
{
    for (enum record_key key = 0; key < RECORD_KEY_COUNT; key++) {
        json_t *place = json_object_get(table->columns[SOURCE_RECORD], record_key_name(key));
        if (place) {
            buf_truncate(&table->key_values[key], 0);
            record_write_value(record, key, &table->key_values[key]);
            table->row.values[json_integer_value(place)] = buf_str(&table->key_values[key]);
        }
    }
}

bool table_rows(struct table *table, const struct record *record,
                bool (*on_row)(void *ctx, const struct table_row *row), void *ctx)
{
    fill_keys(table, record);
    fill_members(table, SOURCE_FIELDS, record_get(record, RECORD_FIELDS));
    fill_members(table, SOURCE_PREVIOUS, record_get(record, RECORD_PREVIOUS));
    fill_members(table, SOURCE_META, record_get(record, RECORD_META));

    bool by_item = table_grain(table) == RECORDS_BY_ITEM;
    struct str items = by_item ? record_get(record, RECORD_ITEMS) : STR_NONE;
    struct str item;
    bool ok;
    /* A page without items still has its row. */
    json_text_element(&items, &item);
    do {
        fill_members(table, SOURCE_ITEMS, item);
        ok = on_row(ctx, &table->row);
    } while (ok && json_text_element(&items, &item));
    return ok;
}
