#include "common/io/file.h"
#include "tests/unit/support/packing.h"
#include "tests/unit/support/scratch.h"

enum {
    UNPACKED_BYTES = 1 << 20
};

TEST(the_size_cap_applies_to_what_a_gzip_file_unpacks_to)
{
    struct buf bytes = {0};
    struct error err;
    buf_printf(&bytes, "%*s", UNPACKED_BYTES, "");
    pack_gzip(&bytes);
    scratch_write("packed", buf_str(&bytes));

    buf_truncate(&bytes, 0);
    assert_ok(file_read_unpacked("packed", UNPACKED_BYTES, &bytes, &err), err);
    assert_int_equal(bytes.len, UNPACKED_BYTES);

    buf_truncate(&bytes, 0);
    assert_false(file_read_unpacked("packed", UNPACKED_BYTES / 4, &bytes, &err));
    assert_string_equal(err.text, "packed is larger than 256KB");
    assert_true(bytes.len < UNPACKED_BYTES / 2);
    buf_clear(&bytes);
}

TEST(a_file_that_cannot_be_read_gets_the_systems_reason)
{
    struct buf bytes = {0};
    struct error err;
    assert_false(file_read_unpacked("absent", UNPACKED_BYTES, &bytes, &err));
    assert_string_equal(err.text, "cannot read absent: No such file or directory");
    assert_false(file_read_unpacked(".", UNPACKED_BYTES, &bytes, &err));
    assert_string_equal(err.text, "cannot read .: Is a directory");
    buf_clear(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_size_cap_applies_to_what_a_gzip_file_unpacks_to),
        cmocka_unit_test(a_file_that_cannot_be_read_gets_the_systems_reason),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
