#include "tests/unit/support/unit.h"

#include "common/core/base/mem.h"
#include "common/core/settings/settings.h"
#include "common/queue/cluster/shard.h"
#include "common/redis/slot.h"

TEST(a_prefix_beside_a_key_is_in_its_slot)
{
    const char *keys[] = {"plain", "a{b}c", "a{}b", "}", "a{b"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char *prefix = shard_prefix_beside("trawl", str_of(keys[i]));
        assert_int_equal(slot_of_key(str_of(prefix)), slot_of_key(str_of(keys[i])));
        free(prefix);
    }
}

TEST(any_number_of_shards_lies_evenly_and_the_hub_beside_the_inbox)
{
    struct endpoint endpoint;
    struct error err;
    assert_true(endpoint_parse(&endpoint, "redis+cluster://a.test", "shop", &err));
    assert_int_equal(slot_of_key(str_of(shard_prefix(&endpoint, SHARD_HUB, 12).text)),
                     slot_of_key(STR("shop:fetch")));
    assert_string_equal(shard_prefix(&endpoint, 1, 12).text, "shop:{18}:");
    for (size_t count = 1; count <= SETTINGS_MOST_SHARDS; count++) {
        for (size_t shard = 1; shard <= count; shard++) {
            size_t slot = slot_of_key(str_of(shard_prefix(&endpoint, shard, count).text));
            assert_int_equal(slot * count / SLOT_COUNT, shard - 1);
        }
    }
    endpoint_clear(&endpoint);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prefix_beside_a_key_is_in_its_slot),
        cmocka_unit_test(any_number_of_shards_lies_evenly_and_the_hub_beside_the_inbox),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
