#include "tests/unit/support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/core/base/mem.h"
#include "common/queue/capture_ring.h"

enum {
    MAX_BACKLOG = 40 << 20,
    LARGE = 2 << 20,
    COUNT = 40
};

static struct buf capture_of(size_t number, size_t len)
{
    struct buf capture = {0};
    memset(buf_reserve(&capture, len), (int)number, len);
    buf_commit(&capture, len);
    return capture;
}

static char *put(struct capture_ring *ring, size_t number, size_t len, int64_t backlog)
{
    struct buf capture = capture_of(number, len);
    char *name = capture_ring_put(ring, &capture, backlog, MAX_BACKLOG);
    assert_int_equal(capture.len, name ? 0 : len);
    assert_int_equal(capture_ring_length(name), name ? len : 0);
    buf_clear(&capture);
    return name;
}

static bool has(const struct capture_ring *ring, const char *name, size_t number)
{
    struct buf read = {0};
    struct buf capture = capture_of(number, capture_ring_length(name));
    bool is_there = capture_ring_get(ring, name, &read);
    assert_true(str_equal(buf_str(&read), is_there ? buf_str(&capture) : STR("")));
    buf_clear(&read);
    buf_clear(&capture);
    return is_there;
}

/* The backlog grows to its limit and shrinks again, and is read in order. */
TEST(no_capture_is_overwritten_while_it_is_in_the_backlog)
{
    struct capture_ring ring = {.fd = memfd_create("ring", 0), .is_writer = true};
    ring.is_read_in_order = true;
    char *names[3 * COUNT];
    size_t read = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        names[i] = put(&ring, i, LARGE, (int64_t)(i - read) * LARGE);
        size_t most = i / COUNT == 1 ? MAX_BACKLOG / LARGE : i + 1 < COUNT_OF(names) ? 8 : 0;
        for (; i + 1 - read > most; read++) {
            assert_true(has(&ring, names[read], read));
        }
    }
    assert_false(has(&ring, names[0], 0));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        free(names[i]);
    }
    capture_ring_close(&ring);
}

TEST(a_small_backlog_keeps_the_file_small)
{
    struct capture_ring ring = {.fd = memfd_create("ring", 0), .is_writer = true};
    ring.is_read_in_order = true;
    for (size_t i = 0; i < COUNT; i++) {
        free(put(&ring, i, LARGE, LARGE));
    }
    assert_in_range(lseek(ring.fd, 0, SEEK_END), LARGE, 24 << 20);
    capture_ring_close(&ring);
}

TEST(a_capture_that_others_overtake_lasts_as_long_as_the_largest_backlog)
{
    struct capture_ring ring = {.fd = memfd_create("ring", 0), .is_writer = true};
    char *first = put(&ring, 0, LARGE, 0);
    for (size_t i = 1; i <= MAX_BACKLOG / LARGE; i++) {
        free(put(&ring, i, LARGE, LARGE));
    }
    assert_true(has(&ring, first, 0));
    free(first);
    capture_ring_close(&ring);
}

TEST(small_captures_are_written_together)
{
    struct capture_ring ring = {.fd = memfd_create("ring", 0), .is_writer = true};
    char *names[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        names[i] = put(&ring, i, 3000 + i, 0);
    }
    assert_false(has(&ring, names[COUNT - 1], COUNT - 1));
    capture_ring_flush(&ring);
    for (size_t i = 0; i < COUNT; i++) {
        assert_true(has(&ring, names[i], i));
        free(names[i]);
    }
    capture_ring_close(&ring);
}

TEST(a_capture_is_left_for_redis_if_it_is_tiny_or_huge_or_would_overwrite_the_backlog)
{
    struct capture_ring ring = {.fd = memfd_create("ring", 0), .is_writer = true};
    assert_null(put(&ring, 1, 100, 0));
    assert_null(put(&ring, 1, (size_t)3 * LARGE, 0));
    assert_null(put(&ring, 1, LARGE, (int64_t)2 * MAX_BACKLOG));
    capture_ring_close(&ring);
}

TEST(after_a_failed_write_captures_are_left_for_redis)
{
    struct capture_ring ring = {.fd = -1, .is_writer = true};
    char *name = put(&ring, 1, LARGE, 0);
    assert_false(has(&ring, name, 1));
    assert_null(put(&ring, 2, LARGE, 0));
    free(name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_capture_is_overwritten_while_it_is_in_the_backlog),
        cmocka_unit_test(a_small_backlog_keeps_the_file_small),
        cmocka_unit_test(a_capture_that_others_overtake_lasts_as_long_as_the_largest_backlog),
        cmocka_unit_test(small_captures_are_written_together),
        cmocka_unit_test(
            a_capture_is_left_for_redis_if_it_is_tiny_or_huge_or_would_overwrite_the_backlog),
        cmocka_unit_test(after_a_failed_write_captures_are_left_for_redis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
