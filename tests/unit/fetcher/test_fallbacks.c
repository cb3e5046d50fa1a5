#include "fetcher/http/fallbacks.h"
#include "tests/unit/support/unit.h"

#define ORIGIN STR("https://a.test")

TEST(an_origin_falls_back_alone_and_only_for_a_while)
{
    struct fallbacks fallbacks = {0};
    assert_false(fallbacks_has(&fallbacks, ORIGIN, 0));
    fallbacks_add(&fallbacks, ORIGIN, 5);
    assert_true(fallbacks_has(&fallbacks, ORIGIN, FALLBACKS_KEPT_MS + 4));
    assert_false(fallbacks_has(&fallbacks, ORIGIN, FALLBACKS_KEPT_MS + 5));
    assert_false(fallbacks_has(&fallbacks, STR("https://a.test:8443"), 5));
    fallbacks_remove(&fallbacks, ORIGIN);
    assert_false(fallbacks_has(&fallbacks, ORIGIN, 5));
    fallbacks_clear(&fallbacks);
}

TEST(it_takes_several_refusals_to_fall_back)
{
    struct fallbacks fallbacks = {0};
    for (int i = 0; i < FALLBACKS_REFUSALS; i++) {
        assert_false(fallbacks_has(&fallbacks, ORIGIN, 1));
        fallbacks_note_refusal(&fallbacks, ORIGIN, 1);
    }
    assert_true(fallbacks_has(&fallbacks, ORIGIN, 1));
    fallbacks_clear(&fallbacks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_origin_falls_back_alone_and_only_for_a_while),
        cmocka_unit_test(it_takes_several_refusals_to_fall_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
