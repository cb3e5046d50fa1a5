#include "tests/unit/support/unit.h"

#include "parser/links/seen_cache.h"

static uint64_t fingerprint_of(uint64_t number)
{
    uint64_t mixed = (number + 1) * 0x9E3779B97F4A7C15U;
    return mixed ^ mixed >> 29;
}

TEST(nothing_is_forgotten_while_the_cache_can_grow)
{
    struct seen_cache cache = {0};
    for (uint64_t i = 0; i < 40000; i++) {
        assert_true(seen_cache_add(&cache, fingerprint_of(i)));
    }
    for (uint64_t i = 0; i < 80000; i++) {
        assert_int_equal(seen_cache_has(&cache, fingerprint_of(i)), i < 40000);
    }
    seen_cache_clear(&cache);
}

TEST(a_full_cache_keeps_what_is_often_asked_for)
{
    struct seen_cache cache = {0};
    for (uint64_t i = 0; i < 2000000; i++) {
        assert_true(seen_cache_add(&cache, fingerprint_of(i)));
        assert_false(seen_cache_add(&cache, fingerprint_of(0)));
    }
    assert_false(seen_cache_has(&cache, fingerprint_of(1)));
    seen_cache_clear(&cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_forgotten_while_the_cache_can_grow),
        cmocka_unit_test(a_full_cache_keeps_what_is_often_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
