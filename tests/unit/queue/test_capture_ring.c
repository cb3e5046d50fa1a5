#include "tests/unit/support/unit.h"

#include <sys/mman.h>

#include "common/core/base/mem.h"
#include "common/queue/capture_ring.h"

enum {
    MAX_BACKLOG = 1 << 20, /* which makes a lap of 9 MB */
    LARGE = 2 << 20,
    COUNT = 7
};

static bool has(const struct capture_ring *ring, struct str handle, struct str capture)
{
    char *read = mem_new(capture.len);
    assert_int_equal(capture_ring_length(handle), capture.len);
    bool is_there = capture_ring_get(ring, handle, read);
    assert_true(!is_there || str_equal((struct str){read, capture.len}, capture));
    free(read);
    return is_there;
}

TEST(captures_that_are_written_together_go_round_the_ring_or_stay_as_they_are)
{
    struct capture_ring ring = {.fd = memfd_create("ring", 0), .is_writer = true};
    struct capture_handle handles[COUNT];
    struct capture_parcel parcels[COUNT];
    struct str captures[COUNT];
    char *bytes = mem_new(LARGE + COUNT);
    memset(bytes, 'x', COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        captures[i] = (struct str){bytes + i, i == 1 ? 100 : LARGE};
        parcels[i] = (struct capture_parcel){captures[i], i == 3 ? NULL : &handles[i]};
    }
    capture_ring_put(&ring, parcels, COUNT, MAX_BACKLOG);
    assert_false(has(&ring, parcels[0].value, captures[0])); /* the last has taken its place */
    for (size_t i = 1; i < COUNT; i++) {
        assert_true(i == 1 || i == 3 ? parcels[i].value.ptr == captures[i].ptr
                                     : has(&ring, parcels[i].value, captures[i]));
    }
    capture_ring_close(&ring);
    free(bytes);
}

TEST(a_capture_that_cannot_be_written_stays_as_it_is)
{
    struct capture_ring ring = {.fd = -1, .is_writer = true};
    struct capture_handle handle;
    char *bytes = mem_new(LARGE);
    struct capture_parcel parcel = {{bytes, LARGE}, &handle};
    capture_ring_put(&ring, &parcel, 1, MAX_BACKLOG);
    assert_ptr_equal(parcel.value.ptr, bytes);
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(captures_that_are_written_together_go_round_the_ring_or_stay_as_they_are),
        cmocka_unit_test(a_capture_that_cannot_be_written_stays_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
