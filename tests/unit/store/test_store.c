/* What is written is read back, the same in both databases. */
#include "tests/unit/support/store_fixture.h"

#define A "http://a.test/"
#define B "http://b.test:8080/"
#define C "http://xn--bcher-kva.test/"

static bool on_title(void *text, const struct record *record, int64_t cursor)
{
    assert_true(cursor > 0);
    buf_printf(text, "%.*s ", STR_ARG(record_get(record, RECORD_TITLE)));
    return true;
}

static const char *titles_of(struct fixture *f, struct store_filter filter)
{
    buf_truncate(&f->text, 0);
    assert_ok(store_read(fixture_store(f), &filter, on_title, &f->text, &f->err), f->err);
    return buf_text(&f->text);
}

#define titles(f, ...) titles_of(f, (struct store_filter){__VA_ARGS__})

static bool on_referrer(void *text, struct str url)
{
    buf_printf(text, "%.*s ", STR_ARG(url));
    return true;
}

static const char *referrers(struct fixture *f, const char *url)
{
    buf_truncate(&f->text, 0);
    assert_ok(store_referrers(f->store, str_of(url), on_referrer, &f->text, &f->err), f->err);
    return buf_text(&f->text);
}

static void free_batch(struct record *batch, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        record_clear(&batch[i]);
    }
    free(batch);
}

static void assert_round_trip(struct fixture *f)
{
    struct record read = {0};
    bool found;
    fixture_write(f);
    assert_ok(store_find(f->store, record_get(&f->record, RECORD_URL), &read, &found, &f->err),
              f->err);
    assert_true(found);
    assert_int_equal(read.present, f->record.present);
    assert_int_equal(read.kept, f->record.kept);
    for (enum record_key key = 0; key < RECORD_KEY_COUNT; key++) {
        if (!str_equal(record_get(&read, key), record_get(&f->record, key))) {
            fail_msg("%s came back changed", record_key_name(key));
        }
    }
    record_clear(&read);
}

STORE_TEST(every_key_comes_back_as_it_was_written)
{
    static const char *const VALUES[][2] = {
        [RECORD_TYPE_TEXT] = {"'); DROP TABLE pages; -- \\ \"é\"\n", ""},
        [RECORD_TYPE_INT] = {"9223372036854775807", "-1"},
        [RECORD_TYPE_BOOL] = {"true", "false"},
        [RECORD_TYPE_JSON] = {"{\"b\": 1.50,  \"a\":[1e400,\"\\u00e9\\u0000\"], \"b\":2}", "1.50"},
    };
    for (size_t i = 0; i < 2; i++) {
        fixture_page(&f->record, A, "{}");
        for (enum record_key key = RECORD_URL + 1; key < RECORD_KEY_COUNT; key++) {
            if (key != RECORD_FETCHED_AT) {
                record_set_text(&f->record, key, VALUES[record_key_type(key)][i]);
            }
        }
        assert_round_trip(f);
    }
    fixture_page(&f->record, A, "{}");
    f->record.kept = RECORD_BIT(RECORD_LINKS) | RECORD_BIT(RECORD_ITEMS);
    assert_round_trip(f);
}

STORE_TEST(sql_users_find_plain_values)
{
    static const char *const IDS[] = {"\"17\"", "17", "\"a\\u0000b\"", "\"order\\u002d17\""};
    for (size_t i = 0; i < COUNT_OF(IDS); i++) {
        fixture_page(&f->record, B, "{'status':200,'truncated':true,'meta':{'sku':7}}");
        record_set_text(&f->record, RECORD_ID, IDS[i]);
        assert_round_trip(f);
    }
    assert_string_equal(fixture_sql(f, "SELECT meta ->> 'sku' FROM pages WHERE id = 'order-17'"
                                       " AND truncated AND status < 1000 AND host = 'b.test'"),
                        "7 ");
}

STORE_TEST(no_record_is_refused_for_its_content)
{
    uint64_t seed = 1;
    buf_add_text(&f->text, A);
    while (f->text.len < 65536) {
        buf_add_char(&f->text, (char)('a' + seeded_below(&seed, 26)));
    }
    char *url = buf_take(&f->text);
    fixture_page(&f->record, url, "{}");
    buf_printf(&f->text, "[\"%s\",\"" A "\\u0000\",\"" A "?\\\\u0000\"]", url);
    record_set(&f->record, RECORD_LINKS, buf_str(&f->text));

    char deep[2 * 2048];
    memset(deep, '[', sizeof deep / 2);
    memset(deep + sizeof deep / 2, ']', sizeof deep / 2);
    record_set(&f->record, RECORD_META, (struct str){deep, sizeof deep});

    struct str text = {memset(buf_reserve(&f->text, 50 << 20), 'x', 50 << 20), 50 << 20};
    record_set(&f->record, RECORD_TEXT, text);
    assert_round_trip(f);
    assert_int_equal(strlen(referrers(f, url)), strlen(url) + 1);
    assert_int_equal(strlen(referrers(f, A "?\\u0000")), strlen(url) + 1);
    free(url);
}

STORE_TEST(bodies_are_stored_compressed)
{
    for (int i = 0; i < 1000; i++) {
        buf_add_text(&f->text, "<p>Lamp</p>");
    }
    fixture_page(&f->record, A, "{}");
    record_set(&f->record, RECORD_BODY, buf_str(&f->text));
    record_set(&f->record, RECORD_BODY_BASE64, buf_str(&f->text));
    assert_round_trip(f);
    assert_string_equal(
        fixture_sql(f, "SELECT count(*) FROM pages WHERE length(body) + length(body_base64) < 100"),
        "1 ");

    bool found;
    fixture_sql(f, "UPDATE pages SET body = substr(body, 1, 20)");
    assert_false(store_find(f->store, STR(A), &f->record, &found, &f->err));
    assert_contains(f->err.text, "the body of " A " is damaged");
}

STORE_TEST(an_older_record_changes_nothing_and_a_row_keeps_its_place)
{
    fixture_put(f, B, "{'title':'b1'}");
    fixture_put(f, A, "{'title':'a'}");
    fixture_put(f, B, "{'title':'b2','fetched_at':'" LATE "','links':['" A "']}");
    fixture_write(f);
    fixture_put(f, B, "{'title':'b1','links':['" C "']}");
    assert_string_equal(titles(f, 0), "b2 a ");
    assert_string_equal(fixture_sql(f, "SELECT link FROM links"), A " ");
}

STORE_TEST(a_batch_may_hold_a_key_twice)
{
    enum {
        COUNT = 6
    };
    struct record *batch = mem_new(COUNT * sizeof *batch);
    fixture_page(&batch[0], C, "{'title':'c-late','fetched_at':'" LATE "'}");
    fixture_page(&batch[1], A, "{'title':'a-first'}");
    fixture_page(&batch[2], B, "{'title':'b'}");
    fixture_page(&batch[3], A, "{'title':'a-second'}");
    fixture_page(&batch[4], C, "{'title':'c-early'}");
    fixture_page(&batch[5], A, "{'title':'a-own-row'}");
    batch[5].row = INT64_MAX;
    for (int replay = 0; replay < 2; replay++) {
        assert_ok(store_write(fixture_store(f), batch, COUNT, &f->err), f->err);
        assert_string_equal(titles(f, 0), "c-late a-second b a-own-row ");
    }
    free_batch(batch, COUNT);
}

STORE_TEST(find_sees_only_the_shared_row)
{
    bool found;
    fixture_page(&f->record, A, "{}");
    f->record.row = -7;
    fixture_write(f);
    assert_ok(store_find(f->store, STR(A), &f->record, &found, &f->err), f->err);
    assert_false(found);
}

STORE_TEST(filters_choose_by_status_outcome_and_host)
{
    fixture_put(f, A, "{'title':'ok','status':200,'outcome':'fetched'}");
    fixture_put(f, B "a.test", "{'title':'gone','status':410,'outcome':'fetched'}");
    fixture_put(f, C, "{'title':'busy','status':503,'outcome':'failed'}");
    fixture_put(f, "http://u:p@[::1]:81/", "{'title':'private','outcome':'refused'}");
    assert_string_equal(titles(f, .status = "4xx"), "gone ");
    assert_string_equal(titles(f, .status = "200, 5XX,404"), "ok busy ");
    assert_string_equal(titles(f, .outcome = "failed,refused"), "busy private ");
    assert_string_equal(titles(f, .host = "A.test"), "ok ");
    assert_string_equal(titles(f, .host = "bücher.test"), "busy ");
    assert_string_equal(titles(f, .host = "[::1]"), "private ");
    assert_string_equal(titles(f, .host = "b.test", .status = "2xx,410"), "gone ");
    assert_string_equal(titles(f, .host = "b.test", .outcome = "failed"), "");
}

TEST(a_bad_filter_says_what_to_write)
{
    static const struct {
        struct store_filter filter;
        const char *message;
    } CASES[] = {
        {{.status = "40"}, "\"40\" is not a status"},
        {{.status = "404,"}, "\"\" is not a status"},
        {{.status = "-xx"}, "like 404 or 4xx"},
        {{.status = "1 OR 1"}, "is not a status"},
        {{.outcome = "fetched,ok"}, "\"ok\" is not an outcome"},
        {{.host = "a.test:80"}, "with no port"},
        {{.host = "http://a.test/"}, "is not a host"},
        {{.host = ""}, "is not a host"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct error err;
        assert_false(store_filter_check(&CASES[i].filter, &err));
        assert_contains(err.text, CASES[i].message);
    }
}

struct walk {
    struct fixture *fixture;
    int64_t count, stop_at, cursor;
};

static bool on_numbered(void *ctx, const struct record *record, int64_t cursor)
{
    struct walk *walk = ctx;
    assert_int_equal(record_get_int(record, RECORD_DEPTH), walk->count++);
    walk->cursor = cursor;
    return walk->count != walk->stop_at;
}

STORE_TEST(a_read_that_was_stopped_goes_on_from_its_cursor)
{
    enum {
        COUNT = 1500,
        LARGE_BYTES = 1 << 20
    };
    struct record *batch = mem_new(COUNT * sizeof *batch);
    struct str large = {memset(buf_reserve(&f->text, LARGE_BYTES), 'x', LARGE_BYTES), LARGE_BYTES};
    for (int i = 0; i < COUNT; i++) {
        char url[32];
        snprintf(url, sizeof url, A "%d", i);
        fixture_page(&batch[i], url, "{}");
        record_set_int(&batch[i], RECORD_DEPTH, i);
        record_set(&batch[i], RECORD_BODY, i >= 100 && i < 105 ? large : STR_NONE);
    }
    assert_ok(store_write(fixture_store(f), batch, COUNT, &f->err), f->err);

    struct walk walk = {.stop_at = 40};
    assert_true(store_read(f->store, &(struct store_filter){0}, on_numbered, &walk, &f->err));
    assert_int_equal(walk.count, 40);
    struct store_filter rest = {.after = walk.cursor};
    assert_true(store_read(f->store, &rest, on_numbered, &walk, &f->err));
    assert_int_equal(walk.count, COUNT);
    free_batch(batch, COUNT);
}

static bool on_record_write_another(void *ctx, const struct record *record, int64_t cursor)
{
    struct walk *walk = ctx;
    char *url = mem_printf("%s%d", record_get(record, RECORD_URL).ptr, (int)cursor);
    fixture_put(walk->fixture, url, "{'title':'copy'}");
    free(url);
    return ++walk->count < 10;
}

STORE_TEST(a_callback_may_use_the_store)
{
    struct walk walk = {.fixture = f};
    fixture_put(f, A, "{'title':'a'}");
    fixture_put(f, B, "{'title':'b'}");
    assert_true(
        store_read(f->store, &(struct store_filter){0}, on_record_write_another, &walk, &f->err));
    assert_string_equal(titles(f, 0), "a b copy copy ");
}

STORE_TEST(the_links_table_follows_each_page)
{
    fixture_put(f, B, "{'links':['" C "','" A "','" C "']}");
    fixture_put(f, A, "{'links':['" C "']}");
    f->record.row = 1;
    fixture_write(f);
    assert_string_equal(referrers(f, C), A " " B " ");

    fixture_put(f, B, "{'links':['" B "']}");
    assert_string_equal(referrers(f, A), "");
    assert_string_equal(referrers(f, B), B " ");
    fixture_put(f, B, "{'status':404}");
    assert_string_equal(referrers(f, B), "");
    assert_string_equal(fixture_sql(f, "DELETE FROM pages; SELECT count(*) FROM links"), "0 ");
}

/* A change here needs a new schema version, and a way there from the old one. */
STORE_TEST(schema_2_has_these_columns)
{
    fixture_store(f);
    assert_string_equal(
        fixture_sql(f, "SELECT name FROM pragma_table_info('pages')"),
        "seq row_key kept host id_json refresh_state differences lastmods body_digest text_digest "
        "unindexed link_notes "
        "url method outcome status title content_type bytes "
        "truncated location round depth parent fetched_at elapsed_ms attempts error error_detail "
        "id meta change first_seen_at changed_at duplicate_of rendered file sha256 "
        "links headers body body_base64 timeline metadata text markdown fields items previous ");
    assert_string_equal(fixture_sql(f, "PRAGMA user_version"), "2 ");
    assert_string_equal(fixture_sql(f, "PRAGMA journal_mode"), "wal ");
}

static void links_are_stored_in_order_whatever_their_number_and_text(void **state)
{
    struct fixture *f = *state;
    struct buf list = {0};
    struct buf wanted = {0};
    for (int i = 0; i < 70; i++) {
        const char *reason = i % 2 ? "\"trap \\\"\\u00e4\\\\\"" : "null";
        buf_printf(&list, "%s[\"" A "%d\",0,%s,%d,\"" B "\",%s]", i ? "," : "", i % 69, reason, i,
                   i % 3 ? "null" : "{\"flags\":1}");
        if (i < 69) {
            buf_printf(&wanted, A "%d%s%d%s ", i, i % 2 ? "trap \"ä\\" : "-", i, i % 3 ? "-" : "+");
        }
    }
    struct store_links links = {.crawl = "shop", .list = buf_str(&list)};
    assert_ok(store_write_with_links(fixture_store(f), NULL, 0, &links, &f->err), f->err);
    assert_string_equal(fixture_sql(f, "SELECT url || coalesce(reason, '-') || depth ||"
                                       " CASE WHEN job LIKE '{%flags%}' THEN '+' ELSE '-' END"
                                       " FROM trawl_links ORDER BY seq"),
                        buf_text(&wanted));
    buf_clear(&list);
    buf_clear(&wanted);
}

#define SHARED_TESTS(ON)                                                                           \
    ON(every_key_comes_back_as_it_was_written), ON(sql_users_find_plain_values),                   \
        ON(no_record_is_refused_for_its_content), ON(bodies_are_stored_compressed),                \
        ON(an_older_record_changes_nothing_and_a_row_keeps_its_place),                             \
        ON(a_batch_may_hold_a_key_twice), ON(find_sees_only_the_shared_row),                       \
        ON(filters_choose_by_status_outcome_and_host),                                             \
        ON(a_read_that_was_stopped_goes_on_from_its_cursor), ON(a_callback_may_use_the_store),     \
        ON(the_links_table_follows_each_page),                                                     \
        ON(links_are_stored_in_order_whatever_their_number_and_text)

int main(void)
{
    const struct CMUnitTest sqlite[] = {SHARED_TESTS(ON_SQLITE),
                                        ON_SQLITE(schema_2_has_these_columns),
                                        cmocka_unit_test(a_bad_filter_says_what_to_write)};
    const struct CMUnitTest postgres[] = {SHARED_TESTS(ON_POSTGRES)};
    int failed = cmocka_run_group_tests(sqlite, NULL, NULL);
    return failed + (fixture_has_postgres() ? cmocka_run_group_tests(postgres, NULL, NULL) : 0);
}
