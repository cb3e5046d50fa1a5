#include "parser/links/link_header.h"

#include "common/core/base/buf.h"
#include "tests/unit/support/unit.h"

/* `expected` has "target=rel|" for each entry. */
static void assert_entries(const char *value, const char *expected)
{
    struct buf found = {0};
    struct link_header_entry entry;
    for (struct str rest = str_of(value); link_header_next(&rest, &entry);) {
        buf_add(&found, entry.target);
        buf_add_char(&found, '=');
        buf_add(&found, entry.rel);
        buf_add_char(&found, '|');
    }
    assert_string_equal(buf_text(&found), expected);
    buf_clear(&found);
}

TEST(separators_count_only_outside_targets_and_quotes)
{
    assert_entries("<a>;rel=next,<b> ; REL = \"prev first\" , <c>", "a=next|b=prev first|c=|");
    assert_entries("<a,b;rel=x\">; rel=next", "a,b;rel=x\"=next|");
    assert_entries("<a>; title=\"\\\", <b>; rel=x\\\\\"; rel=next, <c>", "a=next|c=|");
}

TEST(the_first_parameter_of_a_name_counts)
{
    assert_entries("<a>; crossorigin; rel=next; rel=prev", "a=next|");
    assert_entries("<a>; rel; rel=prev", "a=|");
}

TEST(a_malformed_entry_does_not_hide_the_others)
{
    assert_entries(",, a; rel=next, <b>; rel=prev,", "b=prev|");
    assert_entries("<a>; rel=\"next\\", "a=next\\|");
    assert_entries("<a>; rel=\"", "a=|");
    assert_entries("<a; rel=next", "");
    assert_entries("", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separators_count_only_outside_targets_and_quotes),
        cmocka_unit_test(the_first_parameter_of_a_name_counts),
        cmocka_unit_test(a_malformed_entry_does_not_hide_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
