#include "common/core/base/mem.h"
#include "common/core/refresh/item_change.h"
#include "tests/unit/support/unit.h"

#define AT_10 "{\"sku\":\"a\",\"price\":10}"
#define AT_12 "{\"sku\":\"a\",\"price\":12}"
#define NAME_ONLY "{\"sku\":\"a\",\"name\":\"Lamp\"}"

struct step {
    int64_t round;
    enum item_cause cause;
    const char *listings;
    const char *change, *differences, *changed_at; /* the time of a step is its number, from 1 */
};

/* A row points into the one before it, so every step keeps its own. */
static void follow(const struct step *steps, size_t count)
{
    static const char TIMES[] = "123456789";
    struct item_change changes[sizeof TIMES] = {0};
    for (size_t i = 0; i < count; i++) {
        item_change_judge(&changes[i + 1], &changes[i].row,
                          &(struct item_news){steps[i].cause,
                                              steps[i].round,
                                              {TIMES + i, 1},
                                              STR("\"sku\""),
                                              str_of(steps[i].listings)});
        char *found = mem_printf("%.*s %s %.*s", STR_ARG(changes[i + 1].row.change),
                                 buf_text(&changes[i + 1].differences),
                                 STR_ARG(changes[i + 1].row.changed_at));
        char *wanted =
            mem_printf("%s %s %s", steps[i].change, steps[i].differences, steps[i].changed_at);
        assert_string_equal(found, wanted);
        free(found);
        free(wanted);
    }
    for (size_t i = 0; i <= count; i++) {
        item_change_clear(&changes[i]);
    }
}

#define FIRST                                                                                      \
    {                                                                                              \
        1, ITEM_VISITED, "[" AT_10 "]", "new", "[[\"sku\",null,\"a\"],[\"price\",null,\"10\"]]",   \
            "1"                                                                                    \
    }
#define RISEN "[[\"price\",\"10\",\"12\"]]"

TEST(a_move_is_no_change_whichever_page_comes_first)
{
    static const struct step STEPS[] = {
        FIRST,
        {2, ITEM_VISITED, NULL, "unchanged", "[]", "1"},
        {2, ITEM_VISITED, "[" AT_10 "]", "unchanged", "[]", "1"},
        {3, ITEM_VISITED, "[" AT_10 "," AT_10 "]", "unchanged", "[]", "1"},
        {3, ITEM_VISITED, "[{\"sku\":\"a\",\"price\":10.00}]", "unchanged", "[]", "1"},
    };
    follow(STEPS, COUNT_OF(STEPS));
}

TEST(the_version_that_turned_up_last_wins_even_if_another_moves)
{
    static const struct step STEPS[] = {
        FIRST,
        {2, ITEM_VISITED, "[" AT_12 "," AT_10 "]", "changed", RISEN, "2"},
        {3, ITEM_VISITED, "[" AT_12 "]", "unchanged", "[]", "2"},
        {3, ITEM_VISITED, "[" AT_10 "," AT_12 "]", "unchanged", "[]", "2"},
    };
    follow(STEPS, COUNT_OF(STEPS));
}

TEST(a_change_that_is_undone_within_its_round_is_none)
{
    static const struct step STEPS[] = {
        FIRST,
        {2, ITEM_VISITED, "[" AT_12 "]", "changed", RISEN, "2"},
        {2, ITEM_VISITED, "[" AT_12 "]", "changed", RISEN, "2"},
        {2, ITEM_VISITED, "[" AT_10 "]", "unchanged", "[]", "1"},
    };
    follow(STEPS, COUNT_OF(STEPS));
}

TEST(a_page_with_fewer_fields_hides_no_change)
{
    static const struct step STEPS[] = {
        FIRST,
        {2, ITEM_VISITED, "[" NAME_ONLY "]", "unchanged", "[]", "1"},
        {2, ITEM_VISITED, "[" AT_12 "," NAME_ONLY "]", "changed", RISEN, "3"},
    };
    follow(STEPS, COUNT_OF(STEPS));
}

TEST(an_item_is_gone_only_when_all_is_seen_and_is_new_if_it_returns)
{
    static const struct step STEPS[] = {
        FIRST,
        {2, ITEM_VISITED, NULL, "unchanged", "[]", "1"},
        {3, ITEM_COMPLETE, NULL, "gone", "[[\"sku\",\"a\",null],[\"price\",\"10\",null]]", "3"},
        {4, ITEM_VISITED, "[" AT_10 "]", "new", "[[\"sku\",null,\"a\"],[\"price\",null,\"10\"]]",
         "4"},
    };
    follow(STEPS, COUNT_OF(STEPS));
}

TEST(new_settings_are_no_change)
{
    static const struct step STEPS[] = {FIRST,
                                        {2, ITEM_REREAD, "[" AT_12 "]", "unchanged", "[]", "1"}};
    follow(STEPS, COUNT_OF(STEPS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_move_is_no_change_whichever_page_comes_first),
        cmocka_unit_test(the_version_that_turned_up_last_wins_even_if_another_moves),
        cmocka_unit_test(a_change_that_is_undone_within_its_round_is_none),
        cmocka_unit_test(a_page_with_fewer_fields_hides_no_change),
        cmocka_unit_test(an_item_is_gone_only_when_all_is_seen_and_is_new_if_it_returns),
        cmocka_unit_test(new_settings_are_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
