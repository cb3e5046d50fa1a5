/* Frontier entries are a stored format: these spellings must stay readable. */
#include "common/core/base/mem.h"
#include "common/core/job/frontier_entry.h"
#include "tests/unit/support/unit.h"

static void expect_read(const char *site, const char *entry, const char *json)
{
    struct job job;
    struct buf out = {0};
    job_init(&job);
    assert_true(frontier_entry_read(&job, str_of(site), str_of(entry)));
    job_write(&job, &out);
    assert_str(buf_str(&out), json);
    buf_clear(&out);
    job_clear(&job);
}

TEST(a_link_shares_its_parent_and_root_with_its_own_path)
{
    struct job job;
    struct buf entry = {0};
    job_init(&job);
    url_parse(&job.url, STR("https://www.example.org/shop/lamp"), NULL);
    job.parent = mem_strdup("https://www.example.org/shop/index.html");
    job.root = mem_strdup("https://www.example.org/shop/");
    job.depth = 2;
    frontier_entry_write(&job, &job.url, STR("example.org"), &entry);
    assert_str(buf_str(&entry), "j0s/www.example.org /shop/lamp d2 p6:index.html r6:");
    buf_clear(&entry);
    job_clear(&job);
}

TEST(what_is_left_out_has_its_default)
{
    expect_read("a.test", "j0h8080 /x?q",
                "\"url\":\"http://a.test:8080/x?q\",\"root\":\"http://a.test:8080/\"");
}

TEST(tags_of_a_later_version_are_passed_over)
{
    expect_read("a.test", "J3s / zzz d1 Phttp://b.test/ {\"new\":1,\"attempts\":2}",
                "\"url\":\"https://a.test/\",\"parent\":\"http://b.test/\","
                "\"root\":\"https://a.test/\",\"depth\":1,\"attempts\":2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_shares_its_parent_and_root_with_its_own_path),
        cmocka_unit_test(what_is_left_out_has_its_default),
        cmocka_unit_test(tags_of_a_later_version_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
