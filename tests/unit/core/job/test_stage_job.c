#include "common/core/base/mem.h"
#include "common/core/job/stage_job.h"
#include "tests/unit/support/unit.h"

/* The same job, which keeps `links` and `fields`, as each version writes it. */
#define JOB(version, kept, state)                                                                  \
    "{\"v\":" version ",\"seq\":17,\"kept\":" kept ",\"job\":{\"url\":\"http://a.test/\","         \
    "\"root\":\"http://a.test/\"},\"record\":{\"fetched_at\":\"2027\",\"" state                    \
    "\":{\"etag\":\"x\"}}}"

static void expect_read(const char *json)
{
    struct stage_job job;
    struct error err;
    struct buf written = {0};
    stage_job_init(&job);
    assert_ok(stage_job_read(&job, str_of(json), &err), err);
    assert_int_equal(job.lease_id, 17);
    assert_int_equal(job.record.kept, RECORD_BIT(RECORD_LINKS) | RECORD_BIT(RECORD_FIELDS));
    assert_str(record_get(&job.record, RECORD_REFRESH_STATE), "{\"etag\":\"x\"}");
    stage_job_write(&job, &written);
    assert_contains(buf_text(&written), "{\"v\":2,\"seq\":17,\"kept\":257,");
    buf_clear(&written);
    stage_job_clear(&job);
}

TEST(every_version_reads_as_the_same_job)
{
    expect_read(JOB("1", "1077936128", "memo"));
    expect_read(JOB("2", "257", "refresh_state"));
}

TEST(a_later_version_is_refused_but_can_be_removed_from_the_ledger)
{
    struct stage_job job;
    struct error err;
    stage_job_init(&job);
    assert_false(stage_job_read(&job, STR(JOB("3", "257", "refresh_state")), &err));
    assert_contains(err.text, "version 3");
    assert_int_equal(job.lease_id, 17);
    stage_job_clear(&job);
}

/* These bits are stored. A new extra key is added at the end of this list. */
TEST(the_extra_keys_keep_their_order)
{
    static const char *const NAMES[] = {"links",    "headers",  "body",    "body_base64",
                                        "timeline", "metadata", "text",    "markdown",
                                        "fields",   "items",    "previous"};
    assert_int_equal(RECORD_KEY_COUNT - RECORD_FIRST_EXTRA, COUNT_OF(NAMES));
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        assert_string_equal(record_key_name(RECORD_FIRST_EXTRA + i), NAMES[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_reads_as_the_same_job),
        cmocka_unit_test(a_later_version_is_refused_but_can_be_removed_from_the_ledger),
        cmocka_unit_test(the_extra_keys_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
