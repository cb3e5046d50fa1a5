#include <signal.h>
#include <sys/resource.h>

#include "common/store/disk_map.h"
#include "tests/unit/support/unit.h"

static bool on_entry(void *text, struct str key, struct str value)
{
    buf_printf(text, "%.*s=%.*s ", STR_ARG(key), STR_ARG(value));
    return !str_is(value, "last");
}

TEST(a_key_keeps_its_first_value_and_may_hold_any_bytes)
{
    struct disk_map *map = disk_map_open();
    struct buf value = {0};
    assert_true(disk_map_add(map, STR("a\0b"), STR("first")));
    assert_false(disk_map_add(map, STR("a\0b"), STR("second")));
    assert_true(disk_map_add(map, STR("a\0\xff"), STR_NONE));
    assert_false(disk_map_get(map, STR("a"), &value));
    assert_true(disk_map_get(map, STR("a\0b"), &value));
    assert_string_equal(buf_text(&value), "first");
    assert_true(disk_map_get(map, STR("a\0\xff"), &value));
    assert_int_equal(value.len, 0);
    buf_clear(&value);
    disk_map_close(map);
}

TEST(the_entries_of_a_prefix_come_in_order_until_the_callback_stops)
{
    static const char *const ENTRIES[][2] = {{"b2", "y"}, {"c", "last"}, {"b", "w"},
                                             {"d", "z"},  {"a", "v"},    {"b10", "x"}};
    struct disk_map *map = disk_map_open();
    struct buf text = {0};
    for (size_t i = 0; i < sizeof ENTRIES / sizeof *ENTRIES; i++) {
        disk_map_add(map, str_of(ENTRIES[i][0]), str_of(ENTRIES[i][1]));
    }
    disk_map_each(map, STR("b"), on_entry, &text);
    assert_string_equal(buf_text(&text), "b=w b10=x b2=y ");
    buf_truncate(&text, 0);
    disk_map_each(map, STR_NONE, on_entry, &text);
    assert_string_equal(buf_text(&text), "a=v b=w b10=x b2=y c=last ");
    buf_clear(&text);
    disk_map_close(map);
}

/* Adds 32 MB, which is twice what a map keeps in memory. */
static void fill(struct disk_map *map)
{
    static const char VALUE[1 << 16];
    for (int i = 0; i < 512; i++) {
        disk_map_add(map, (struct str){(const char *)&i, sizeof i},
                     (struct str){VALUE, sizeof VALUE});
    }
}

TEST(what_outgrows_memory_goes_to_disk_and_a_full_disk_is_reported)
{
    struct error err;
    struct rlimit usual;
    struct disk_map *map = disk_map_open();
    fill(map);
    assert_true(disk_map_get(map, STR("\0\0\0\0"), NULL));
    assert_ok(disk_map_check(map, &err), err);
    disk_map_close(map);

    map = disk_map_open();
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, usual.rlim_max});
    fill(map);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(disk_map_check(map, &err));
    assert_contains(err.text, "TMPDIR");
    disk_map_close(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_keeps_its_first_value_and_may_hold_any_bytes),
        cmocka_unit_test(the_entries_of_a_prefix_come_in_order_until_the_callback_stops),
        cmocka_unit_test(what_outgrows_memory_goes_to_disk_and_a_full_disk_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
