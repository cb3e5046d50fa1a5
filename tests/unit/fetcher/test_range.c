#include "common/core/base/mem.h"
#include "fetcher/files/range.h"
#include "tests/unit/support/unit.h"

#define FIRST(lines) STR("HTTP/1.1 200 OK\r\nContent-Length: 100\r\n" lines "\r\n")

TEST(only_a_strong_validator_lets_a_file_be_continued)
{
    assert_true(range_is_possible(FIRST("ETag: \"a\"\r\n")));
    assert_true(range_is_possible(FIRST("Last-Modified: Monday\r\nDate: Tuesday\r\n")));
    assert_false(range_is_possible(FIRST("")));
    assert_false(range_is_possible(FIRST("ETag: W/\"a\"\r\nLast-Modified: Monday\r\n")));
    assert_false(range_is_possible(FIRST("Last-Modified: Monday\r\nDate: Monday\r\n")));
    assert_false(range_is_possible(FIRST("ETag: \"a\"\r\nContent-Encoding: gzip\r\n")));
    assert_false(range_is_possible(FIRST("ETag: \"a\"\r\nAccept-Ranges: none\r\n")));
    assert_false(range_is_possible(STR("HTTP/1.1 200 OK\r\nETag: \"a\"\r\nContent-Len")));
}

TEST(a_draft_that_may_be_whole_asks_for_its_last_byte_again)
{
    struct buf headers = {0};
    assert_int_equal(range_ask(FIRST("ETag: \"a\"\r\n"), 40, &headers), 40);
    assert_str(buf_str(&headers), "Range: bytes=40-\r\nIf-Range: \"a\"\r\n");
    assert_int_equal(range_ask(FIRST("ETag: \"a\"\r\n"), 100, &headers), 99);
    buf_clear(&headers);
}

TEST(a_part_must_be_of_the_same_file_and_begin_where_it_was_asked_to)
{
    static const struct {
        const char *lines;
        bool continues;
    } CASES[] = {
        {"Content-Range: bytes 40-99/100\r\n", true},
        {"Content-Range: bytes 40-59/*\r\nETag: \"a\"\r\n", true},
        {"Content-Range: bytes 0-99/100\r\n", false},
        {"Content-Range: bytes 40-100/101\r\n", false},
        {"Content-Range: bytes 40-99/100\r\nETag: \"b\"\r\n", false},
        {"Content-Range: bytes 40-99/100\r\nContent-Encoding: gzip\r\n", false},
        {"Content-Type: multipart/byteranges\r\n", false},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        int64_t total = 0;
        bool continues =
            range_continues(FIRST("ETag: \"a\"\r\n"), str_of(CASES[i].lines), 40, &total);
        assert_int_equal(continues, CASES[i].continues);
        assert_true(!continues || total == 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_strong_validator_lets_a_file_be_continued),
        cmocka_unit_test(a_draft_that_may_be_whole_asks_for_its_last_byte_again),
        cmocka_unit_test(a_part_must_be_of_the_same_file_and_begin_where_it_was_asked_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
