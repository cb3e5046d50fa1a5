#include "tests/unit/support/unit.h"

#include "common/redis/slot.h"

/* As CLUSTER KEYSLOT gives them. */
TEST(slots_follow_the_rules_for_hash_tags)
{
    assert_int_equal(slot_of_key(STR("123456789")), 0x31c3);
    assert_int_equal(slot_of_key(STR("foo{bar}{zap}")), slot_of_key(STR("bar")));
    assert_int_equal(slot_of_key(STR("foo{{bar}}zap")), slot_of_key(STR("{bar")));
    assert_int_equal(slot_of_key(STR("foo{}{bar}")), 8363);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_follow_the_rules_for_hash_tags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
